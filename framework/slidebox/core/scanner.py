"""Scanner: the only part that knows where windows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from slidebox.boxes.geometry import UPRIGHT, Geometry
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features, Shape
from slidebox.core.learner import Learner
from slidebox.core.sample import Sample
from slidebox.core.window import Window
from slidebox.images.picture import Picture
from slidebox.support.arrays import Boxes, Floats, Indices
from slidebox.tracing.detections import TracedDetections
from slidebox.tracing.picture import TracedPicture


@frozen(eq=False)
class Windows:
    """Some windows of a scene: their features, and the object's box in any of them."""

    features: Features
    boxes: Callable[[Indices], Boxes]


type Region = Callable[[], Windows]
"""A piece of a scan, of bounded size. Regions may run in any order, on any thread."""


class Scene(ABC):
    """One input, ready to be searched.

    Its law: `rows` of a box that a region yields equals that region's features for the box.
    """

    @abstractmethod
    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        """The whole scan. Sizes are heights of the object, and replace the scanner's own."""

    def packed_regions(
        self, min_size: float | None, max_size: float | None, threads: int
    ) -> Sequence[Region]:
        """The windows of `regions`, in the pieces that so many threads get through soonest.

        The order of the windows must not depend on `threads`.
        """
        return self.regions(min_size, max_size)

    @abstractmethod
    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        """The features of the window around each box."""

    @abstractmethod
    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        """Up to `count` places where the scan looks."""


class Scanner(Learner, ABC):
    """Moves the window over an input."""

    kind = "scanner"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """Its own types of file, such as ".nii.gz". If it has any, `open` gets each path unread."""

    @abstractmethod
    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        """Decode an input: an image, or whatever else this scanner searches."""

    def open_shared(
        self, image: Any, picture: Callable[[bool], Picture], window: Window, descriptor: Descriptor
    ) -> Scene:
        """`open`, which may use the `picture` that the stages share, with or without colour."""
        return self.open(image, window, descriptor)

    @property
    def geometry(self) -> Geometry:
        """The kind of box that it gives."""
        return UPRIGHT

    def posed(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """Training samples, with their boxes in its geometry."""
        return [sample.in_geometry(self.geometry) for sample in samples]

    def row_shape(self, shape: Shape) -> Shape:
        """The axes of a row of features, given those of one window's."""
        return shape

    def each_image(self, source: Any, change: Callable[[Any], Any]) -> Any:
        """The input, with `change` made to each image in it."""
        return source if self.suffixes else change(source)

    def decoded(self, source: Any) -> Any:
        """The input in a form that is cheap to open twice."""
        return source

    def to_onnx(
        self,
        picture: TracedPicture,
        window: Window,
        descriptor: Descriptor,
        hits_in: Callable[[Windows], TracedDetections],
    ) -> list[TracedDetections]:
        """The scan of a traced picture: `hits_in` the traced windows of each region."""
        raise self.not_exportable()

    def rows_to_onnx(
        self, picture: TracedPicture, window: Window, descriptor: Descriptor, boxes: Boxes
    ) -> Floats:
        """`Scene.rows` for traced boxes."""
        raise self.not_exportable()
