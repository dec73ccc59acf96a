"""A window's own pixels."""

import math
from typing import Literal

import numpy as np
from attrs import frozen
from numpy.lib.stride_tricks import sliding_window_view

from slidebox import (
    Array,
    Descriptor,
    Features,
    Floats,
    Grid,
    Indices,
    Lattice,
    Planes,
    Window,
    parameter,
)
from slidebox.components import Shape, for_kernel
from slidebox.kernels import filter_planes

FAINT, FAINT_DETAIL = 0.02, 0.01
"""A window, or a pixel's surroundings, with less contrast stay faint, lest noise be blown up."""
SURROUNDINGS = np.full(9, 1 / 9, np.float32)
"""The filter, along each axis, whose mean and contrast "local" takes out."""
PAIR = np.full(2, 1 / 2, np.float32)


@frozen(kw_only=True)
class Pixels(Descriptor):
    """A window's grey values: a baseline, or for a classifier that computes its own features.

    On the values alone, a linear classifier is one template, which any strong blob or edge of the
    right sign outscores a real object on. So "local" evens the contrast out, and adds the size
    of each pixel's step to the right and downward. It gives the three as means of 2x2 pixels.
    """

    name = "pixels"

    normalise: bool | Literal["local"] = parameter(
        "local",
        "Give zero mean and unit contrast to the 9x9 pixels round each one, or if true to each "
        "whole window. If false, values are from 0 to 1.",
    )

    @property
    def margin(self) -> int:
        return len(SURROUNDINGS) if self.normalise == "local" else 0

    @property
    def uses_colour(self) -> bool:
        return False

    def length(self, window: Window) -> int:
        return (
            3 * math.prod(_halved(window)) if self.normalise == "local" else math.prod(window.size)
        )

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        if self.normalise != "local":
            return Patches(image[0], lattice, self.normalise)
        evened = _local_contrast(image[:1])[:, 1:, 1:]  # steps need no margin above or to the left
        values, right, below = evened[:, :-1, :-1], evened[:, :-1, 1:], evened[:, 1:, :-1]
        planes = np.concatenate([values, np.abs(right - values), np.abs(below - values)])
        means = filter_planes(for_kernel(planes, np.float32), PAIR, PAIR)
        return Grid(means, 1, _halved(lattice.window), lattice, gap=(2, 2))

    def draw(self, values: Floats, window: Window) -> Array:
        """Any steps are drawn to the right of the values."""
        columns, rows = _halved(window) if self.normalise == "local" else window.size
        planes = values.reshape(rows, columns, -1).transpose(2, 0, 1)
        return np.kron(np.hstack(list(planes)).clip(min=0), np.ones((4, 4)))


def _halved(window: Window) -> tuple[int, int]:
    return window.size[0] // 2, window.size[1] // 2


def _local_contrast(image: Planes) -> Floats:
    """Each pixel less its surroundings' mean, over their deviation. The planes shrink by 16."""
    grey: Floats = image.astype(np.float32) / np.float32(255)
    detail = np.subtract(_middle(grey), _surrounding_mean(grey))
    contrast = np.sqrt(_surrounding_mean(detail**2) + np.float32(FAINT_DETAIL**2))
    return np.asarray(_middle(detail) / contrast)


def _surrounding_mean(planes: Floats) -> Floats:
    lost = len(SURROUNDINGS) - 1
    means = filter_planes(for_kernel(planes, np.float32), SURROUNDINGS, SURROUNDINGS)
    return means[:, :-lost, :-lost]


def _middle(planes: Floats) -> Floats:
    reach = len(SURROUNDINGS) // 2
    return planes[:, reach:-reach, reach:-reach]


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
