"""Features whose windows are slices of one grid of cells."""

import numpy as np

from slidebox.core.features import Features
from slidebox.core.window import Lattice
from slidebox.kernels.filters import correlate
from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Floats, Indices


class Grid(Features):
    """`cells` is (channels, rows, columns), with cells `pitch` pixels apart.

    A window of the lattice covers `span` cells, as (columns, rows), and the first one starts at
    the first cell. Its features are ordered by row, then column, then channel.
    """

    def __init__(self, cells: Floats, pitch: int, span: tuple[int, int], lattice: Lattice) -> None:
        self.cells = np.require(cells, np.float32, ["C", "W"])
        self.span, self.lattice = span, lattice
        self.hop = lattice.stride // pitch
        needed = (
            (lattice.rows - 1) * self.hop + span[1],
            (lattice.columns - 1) * self.hop + span[0],
        )
        # Kernels check no bounds.
        if lattice.stride % pitch or cells.shape[1] < needed[0] or cells.shape[2] < needed[1]:
            raise ValueError(
                f"Windows {lattice.stride} px apart need at least {needed} cells on a pitch that "
                f"divides their stride; got {cells.shape[1:]} on a pitch of {pitch}."
            )

    def __len__(self) -> int:
        return len(self.lattice)

    @property
    def width(self) -> int:
        return len(self.cells) * self.span[0] * self.span[1]

    def addresses(self, indices: Indices) -> tuple[Indices, Indices]:
        """Feature f of window indices[i] is `cells.flat[starts[i] + offsets[f]]`."""
        row, column = np.divmod(np.arange(len(self))[indices], self.lattice.columns)
        starts = (row * self.cells.shape[2] + column) * self.hop
        return starts, _offsets(self.cells, *self.span)

    def rows(self, indices: Indices) -> Floats:
        return _gather(self.cells.reshape(-1), *self.addresses(indices))

    def dot(self, weights: Floats) -> Floats:
        template = weights.reshape(self.span[1], self.span[0], len(self.cells))
        scores = np.zeros((self.lattice.rows, self.lattice.columns), np.float32)
        # Cells a hop apart form a grid on which windows are one cell apart.
        for y in range(min(self.hop, self.span[1])):
            for x in range(min(self.hop, self.span[0])):
                cells = np.ascontiguousarray(self.cells[:, y :: self.hop, x :: self.hop])
                part = np.ascontiguousarray(template[y :: self.hop, x :: self.hop], np.float32)
                correlate(cells, part, scores)
        return scores.reshape(-1)


@kernel
def _offsets(cells: Floats, span_columns: int, span_rows: int) -> Indices:
    channels, rows, columns = cells.shape
    offsets = np.empty((span_rows, span_columns, channels), np.int64)
    for y in range(span_rows):
        for x in range(span_columns):
            for channel in range(channels):
                offsets[y, x, channel] = (channel * rows + y) * columns + x
    return offsets.reshape(-1)


@kernel
def _gather(values: Floats, starts: Indices, offsets: Indices) -> Floats:
    rows = np.empty((len(starts), len(offsets)), np.float32)
    for window in range(len(starts)):
        for feature in range(len(offsets)):
            rows[window, feature] = values[np.uint64(starts[window] + offsets[feature])]
    return rows
