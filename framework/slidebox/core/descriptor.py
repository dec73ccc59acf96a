"""Descriptor: from pixels to features."""

import math
from abc import ABC, abstractmethod

import numpy as np

from slidebox.core.features import Features, Shape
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

    @property
    def call_cost(self) -> int:
        """So many pixels take as long as a call of `describe` does. If not 0, a scan lays small
        levels side by side, and passes over the windows between them.
        """
        return 0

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
        """A picture, bright where `values` (a row of features, or weights) are positive.

        By default, a `Grid` is drawn as a map of the window for each channel, and any other row
        as a square for each feature, in reading order.
        """
        shape, (width, height) = shape_of(self, window), window.size
        if list(shape) == ["row", "column", "channel"]:
            maps = np.moveaxis(values.reshape(*shape.values()), 2, 0)
            gaps = np.pad(maps, [(0, 0), (0, 1), (0, 1)])
            return _sheet(gaps, math.ceil(math.sqrt(len(maps))))[:-1, :-1]
        return _sheet(values.reshape(-1, 1, 1), math.ceil(math.sqrt(len(values) * width / height)))


def shape_of(descriptor: Descriptor, window: Window) -> Shape:
    """The axes of one window's features."""
    lattice = Lattice(window, descriptor.step, 1, 1)
    blank = np.zeros((1, *lattice.extent(descriptor.margin)[::-1]), np.uint8)
    return descriptor.describe(blank, lattice).shape


def _sheet(tiles: Array, columns: int) -> Array:
    """The tiles in reading order, so many to a row."""
    tiles = np.pad(tiles, [(0, -len(tiles) % columns), (0, 0), (0, 0)])
    rows = tiles.reshape(-1, columns, *tiles.shape[1:]).swapaxes(1, 2)
    return rows.reshape(-1, columns * tiles.shape[2])
