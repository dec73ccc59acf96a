"""The 31-channel HOG of Felzenszwalb, Girshick, McAllester and Ramanan (2010)."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, Literal

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Features,
    Floats,
    Grid,
    Lattice,
    Planes,
    Window,
    inner_kernel,
    kernel,
    lanes,
    parameter,
)
from slidebox.components import TracedGrid
from slidebox.kernels import Lanes
from slidebox.tracing import filtered
from slidebox_plugins.descriptors.cells import SquareCells, suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs
from slidebox_plugins.descriptors.gradients.pooling import Pooling, histograms
from slidebox_plugins.descriptors.gradients.traced import traced_histograms
from slidebox_plugins.descriptors.gradients.votes import Voting

LEAST_ENERGY = 1e-4
type Four = tuple[Lanes, Lanes, Lanes, Lanes]
"""A value for each block that holds a cell."""


@frozen(kw_only=True)
class Fhog(SquareCells):
    """Felzenszwalb's HOG: per cell, 18 signed bins, 9 unsigned bins and 4 energies.

    Unlike the original, it shares each vote between two bins unless told not to.
    """

    name = "fhog"

    cell: int = parameter(8, "A cell's side in pixels; suits the window.", at_least=2, at_most=64)
    bins: int = parameter(9, "Unsigned bins; twice as many are signed.", at_least=2, at_most=36)
    interpolate: bool = parameter(True, "Share votes between neighbouring bins.")
    ties: Literal["up", "down"] = parameter(
        "up", "Without that, the bin of a gradient halfway between two; dlib has down."
    )
    clip: float = parameter(0.2, "Where normalised values are clipped.", above=0, at_most=1)

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        return {"cell": suitable_cell(window, 8, range(3, 17))}

    @property
    def margin(self) -> int:
        # A ring of cells to normalise by, the reach of their votes, and that of the gradient.
        return self.cell + self.cell // 2 + 1

    def length(self, window: Window) -> int:
        columns, rows = self.span(window)
        return columns * rows * (3 * self.bins + 4)

    @property
    def inset(self) -> float:
        return self.margin + self.cell / 2

    def cells(self, image: Planes) -> Floats:
        return _normalised(histograms(image, self._voting, self._pooling), self.clip)

    def windows(self, cells: Floats, lattice: Lattice) -> Features:
        return Grid(cells, self.cell, self.span(lattice.window), lattice)

    def cells_to_onnx(self, images: Array) -> Floats:
        signed = traced_histograms(images, self._voting, self._pooling)
        unsigned = signed[:, : self.bins] + signed[:, self.bins :]
        energy = (unsigned * unsigned).sum(axis=1, keepdims=True)
        blocks = 1 / np.sqrt(filtered(energy, np.ones((1, 2, 2))) + LEAST_ENERGY)
        inner, halves = np.concatenate([signed, unsigned], axis=1)[..., 1:-1, 1:-1], np.s_[:-1, 1:]
        a, b, c, d = (
            np.minimum(inner * blocks[..., y, x], self.clip) for y in halves for x in halves
        )
        energies = [each[:, : 2 * self.bins].sum(axis=1, keepdims=True) for each in (a, b, c, d)]
        texture = np.concatenate(energies, axis=1) / np.sqrt(2 * self.bins)
        return np.concatenate([0.5 * (a + b + c + d), texture], axis=1)

    def windows_to_onnx(self, cells: Floats, lattice: Lattice) -> Features:
        return TracedGrid(cells, self.cell, self.span(lattice.window), lattice)

    @cached_property
    def _voting(self) -> Voting:
        nudge = 0.0002 if self.ties == "down" and not self.interpolate else 0.0
        return Voting(2 * self.bins, True, first_centre=nudge, interpolate=self.interpolate)

    @cached_property
    def _pooling(self) -> Pooling:
        side = self.cell + 2 * (self.cell // 2)
        distance = np.abs(np.arange(side) + 0.5 - side / 2) / self.cell
        return Pooling.of(self.cell, 1 - distance[None])

    def draw(self, values: Floats, window: Window) -> Array:
        columns, rows = self.span(window)
        oriented = values.reshape(rows, columns, -1)[..., :-4].reshape(rows, columns, 3, -1)
        return glyphs(oriented.sum(axis=2), np.arange(self.bins) * np.pi / self.bins)


@kernel
def _block_norms(signed: Floats, columns: int, clip: float) -> tuple[Floats, Floats]:
    """For the 2x2 block that starts at each cell: where it clips values, and its scale, halved."""
    bins, count = len(signed) // 2, signed.shape[1]
    energy = np.zeros(count + columns + 2, np.float32)
    for bin_ in range(bins):
        one_way, other_way = signed[bin_], signed[bin_ + bins]
        for i in range(count):
            both = one_way[i] + other_way[i]
            energy[i] += both * both
    limits, scales = np.empty(count + 1, np.float32), np.empty(count + 1, np.float32)
    below = energy[columns:]
    for i in range(len(scales)):
        total = energy[i] + energy[i + 1] + below[i] + below[i + 1]
        norm = np.sqrt(total + np.float32(LEAST_ENERGY))
        limits[i], scales[i] = np.float32(clip) * norm, np.float32(0.5) / norm
    return limits, scales


@inner_kernel
def _around(blocks: Floats, at: int, columns: int) -> Four:
    above = lanes.load(blocks, at), lanes.load(blocks, at + 1)
    below = lanes.load(blocks, at + columns), lanes.load(blocks, at + columns + 1)
    return above[0], above[1], below[0], below[1]


@inner_kernel
def _clipped(value: Lanes, limits: Four) -> Four:
    first, second = lanes.minimum(value, limits[0]), lanes.minimum(value, limits[1])
    return first, second, lanes.minimum(value, limits[2]), lanes.minimum(value, limits[3])


@inner_kernel
def _add(first: Four, second: Four) -> Four:
    return first[0] + second[0], first[1] + second[1], first[2] + second[2], first[3] + second[3]


@inner_kernel
def _dot(first: Four, second: Four) -> Lanes:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2] + first[3] * second[3]


@kernel
def _normalised(histograms: Floats, clip: float) -> Floats:
    """The channels of all cells but the outer ring, followed by spare columns."""
    signed_bins, rows, columns = histograms.shape
    if columns < lanes.COUNT:  # room for a whole vector
        narrow, columns = histograms, lanes.COUNT
        histograms = np.zeros((signed_bins, rows, columns), np.float32)
        for bin_, row, column in np.ndindex(narrow.shape):
            histograms[bin_, row, column] = narrow[bin_, row, column]
    bins, plane, count = signed_bins // 2, rows * columns, (rows - 2) * columns
    limit_of, scale_of = _block_norms(histograms.reshape(signed_bins, -1), columns, clip)
    out = np.empty((3 * bins + 4, rows - 2, columns), np.float32)
    for start in range(0, count, lanes.COUNT):
        at, zero = min(start, count - lanes.COUNT), lanes.full(0)
        # Each cell is normalised by each of the four blocks that hold it.
        limits, scales = _around(limit_of, at, columns), _around(scale_of, at, columns)
        cell, energies = at + columns + 1, (zero, zero, zero, zero)
        for bin_ in range(signed_bins):
            clipped = _clipped(lanes.load(histograms, bin_ * plane + cell), limits)
            lanes.store(out, bin_ * count + at, _dot(clipped, scales))
            energies = _add(energies, clipped)
        for bin_ in range(bins):
            either = lanes.load(histograms, bin_ * plane + cell)
            either += lanes.load(histograms, (bin_ + bins) * plane + cell)
            lanes.store(
                out, (signed_bins + bin_) * count + at, _dot(_clipped(either, limits), scales)
            )
        for corner in range(4):
            texture = energies[corner] * scales[corner] * (2 / np.sqrt(signed_bins))
            lanes.store(out, (3 * bins + corner) * count + at, texture)
    return out
