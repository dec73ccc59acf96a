"""What every trained model can do."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, field, frozen

from slidebox.boxes.geometry import Geometry
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.images.parts import cut_region, from_bgr
from slidebox.images.range import PixelRange, with_range
from slidebox.models.archive import claim_model, pack
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.outputs import write_whole

if TYPE_CHECKING:
    from slidebox.detectors.staged import StagedDetector


@frozen(eq=False, kw_only=True)
class Detector(ABC):
    """A trained model, as `load` gives it. It never changes, so threads can share it."""

    threshold: float = 0.0
    pixel_range: PixelRange | None = None
    """What deep images are read by, if training measured it or was told."""
    experiment: Mapping[str, Any] = field(factory=dict, repr=False)
    """The rest of the spec that it was trained by, as plain tables."""

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]:
        """The classes that it finds."""

    @property
    @abstractmethod
    def geometry(self) -> Geometry:
        """The kind of box that it gives."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The types of file that its scanner reads for itself, in place of images."""
        return ()

    @property
    @abstractmethod
    def score_floor(self) -> float:
        """The low threshold that evaluation uses, for whole curves."""

    @property
    @abstractmethod
    def thresholds_nest(self) -> bool:
        """Whether a lower threshold only adds detections, and changes none."""

    def detect(
        self,
        image: Any,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
        turn: float | None = None,
        region: Sequence[float] | None = None,
        bgr: bool = False,
    ) -> Detections:
        """Find the objects in an image.

        Parameters
        ----------
        image
            A path, a Pillow image or an array (RGB or grey). For several cameras, a list of those.
        threshold
            Replaces the model's own.
        min_size, max_size
            Heights of objects in pixels, in place of the model's. A small one enlarges the image.
        threads
            All cores by default.
        turn
            Also search so many degrees each way; 180 is the whole circle.
        region
            Search only x1, y1, x2, y2. Boxes are still in the whole image's pixels.
        bgr
            Whether an array is in OpenCV's order of channels.

        Returns
        -------
        Detections
            `boxes`, `scores` and `labels`, best first. If it turned, `angles` and `corners`.

        Examples
        --------
        >>> found = slidebox.load("face").detect("photo.jpg")
        >>> [one.label for one in found]
        ['face']
        >>> slidebox.load("face").detect("photo.jpg", region=(0, 200, 256, 256)).counts()
        {}
        """
        detector = self if turn is None else self.turning(turn)
        if bgr:
            image = self.each_image(image, from_bgr)
        if region is None:
            return detector._search(image, threshold, min_size, max_size, threads)
        if not self.geometry.planar:
            raise SlideboxError(
                "A region is a part of one image, and this model has several cameras."
            )
        part, corner = cut_region(with_range(image, self.pixel_range), region)
        found = detector._search(part, threshold, min_size, max_size, threads)
        shift = np.pad(corner * 2, (0, len(found.geometry.columns) - 4))
        return evolve(found, boxes=found.outlines + shift)

    def each_image(self, source: Any, change: Callable[[Any], Any]) -> Any:
        """An input, with `change` made to each image in it."""
        if self.geometry.planar:
            return change(source)
        return self.single().pipeline.scanner.each_image(source, change)

    @abstractmethod
    def _search(
        self,
        image: Any,
        threshold: float | None,
        min_size: float | None,
        max_size: float | None,
        threads: int | None,
    ) -> Detections:
        """`detect`, on the whole of an RGB input."""

    @abstractmethod
    def turning(self, degrees: float) -> Detector:
        """The detector that searches so many degrees each way, as `detect` does with `turn`."""

    @abstractmethod
    def score_crop(self, crop: Sample) -> Detections:
        """A crop has room for one window, so it yields one detection: its own box."""

    @abstractmethod
    def single(self) -> StagedDetector:
        """For work that fits one scan, and not a model of several."""

    def scans(self) -> tuple[StagedDetector, ...]:
        """Its one scan, or an ensemble's members."""
        return (self.single(),)

    @abstractmethod
    def only(self, label: str) -> Detector:
        """The same, for one of its classes."""

    def _threshold_or_own(self, threshold: float | None) -> float:
        threshold = self.threshold if threshold is None else threshold
        if math.isnan(threshold):
            raise SlideboxError("The threshold must be a number, not NaN.")
        return threshold

    def _require_class(self, label: str) -> None:
        if label not in self.labels:
            raise SlideboxError(f"There is no class '{label}'. {suggest(label, self.labels)}")

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """The members of its model file."""

    def to_bytes(self) -> bytes:
        """Its model file. The same detector always gives the same bytes."""
        return pack(self.files())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file.

        Parameters
        ----------
        path
            An earlier model there is replaced, but no other file.

        Returns
        -------
        None

        Examples
        --------
        >>> slidebox.load("face").save("copy.slidebox")
        >>> slidebox.load("copy.slidebox").labels
        ('face',)
        """
        claim_model(path := Path(path))
        write_whole({path: self.to_bytes()})
