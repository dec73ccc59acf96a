"""Overcomplete Haar wavelets (Papageorgiou and Poggio, 2000)."""

import math
from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Descriptor,
    Features,
    Floats,
    Grid,
    Lattice,
    Pipeline,
    Planes,
    SideBySide,
    Window,
    parameter,
)
from slidebox.components import ParameterError
from slidebox.kernels import filter_planes
from slidebox_plugins.descriptors.cells import square_sums

FLAT, EDGE = np.array([1, 1, 1, 1], np.float32), np.array([1, 1, -1, -1], np.float32)
WAVELETS = (EDGE, FLAT), (FLAT, EDGE), (EDGE, EDGE)
"""Vertical, horizontal and diagonal, as signs along x and y of 4x4 squares."""
FAINT = 0.04
"""Less contrast than this stays faint when it is normalised."""


@frozen(kw_only=True)
class Haar(Descriptor):
    """Vertical, horizontal and diagonal wavelets, a quarter of their size apart.

    The sizes 32, 16 and 8 give 6,633 values on a 64x128 window.
    """

    name = "haar"

    sizes: tuple[int, ...] = parameter(
        (32, 16, 8), "Sides in pixels, multiples of 4; suit the window.", at_least=4, at_most=256
    )
    response: Literal["sqrt", "absolute", "signed", "normalised"] = parameter(
        "sqrt",
        "The root of the contrast's size, its size, or the contrast with its sign. Windows under "
        "64 px get normalised: its share of all three wavelets', in one value for each sign.",
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        largest = min(int(math.log2(min(window.size) / 2)), 8)
        sizes = tuple(sorted({2 ** max(largest - n, 2) for n in range(3)}, reverse=True))
        # A small window shows too little to do without the signs, and can afford them.
        return {"sizes": sizes, "response": "normalised" if max(window.size) < 64 else "sqrt"}

    def check(self, pipeline: Pipeline) -> None:
        shorter = min(pipeline.window.size)
        if not self.sizes or any(size % 4 or size > shorter for size in self.sizes):
            reason = f"must be multiples of 4 up to the window's {shorter}, not {list(self.sizes)}."
            raise ParameterError("sizes", reason)

    @property
    def step(self) -> int:
        return math.lcm(*self.sizes) // 4

    @property
    def uses_colour(self) -> bool:
        return False

    @property
    def _channels(self) -> int:
        return len(WAVELETS) * (2 if self.response == "normalised" else 1)

    def length(self, window: Window) -> int:
        return sum(self._channels * math.prod(_span(window, size)) for size in self.sizes)

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        grids = []
        for size in self.sizes:
            sums = square_sums(image, size // 4, 0)
            contrast = np.concatenate([filter_planes(sums, x, y) for x, y in WAVELETS])
            contrast *= np.float32(2 / (255 * size**2))  # between the two halves' means, up to 1
            if self.response == "normalised":
                contrast /= np.sqrt(np.square(contrast).sum(axis=0) + FAINT**2)
                contrast = np.concatenate([contrast, -contrast]).clip(min=0)
            elif self.response != "signed":
                np.abs(contrast, out=contrast)
            if self.response == "sqrt":
                np.sqrt(contrast, out=contrast)
            grids.append(Grid(contrast, size // 4, _span(lattice.window, size), lattice))
        return SideBySide(grids)

    def draw(self, values: Floats, window: Window) -> Array:
        """The kinds side by side, each value on the middle of its wavelet."""
        picture, start = np.zeros((self._channels, *window.size[::-1])), 0
        for size in self.sizes:
            columns, rows = _span(window, size)
            part = values[start : start + self._channels * rows * columns].reshape(
                rows, columns, -1
            )
            tiles = np.kron(part.transpose(2, 0, 1).clip(min=0), np.ones((size // 4, size // 4)))
            inset = 3 * size // 8
            picture[:, inset : inset + tiles.shape[1], inset : inset + tiles.shape[2]] += tiles
            start += part.size
        return np.kron(np.hstack(list(picture)), np.ones((2, 2)))


def _span(window: Window, size: int) -> tuple[int, int]:
    columns, rows = ((side - size) // (size // 4) + 1 for side in window.size)
    return columns, rows
