"""A window's own pixels."""

import math

import numpy as np
from attrs import frozen
from numpy.lib.stride_tricks import sliding_window_view

from slidebox import (
    Array,
    Descriptor,
    Features,
    Floats,
    Indices,
    Lattice,
    Planes,
    Window,
    parameter,
)
from slidebox.components import Shape

FAINT = 0.02
"""A window with less contrast than this stays faint, so that noise is not blown up."""


@frozen(kw_only=True)
class Pixels(Descriptor):
    """A window's grey values: a baseline, or for a classifier that computes its own features."""

    name = "pixels"

    normalise: bool = parameter(
        True, "Give each window zero mean and unit contrast. Otherwise, values are from 0 to 1."
    )

    @property
    def uses_colour(self) -> bool:
        return False

    def length(self, window: Window) -> int:
        return math.prod(window.size)

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        return Patches(image[0], lattice, self.normalise)

    def draw(self, values: Floats, window: Window) -> Array:
        return np.kron(values.reshape(window.size[::-1]).clip(min=0), np.ones((4, 4)))


@frozen(eq=False)
class Patches(Features):
    """The windows of a grey image, which is kept as bytes until rows are asked for."""

    image: Array
    lattice: Lattice
    normalise: bool

    def __attrs_post_init__(self) -> None:
        if self.image.shape[::-1] != self.lattice.extent():  # kernels check no bounds
            raise ValueError(f"These windows need {self.lattice.extent()} pixels.")

    def __len__(self) -> int:
        return len(self.lattice)

    @property
    def width(self) -> int:
        return math.prod(self.lattice.window.size)

    @property
    def shape(self) -> Shape:
        width, height = self.lattice.window.size
        return {"row": height, "column": width, "channel": 1}

    def rows(self, indices: Indices) -> Floats:
        stride, size = self.lattice.stride, self.lattice.window.size
        windows = sliding_window_view(self.image, size[::-1])[::stride, ::stride]
        patches = windows[np.divmod(indices, self.lattice.columns)]
        rows: Floats = patches.reshape(-1, self.width) / np.float32(255)
        if self.normalise:
            rows -= rows.mean(axis=1, keepdims=True)
            rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) / self.width + FAINT**2)[:, None]
        return rows
