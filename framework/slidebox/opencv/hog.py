"""`cv2.HOGDescriptor`."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn
from xml.etree import ElementTree

import numpy as np

from slidebox.commands.convert import export_model, import_model
from slidebox.detectors.converter import Converter
from slidebox.detectors.staged import StagedDetector
from slidebox.opencv.conventions import Found, as_rgb, found, grouped, rectangles, scanning
from slidebox.support.arrays import Array, Boxes, Floats
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure

CONVERTER = "opencv-hog"
DEFAULTS: dict[str, Any] = {
    "winSize": (64, 128),
    "blockSize": (16, 16),
    "blockStride": (8, 8),
    "cellSize": (8, 8),
    "nbins": 9,
    "derivAperture": 1,
    "winSigma": -1.0,
    "histogramNormType": 0,
    "L2HysThreshold": 0.2,
    "gammaCorrection": False,
    "nlevels": 64,
    "signedGradient": False,
}
"""In the order of the constructor's arguments."""
Size = Sequence[int] | None


class HOGDescriptor:
    """HOG features and a linear detector with OpenCV's calls. Settings are read-only attributes.

    Parameters
    ----------
    *values, **settings
        Nothing, for OpenCV's default descriptor; the name of a saved one; or `winSize`,
        `blockSize`, `blockStride`, `cellSize`, `nbins` and so on, as in OpenCV.
    threads
        All cores by default.
    """

    def __init__(self, *values: Any, threads: int | None = None, **settings: Any) -> None:
        self.threads = threads
        self._detector: StagedDetector | None = None
        self.svmDetector: Found = ()
        if len(values) == 1 and isinstance(values[0], str | os.PathLike) and not settings:
            if not self.load(values[0]):
                raise SlideboxError(f"There is no file {values[0]}.")
            return
        given = dict(zip(DEFAULTS, values, strict=False))
        given |= {key.removeprefix("_"): value for key, value in settings.items()}
        if given.keys() - DEFAULTS.keys() or len(given) < len(values) + len(settings):
            raise SlideboxError(f"HOGDescriptor takes each of these once: {', '.join(DEFAULTS)}.")
        self._settings = DEFAULTS | (given or {"gammaCorrection": True})
        if (self.derivAperture, self.histogramNormType) != (1, 0):
            raise SlideboxError("derivAperture must be 1 and histogramNormType 0.")
        self._numbered  # noqa: B018  (refuses bad settings now)

    def __getattr__(self, name: str) -> Any:
        if name not in DEFAULTS:
            raise AttributeError(f"HOGDescriptor has no attribute '{name}'")
        return self._settings[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in DEFAULTS:
            raise AttributeError(f"{name} is read-only; give it to the constructor.")
        super().__setattr__(name, value)

    @staticmethod
    def getDefaultPeopleDetector() -> NoReturn:
        """Not included: the error says how to save OpenCV's weights once."""
        raise SlideboxError(
            "OpenCV's people weights are not included. Save them once with OpenCV 4, by "
            "np.save('people.npy', cv2.HOGDescriptor.getDefaultPeopleDetector()), and call "
            "setSVMDetector(np.load('people.npy')); the same goes for getDaimlerPeopleDetector. "
            "Or use slidebox.load('person')."
        )

    getDaimlerPeopleDetector = getDefaultPeopleDetector

    def getDescriptorSize(self) -> int:
        """The number of features of one window."""
        block, stride, cell = np.array([self.blockSize, self.blockStride, self.cellSize], int)
        if min(*stride, *cell) < 1:
            raise SlideboxError("blockStride and cellSize must be at least 1.")
        counts = [*block // cell, *(self.winSize - block) // stride + 1, self.nbins]
        return math.prod(map(int, counts))

    def setSVMDetector(self, svmdetector: Array) -> None:
        """A weight for each feature, which the bias may follow."""
        values = np.array(svmdetector, np.float32).reshape(-1)
        if len(values) - (count := self.getDescriptorSize()) not in (0, 1):
            raise SlideboxError(f"This descriptor needs {count} weights, not {len(values)}.")
        self._detector, self.svmDetector = self._imported(values), values

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Read a saved detector, and tell whether there is such a file."""
        if not Path(filename).is_file():
            return False
        detector = import_model(CONVERTER, filename).single()
        table = ElementTree.fromstring(structure(CONVERTER, Converter).write(detector, ".xml"))[0]
        numbers = {item.tag: np.array((item.text or "").split(), float) for item in table}
        self._settings = {
            key: tuple(map(int, numbers[key]))
            if isinstance(usual, tuple)
            else type(usual)(*numbers[key])
            for key, usual in DEFAULTS.items()
        }
        self._detector, self.svmDetector = detector, numbers["SVMDetector"].astype(np.float32)
        vars(self).pop("_numbered", None)
        return True

    def save(self, filename: str | os.PathLike[str]) -> None:
        """Write the settings and the detector as OpenCV's YAML or XML."""
        export_model(CONVERTER, self._loaded(), filename)

    def compute(
        self, img: Array, winStride: Size = None, padding: Size = None, locations: Any = None
    ) -> Floats:
        """The features of every window, or of those at `locations`, end to end."""
        detector = self._scanning(self._numbered, winStride, self.cellSize, padding, levels=1)
        scene = detector.pipeline.open(as_rgb(img))
        if locations is not None and len(locations):
            rows = scene.rows(self._windows_at(locations, img, padding))
        elif parts := [region() for region in scene.regions(None, None)]:
            boxes = np.vstack([part.boxes(np.arange(len(part.features))) for part in parts])
            rows = np.vstack([part.features.matrix() for part in parts])[np.lexsort(boxes.T)]
        else:
            raise SlideboxError(f"The image is smaller than the window, {self.winSize}.")
        return rows[:, np.argsort(detector.scorer.arrays()["weights"])].reshape(-1)

    def detect(
        self,
        img: Array,
        hitThreshold: float = 0,
        winStride: Size = None,
        padding: Size = None,
        searchLocations: Any = None,
    ) -> tuple[Found, Found]:
        """The top left corners and the scores of the windows that pass, at the image's scale."""
        detector = self._scanning(self._loaded(), winStride, self.cellSize, padding, levels=1)
        if searchLocations is not None and len(searchLocations):
            boxes = self._windows_at(searchLocations, img, padding)
            scores = detector.score_boxes(as_rgb(img), boxes)
            kept = np.flatnonzero(scores >= hitThreshold)
        else:
            boxes, scores = detector.scan(as_rgb(img), hitThreshold, threads=self.threads)
            kept = np.lexsort(boxes.T)
        return found(boxes[kept, :2], np.int32), found(scores[kept], np.float64)

    def detectMultiScale(
        self,
        img: Array,
        hitThreshold: float = 0,
        winStride: Size = None,
        padding: Size = None,
        scale: float = 1.05,
        groupThreshold: float = 2,
        useMeanshiftGrouping: bool = False,
    ) -> tuple[Found, Found]:
        """The x, y, width and height of each object's window, and its best score."""
        if useMeanshiftGrouping:
            raise SlideboxError("useMeanshiftGrouping cannot be honoured; leave it out.")
        ladder = (
            {"levels": int(self.nlevels), "scale_step": float(scale)}
            if scale > 1
            else {"levels": 1}
        )
        detector = self._scanning(self._loaded(), winStride, self.blockStride, padding, **ladder)
        hits = detector.scan(as_rgb(img), hitThreshold, threads=self.threads)
        boxes, scores = grouped(*hits, groupThreshold, "best")
        return rectangles(boxes, img), found(scores, np.float64)

    def _scanning(
        self,
        detector: StagedDetector,
        stride: Size,
        usual: Sequence[int],
        padding: Size,
        **more: Any,
    ) -> StagedDetector:
        across, down = map(int, stride if stride is not None and any(stride) else usual)
        if across != down:
            raise SlideboxError(f"winStride must be the same in x and y, not {stride}.")
        unit = math.gcd(across, self.blockStride[0])  # OpenCV rounds the padding up to this
        sides = [unit * math.ceil(max(side, 0) / unit) for side in _pair(padding)]
        return scanning(detector, stride=across, padding=sides, **more)

    def _windows_at(self, locations: Any, image: Array, padding: Size) -> Boxes:
        corners = np.reshape(locations, (-1, 2)).astype(np.float64)
        boxes, spare = np.hstack([corners, corners + self.winSize]), np.array(_pair(padding))
        if (corners < -spare).any() or (boxes[:, 2:] > spare + image.shape[1::-1]).any():
            raise SlideboxError("A location's window is not within the image and its padding.")
        return boxes

    @cached_property
    def _numbered(self) -> StagedDetector:
        """A detector whose weight for each of our features is that feature's place in OpenCV's."""
        if not 0 < (count := self.getDescriptorSize()) <= 2**22:
            raise SlideboxError(f"These settings give {count:,} features to a window.")
        return self._imported(np.arange(count))

    def _imported(self, weights: Array) -> StagedDetector:
        items = [
            f"<{key}>{' '.join(map(str, np.ravel(value).astype(float).tolist()))}</{key}>"
            for key, value in (self._settings | {"SVMDetector": weights}).items()
        ]
        with TemporaryDirectory() as folder:  # a converter reads files
            path = Path(folder, "HOGDescriptor.xml")
            path.write_text(f"<opencv_storage><hog>{''.join(items)}</hog></opencv_storage>")
            try:
                return import_model(CONVERTER, path).single()
            except SlideboxError as error:
                raise SlideboxError(str(error).replace(str(path), "this HOGDescriptor")) from None

    def _loaded(self) -> StagedDetector:
        if self._detector is None:
            raise SlideboxError("There is no detector yet; call setSVMDetector or load.")
        return self._detector


def _pair(size: Size) -> Sequence[int]:
    return size if size is not None and len(size) else (0, 0)
