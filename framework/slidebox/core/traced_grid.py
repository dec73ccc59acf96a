"""A `Grid` in an ONNX graph."""

import math
from typing import Any

import numpy as np

from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Addressed, Features
from slidebox.core.grid import feature_offsets
from slidebox.core.window import Lattice, Window
from slidebox.support.arrays import Array, Floats, Indices
from slidebox.tracing.graph import constant, op


class TracedGrid(Features):
    """As `Grid`, for cells of (images, channels, rows, columns).

    A scan has one image with many windows, and a stage many images with one window each.
    """

    def __init__(
        self,
        cells: Floats,
        pitch: int,
        span: tuple[int, int],
        lattice: Lattice,
        gap: tuple[int, int] = (1, 1),
    ) -> None:
        self.span, self.lattice, self.gap, self.hop = span, lattice, gap, lattice.stride // pitch
        rows = (lattice.rows - 1) * self.hop + (span[1] - 1) * gap[1] + 1
        columns = (lattice.columns - 1) * self.hop + (span[0] - 1) * gap[0] + 1
        self.cells = cells[..., :rows, :columns]

    def __len__(self) -> int:
        return len(self.lattice)

    @property
    def width(self) -> int:
        return int(self.cells.shape[1]) * math.prod(self.span)

    def rows(self, indices: Indices) -> Floats:
        if len(self) == 1:
            own = self.cells[..., :: self.gap[1], :: self.gap[0]]
            return own.transpose(0, 2, 3, 1).reshape(-1, self.width)[indices]
        table = self.addressed()
        row, column = np.divmod(np.arange(len(self))[:, None], table.columns)
        corners = constant(row * table.pitches[0] + column)[indices]
        rows: Floats = table.values[corners + table.offsets]
        return rows

    def dot(self, weights: Floats) -> Floats:
        template = weights.reshape(1, self.span[1], self.span[0], -1).transpose(0, 3, 1, 2)
        steps: dict[str, Any] = {"strides": (self.hop, self.hop), "dilations": self.gap[::-1]}
        scores: Floats = op("Conv", self.cells, template, **steps).reshape(-1)
        return scores

    def addressed(self) -> Addressed:
        cells, hop = self.cells[0], self.hop
        if hop > 1:  # deal each row into phases, so that windows are one value apart
            cells = np.pad(cells, [(0, 0), (0, 0), (0, -cells.shape[2] % hop)])
            cells = np.concatenate([cells[..., phase::hop] for phase in range(hop)], axis=2)
        offsets = feature_offsets(cells.shape, self.span, self.gap, hop)
        pitches = np.full(len(offsets), hop * cells.shape[2])
        return Addressed(
            cells.reshape(-1), offsets, pitches, self.lattice.rows, self.lattice.columns
        )


def traced_rows(patches: Array, window: Window, descriptor: Descriptor) -> Floats:
    """A row of features for each traced patch, which includes the margin."""
    every: Any = slice(None)  # their count is not known
    return descriptor.to_onnx(patches, Lattice(window, descriptor.step, 1, 1)).rows(every)
