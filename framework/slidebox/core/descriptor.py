"""Descriptor: from pixels to features."""

from abc import ABC, abstractmethod

from slidebox.core.features import Features
from slidebox.core.learner import Learner
from slidebox.core.window import Lattice, Window
from slidebox.support.arrays import Array, Floats, Planes


class Descriptor(Learner, ABC):
    """Describes every window of an image at once.

    A window's features depend on its own pixels and `margin` more on each side, and on nothing
    else. The caller supplies that margin, so a descriptor has no border to handle.
    """

    kind = "descriptor"

    @property
    def step(self) -> int:
        """Strides given to `describe` are multiples of this, usually the cell size."""
        return 1

    @property
    def margin(self) -> int:
        """The pixels of context that a window needs on each side."""
        return 0

    @property
    def uses_colour(self) -> bool:
        """If false, images arrive grey, and scale faster. If true, with 1, 3 or more planes."""
        return True

    @abstractmethod
    def length(self, window: Window) -> int:
        """The number of features of one window."""

    @abstractmethod
    def describe(self, image: Planes, lattice: Lattice) -> Features:
        """The features of the lattice's windows. The image's size is `lattice.extent(margin)`."""

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        """`describe` for traced floats of (images, planes, height, width). See `TracedGrid`."""
        raise self.not_exportable()

    def draw(self, values: Floats, window: Window) -> Array | None:
        """A picture, bright where `values` (a row of features, or weights) are positive."""
        return None
