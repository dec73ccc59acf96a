"""`cv2.CascadeClassifier`."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from slidebox.commands.convert import import_model
from slidebox.detectors.staged import StagedDetector
from slidebox.opencv.conventions import Found, as_rgb, found, grouped, rectangles, scanning
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError

SCALE_IMAGE = 2
"""`cv2.CASCADE_SCALE_IMAGE`, which asks for what is always done."""


class CascadeClassifier:
    """A Haar or LBP cascade with OpenCV's calls. Threads can share it.

    Parameters
    ----------
    filename
        The cascade's XML. As in OpenCV, a missing file leaves the classifier `empty`.
    threads
        All cores by default.
    """

    def __init__(
        self, filename: str | os.PathLike[str] | None = None, *, threads: int | None = None
    ) -> None:
        self.threads, self._filename = threads, filename
        self._detector: StagedDetector | None = None
        if filename is not None:
            self.load(filename)

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Whether there is such a file. A damaged one raises `SlideboxError`."""
        self._filename, self._detector = filename, None
        if Path(filename).is_file():
            self._detector = import_model("opencv-cascade", filename).single()
        return not self.empty()

    def empty(self) -> bool:
        """Whether no cascade is loaded."""
        return self._detector is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        """The width and height that the cascade was trained at."""
        return self._loaded().pipeline.window.size

    def detectMultiScale(
        self,
        image: Array,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Sequence[int] | None = None,
        maxSize: Sequence[int] | None = None,
    ) -> Found:
        """The x, y, width and height of each object in a grey or BGR image."""
        return self.detectMultiScale2(image, scaleFactor, minNeighbors, flags, minSize, maxSize)[0]

    def detectMultiScale2(
        self,
        image: Array,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Sequence[int] | None = None,
        maxSize: Sequence[int] | None = None,
    ) -> tuple[Found, Found]:
        """The objects, and the number of windows that found each."""
        hits = self._hits(image, scaleFactor, flags, minSize, maxSize)
        boxes, counts = grouped(*hits, minNeighbors, "count")
        return rectangles(boxes, image), found(counts, np.int32)

    def detectMultiScale3(
        self,
        image: Array,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Sequence[int] | None = None,
        maxSize: Sequence[int] | None = None,
        outputRejectLevels: bool = False,
    ) -> tuple[Found, Found, Found]:
        """The objects, the number of stages that each passed, and its best sum in the last."""
        if not outputRejectLevels:
            raise SlideboxError("detectMultiScale3 needs outputRejectLevels=True, as in OpenCV 4.")
        hits = self._hits(image, scaleFactor, flags, minSize, maxSize)
        boxes, weights = grouped(*hits, minNeighbors, "best")
        levels = np.full(len(boxes), len(self._loaded().scorer.arrays()["stage_ends"]))
        return rectangles(boxes, image), found(levels, np.int32), found(weights, np.float64)

    def _hits(
        self, image: Array, step: float, flags: int, *sizes: Sequence[int] | None
    ) -> tuple[Boxes, Array]:
        if flags not in (0, SCALE_IMAGE, None):
            raise SlideboxError(
                f"flags={flags} cannot be honoured. OpenCV 4 ignores it, so leave it out."
            )
        smallest, largest = (
            [0, 0] if size is None else [*map(int, size)] or [0, 0] for size in sizes
        )
        detector = scanning(
            self._loaded(), scale_step=float(step), smallest=smallest, largest=largest
        )
        return detector.scan(as_rgb(image), detector.scorer.floor, threads=self.threads)

    def _loaded(self) -> StagedDetector:
        if self._detector is None:
            cause = f": there is no file {self._filename}" if self._filename else ""
            raise SlideboxError(f"No cascade is loaded{cause}.")
        return self._detector
