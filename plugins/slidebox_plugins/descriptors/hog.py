"""Histograms of oriented gradients (Dalal and Triggs, 2005)."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from attrs import Factory, frozen

from slidebox import Array, Features, Floats, Grid, Lattice, Pipeline, Planes, Window, parameter
from slidebox.components import CellDescriptor, TracedGrid
from slidebox_plugins.descriptors.cells import require_fit, suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs
from slidebox_plugins.descriptors.gradients.norms import normalise, traced_normalised
from slidebox_plugins.descriptors.gradients.options import GradientDescriptor
from slidebox_plugins.descriptors.gradients.pooling import Pooling, histograms
from slidebox_plugins.descriptors.gradients.traced import traced_histograms


@frozen(kw_only=True)
class Hog(GradientDescriptor, CellDescriptor):
    """Dalal and Triggs' HOG: overlapping, normalised blocks of orientation histograms.

    With the defaults on a 64x128 window, the 3,780 values equal OpenCV's. They are ordered by
    block row, block column, cell row, cell column and bin.
    """

    name = "hog"
    call_cost = 6000

    cell: int = parameter(8, "A cell's side in pixels; suits the window.", at_least=2, at_most=64)
    block: int = parameter(2, "A block's side in cells.", at_least=1, at_most=6)
    block_stride: int = parameter(
        Factory(lambda hog: hog.cell, takes_self=True),
        "Pixels between blocks; one cell if left out.",
        at_least=1,
        at_most=384,
    )
    gaussian: float = parameter(
        0.25, "Sigma of the weight over a block, in block sides; 0 for none.", at_least=0, at_most=4
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        return {"cell": suitable_cell(window, 8, range(3, 17))}

    def check(self, pipeline: Pipeline) -> None:
        require_fit(pipeline.window, self.cell * self.block, self.block_stride)

    @property
    def step(self) -> int:
        return self.block_stride

    def span(self, window: Window) -> tuple[int, int]:
        """A window's columns and rows of blocks."""
        columns, rows = ((side - self.cell * self.block) // self.step + 1 for side in window.size)
        return columns, rows

    def length(self, window: Window) -> int:
        columns, rows = self.span(window)
        return columns * rows * self.block**2 * self.bins

    @property
    def inset(self) -> float:
        return self.margin + self.cell * self.block / 2

    def cells(self, image: Planes) -> Floats:
        """The normalised blocks."""
        blocks = histograms(self.tones(image), self.voting, self._pooling)
        normalise(blocks, self.norm, self.clip)
        return blocks

    def windows(self, cells: Floats, lattice: Lattice) -> Features:
        return Grid(cells, self.step, self.span(lattice.window), lattice)

    def cells_to_onnx(self, images: Array) -> Floats:
        if not self._reads_pixels:
            raise self.not_exportable(" with lab, log or smoothing")
        blocks = traced_histograms(images, self.voting, self._pooling)
        return traced_normalised(blocks, self.norm, self.clip)

    def windows_to_onnx(self, cells: Floats, lattice: Lattice) -> Features:
        return TracedGrid(cells, self.step, self.span(lattice.window), lattice)

    @cached_property
    def _pooling(self) -> Pooling:
        side = self.cell * self.block
        pixel, cell = np.arange(side), np.arange(self.block)[:, None]
        distance = np.abs((pixel + 0.5) / self.cell - (cell + 0.5))
        weights = (1 - distance).clip(min=0) if self.interpolate else 1.0 * (distance < 0.5)
        if self.gaussian:
            # Centred half a pixel off, as OpenCV has it. The floor keeps far cells alive.
            spread = (pixel - side / 2) / max(self.gaussian * side, 0.1)
            weights *= np.exp(-0.5 * np.minimum(spread**2, 50))
        return Pooling.of(self.step, weights)

    def draw(self, values: Floats, window: Window) -> Array:
        columns, rows = self.span(window)
        blocks = values.reshape(rows, columns, self.block, self.block, self.bins)
        cells = np.zeros((*(-(-side // self.cell) for side in window.size[::-1]), self.bins))
        for row, column in np.ndindex(rows, columns):
            y, x = row * self.step // self.cell, column * self.step // self.cell
            cells[y : y + self.block, x : x + self.block] += blocks[row, column].clip(min=0)
        return glyphs(cells, self.angles)
