"""Uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Descriptor,
    Features,
    Floats,
    Grid,
    Indices,
    Lattice,
    Pipeline,
    Planes,
    SideBySide,
    Window,
    kernel,
    parameter,
)
from slidebox.components import ParameterError, TracedGrid
from slidebox.kernels import filter_planes
from slidebox.tracing import constant, op
from slidebox_plugins.descriptors.cells import require_fit, suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs

NEIGHBOURS = (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)
"""As (x, y), round the pixel. The first is the lowest bit of a code."""
UNIFORM = [code for code in range(256) if (code ^ (code >> 1 | code << 7 & 255)).bit_count() <= 2]
BINS = len(UNIFORM) + 1
BIN_OF_CODE = np.full(256, BINS - 1, np.uint8)
BIN_OF_CODE[UNIFORM] = range(len(UNIFORM))


@frozen(kw_only=True)
class Lbp(Descriptor):
    """Histograms of uniform local binary patterns: 59 bins a cell, as square roots of shares.

    The pyramid has the whole window, its quarters and its sixteenths: 1,239 values.
    """

    name = "lbp"

    layout: Literal["grid", "pyramid"] = parameter("grid", "Square cells, or a spatial pyramid.")
    cell: int = parameter(16, "grid: a cell's side; suits the window.", at_least=2, at_most=256)
    levels: int = parameter(
        3, "pyramid: levels, each with half the cell size.", at_least=1, at_most=4
    )
    pitch: int = parameter(
        8, "The step of windows, which must divide every cell; suits them.", at_least=1, at_most=64
    )
    tolerance: int = parameter(
        0, "A neighbour counts as brighter from this many grey levels up.", at_least=0, at_most=255
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        cell = self.cell if "cell" in given else suitable_cell(window, 4, range(4, 33))
        finest = [side >> (self.levels - 1) for side in window.size]
        common = cell if self.layout == "grid" else math.gcd(*finest)
        most = min(max(min(window.size) // 8, 3), 64)
        return {"cell": cell, "pitch": max(n for n in range(1, most + 1) if common % n == 0)}

    def check(self, pipeline: Pipeline) -> None:
        unit = self.cell if self.layout == "grid" else self.pitch << (self.levels - 1)
        require_fit(pipeline.window, unit, unit)
        if unit % self.pitch:
            raise ParameterError("pitch", f"must divide the cell, {self.cell}.")

    @property
    def step(self) -> int:
        return self.pitch

    @property
    def margin(self) -> int:
        return 1

    @property
    def uses_colour(self) -> bool:
        return False

    def _spans(self, window: Window) -> list[tuple[int, int]]:
        """The columns and rows of cells on each level."""
        if self.layout == "grid":
            return [(window.size[0] // self.cell, window.size[1] // self.cell)]
        return [(2**level, 2**level) for level in range(self.levels)]

    def _levels(self, window: Window) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        """Each one's span, and the size of its cells in pitches."""
        width, height = (side // self.pitch for side in window.size)
        return [((x, y), (width // x, height // y)) for x, y in self._spans(window)]

    def length(self, window: Window) -> int:
        return BINS * sum(map(math.prod, self._spans(window)))

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        if self.layout == "grid" and lattice.rows == 1 and lattice.stride >= lattice.window.size[0]:
            return self._describe_apart(image, lattice)
        lefts = np.arange(0, image.shape[2] - 1 - self.pitch, self.pitch)
        squares, grids = _pattern_shares(image[0], lefts, self.pitch, self.tolerance), []
        for span, gap in self._levels(lattice.window):  # the finest last, which uses them up
            shares = squares
            if gap != (1, 1):
                along_y = np.full(gap[1], 1 / math.prod(gap), np.float32)
                shares = filter_planes(squares, np.ones(gap[0], np.float32), along_y)
            grids.append(Grid(np.sqrt(shares, out=shares), self.pitch, span, lattice, gap))
        return grids[0] if len(grids) == 1 else SideBySide(grids)

    def _describe_apart(self, image: Planes, lattice: Lattice) -> Features:
        """Windows that share no pixels, as a stage's, need only their own cells."""
        window, count = lattice.window, lattice.columns
        lefts = _lefts(count, lattice.stride, window.size[0], self.cell)
        shares = _pattern_shares(image[0], lefts, self.cell, self.tolerance)
        abutting = Lattice(window, window.size[0], count, 1)
        return Grid(np.sqrt(shares, out=shares), self.cell, self._spans(window)[0], abutting)

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        def shifted(x: int, y: int) -> Array:
            return images[..., 1 + y : y - 1 or None, 1 + x : x - 1 or None]

        bar = shifted(0, 0) + self.tolerance
        codes = sum((shifted(*at) >= bar) * 2**bit for bit, at in enumerate(NEIGHBOURS))
        votes = (constant(BIN_OF_CODE)[codes] == np.arange(BINS)[:, None, None]).astype(np.float32)
        square = self.pitch, self.pitch
        shares, grids = op("AveragePool", votes, kernel_shape=square, strides=square), []
        for span, gap in self._levels(lattice.window):
            cells = np.sqrt(op("AveragePool", shares, kernel_shape=gap[::-1]))
            grids.append(TracedGrid(cells, self.pitch, span, lattice, gap))
        return SideBySide(grids)

    def draw(self, values: Floats, window: Window) -> Array:
        """The finest cells. A pattern is an edge, across the way to its brighter neighbours."""
        columns, rows = self._spans(window)[-1]
        cells = values[-rows * columns * BINS :].reshape(rows, columns, BINS)
        bits = np.array(UNIFORM[1:-1])[:, None] >> np.arange(8) & 1
        x, y = (bits @ np.array(NEIGHBOURS)).T
        return glyphs(cells[..., 1:-2], np.arctan2(y, x))


@lru_cache(256)
def _lefts(count: int, stride: int, width: int, cell: int) -> Indices:
    return np.add.outer(np.arange(count) * stride, np.arange(0, width, cell)).ravel()


@kernel
def _pattern_shares(image: Array, lefts: Indices, side: int, tolerance: int) -> Floats:
    """(bins, rows, columns) of squares that start at `lefts`, inside a border of one pixel."""
    rows, columns, width = (image.shape[0] - 2) // side, len(lefts), image.shape[1] - 2
    if columns and lefts[columns - 1] + side > width:
        raise ValueError("The image is narrower than its windows.")
    shares, share = np.zeros((BINS, rows, columns), np.float32), np.float32(1 / side**2)
    flat, codes = shares.reshape(-1), np.empty(width, np.uint8)
    starts = BIN_OF_CODE.astype(np.int64)
    for code in range(len(starts)):
        starts[code] *= rows * columns
    for y in range(1, rows * side + 1):
        above, level, below = image[y - 1], image[y], image[y + 1]
        for x in range(width):
            bar = np.int16(level[x + 1] + np.int16(tolerance))
            codes[x] = (
                (level[x + 2] >= bar)
                | (below[x + 2] >= bar) << 1
                | (below[x + 1] >= bar) << 2
                | (below[x] >= bar) << 3
                | (level[x] >= bar) << 4
                | (above[x] >= bar) << 5
                | (above[x + 1] >= bar) << 6
                | (above[x + 2] >= bar) << 7
            )
        # Across the squares first, so that no sum waits for the one before.
        row = flat[(y - 1) // side * columns :]
        for within in range(side):
            shifted = codes[within:]
            for column in range(columns):
                code = shifted[np.uint64(lefts[column])]
                row[np.uint64(starts[code] + column)] += share
    return shares
