"""Features whose windows are slices of one grid of cells."""

import math
from functools import lru_cache

import numpy as np

from slidebox.core.features import Addressed, Features, Shape
from slidebox.core.window import Lattice
from slidebox.kernels import lanes
from slidebox.kernels.filters import correlate
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.support.arrays import Floats, Indices, for_kernel


class Grid(Features):
    """`cells` is (channels, rows, columns), with cells `pitch` pixels apart.

    A window of the lattice takes `span` cells that are `gap` cells apart, both as (x, y), and
    the first one starts at the first cell. Its features go by row, then column, then channel.
    """

    def __init__(
        self,
        cells: Floats,
        pitch: int,
        span: tuple[int, int],
        lattice: Lattice,
        gap: tuple[int, int] = (1, 1),
    ) -> None:
        self.cells = for_kernel(cells, np.float32)
        self.span, self.lattice, self.gap = span, lattice, gap
        self.hop = lattice.stride // pitch
        rows = (lattice.rows - 1) * self.hop + (span[1] - 1) * gap[1] + 1
        columns = (lattice.columns - 1) * self.hop + (span[0] - 1) * gap[0] + 1
        # Kernels check no bounds.
        if lattice.stride % pitch or cells.shape[1] < rows or cells.shape[2] < columns:
            raise ValueError(
                f"Windows {lattice.stride} px apart need at least {(rows, columns)} cells on a "
                f"pitch that divides their stride; got {cells.shape[1:]} on a pitch of {pitch}."
            )

    def __len__(self) -> int:
        return len(self.lattice)

    @property
    def width(self) -> int:
        return len(self.cells) * self.span[0] * self.span[1]

    @property
    def shape(self) -> Shape:
        return {"row": self.span[1], "column": self.span[0], "channel": len(self.cells)}

    def rows(self, indices: Indices) -> Floats:
        places = np.arange(len(self))[indices]  # which checks them
        rows = np.empty((len(places), self.width), np.float32)
        self._copy(places, rows, 0)
        return rows

    def copy_to(self, out: Floats, first: int = 0) -> None:
        fits = len(out) == len(self) and 0 <= first <= out.shape[1] - self.width
        if fits and out.flags.c_contiguous and out.dtype == np.float32:
            self._copy(np.arange(len(out)), out, first)
        else:
            super().copy_to(out, first)

    def _copy(self, places: Indices, out: Floats, first: int) -> None:
        _gather(self.cells, places, self.lattice.columns, self.hop, self.span, self.gap, out, first)

    def addressed(self) -> Addressed:
        cells, hop = self.cells, self.hop
        if hop > 1:  # deal each row into phases, so that windows are one value apart
            cells = np.pad(cells, [(0, 0), (0, 0), (0, -cells.shape[2] % hop)])
            cells = (
                cells.reshape(*cells.shape[:2], -1, hop).swapaxes(2, 3).copy().reshape(cells.shape)
            )
        offsets, pitches = _layout(cells.shape, self.span, self.gap, hop)
        return Addressed(
            cells.reshape(-1), offsets, pitches, self.lattice.rows, self.lattice.columns
        )

    def dot(self, weights: Floats) -> Floats:
        template = weights.reshape(self.span[1], self.span[0], len(self.cells))
        scores = np.zeros((self.lattice.rows, self.lattice.columns), np.float32)
        if self.hop == 1:
            correlate(self.cells, for_kernel(template, np.float32), *self.gap, scores)
            return scores.reshape(-1)
        # Cells a hop apart form a grid on which windows are one cell apart. Each such grid
        # serves every so many rows and columns of the template.
        hop, (gap_x, gap_y) = self.hop, self.gap
        every_x, every_y = hop // math.gcd(hop, gap_x), hop // math.gcd(hop, gap_y)
        for y in range(min(every_y, self.span[1])):
            for x in range(min(every_x, self.span[0])):
                cells = np.ascontiguousarray(self.cells[:, y * gap_y :: hop, x * gap_x :: hop])
                part = np.ascontiguousarray(template[y::every_y, x::every_x], np.float32)
                correlate(cells, part, every_x * gap_x // hop, every_y * gap_y // hop, scores)
        return scores.reshape(-1)


@lru_cache(64)  # a scan meets the same few shapes in each image
def _layout(
    shape: tuple[int, ...], span: tuple[int, int], gap: tuple[int, int], hop: int
) -> tuple[Indices, Indices]:
    offsets = feature_offsets(shape, span, gap, hop)
    return offsets, np.full(len(offsets), hop * shape[2])


@kernel
def feature_offsets(
    shape: tuple[int, ...], span: tuple[int, int], gap: tuple[int, int], phases: int
) -> Indices:
    """Where the first window's features are, if each row is dealt into that many phases."""
    (channels, rows, columns), (span_x, span_y), (gap_x, gap_y) = shape, span, gap
    offsets = np.empty((span_y, span_x, channels), np.int64)
    for x in range(span_x):
        within_row = x * gap_x % phases * (columns // phases) + x * gap_x // phases
        for y in range(span_y):
            for channel in range(channels):
                offsets[y, x, channel] = (channel * rows + y * gap_y) * columns + within_row
    return offsets.reshape(-1)


@kernel
def _gather(
    cells: Floats,
    windows: Indices,
    per_row: int,
    hop: int,
    span: tuple[int, int],
    gap: tuple[int, int],
    out: Floats,
    first: int,
) -> None:
    channels, rows, columns = cells.shape
    values, target, plane = cells.reshape(-1), out.reshape(-1), rows * columns
    for index in range(len(windows)):
        corner = (windows[index] // per_row * columns + windows[index] % per_row) * hop
        for y in range(span[1]):
            cell = corner + y * gap[1] * columns
            at = index * out.shape[1] + first + y * span[0] * channels
            if gap[0] == 1 and min(span[0], channels) >= 4:
                _in_squares(values, cell, plane, span[0], target, at, channels)
                continue
            for _ in range(span[0]):
                for channel in range(channels):
                    # Unsigned, or Numba would test each index for a negative one.
                    target[np.uint64(at + channel)] = values[np.uint64(cell + channel * plane)]
                cell, at = cell + gap[0], at + channels


@inner_kernel
def _in_squares(
    values: Floats, cell: int, plane: int, count: int, out: Floats, at: int, channels: int
) -> None:
    """The channels of `count` neighbouring cells. The last square overlaps the one before."""
    for left in range(0, count, 4):
        x = min(left, count - 4)
        for top in range(0, channels, 4):
            channel = min(top, channels - 4)
            start, to = cell + channel * plane + x, at + x * channels + channel
            lanes.transpose(values, start, plane, out, to, channels)
