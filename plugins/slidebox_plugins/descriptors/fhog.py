"""The 31-channel HOG of Felzenszwalb, Girshick, McAllester and Ramanan (2010)."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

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
    parameter,
)
from slidebox_plugins.descriptors.cells import SquareCells, suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs
from slidebox_plugins.descriptors.gradients.pooling import Pooling, histograms
from slidebox_plugins.descriptors.gradients.votes import Voting

CHUNK = 512  # cells at a time, so that each pass finds them in the cache


@frozen(kw_only=True)
class Fhog(SquareCells):
    """Felzenszwalb's HOG: per cell, 18 signed bins, 9 unsigned bins and 4 energies.

    Unlike the original, it shares each vote between two bins unless told not to.
    """

    name = "fhog"

    cell: int = parameter(8, "A cell's side in pixels; suits the window.", at_least=2, at_most=64)
    bins: int = parameter(9, "Unsigned bins; twice as many are signed.", at_least=2, at_most=36)
    interpolate: bool = parameter(True, "Share votes between neighbouring bins.")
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
        voting = Voting(2 * self.bins, True, first_centre=0.0, interpolate=self.interpolate)
        return _normalised(histograms(image, voting, self._pooling), self.clip)

    def windows(self, cells: Floats, lattice: Lattice) -> Features:
        return Grid(cells, self.cell, self.span(lattice.window), lattice)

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
def _block_scales(signed: Floats, columns: int) -> Floats:
    """One over the gradient energy's root, for the 2x2 block that starts at each cell."""
    bins, count = len(signed) // 2, signed.shape[1]
    energy = np.zeros(count + columns + 2, np.float32)
    for bin_ in range(bins):
        one_way, other_way = signed[bin_], signed[bin_ + bins]
        for i in range(count):
            energy[i] += (one_way[i] + other_way[i]) ** 2
    scales, below = np.empty(count + 1, np.float32), energy[columns:]
    for i in range(len(scales)):
        total = energy[i] + energy[i + 1] + below[i] + below[i + 1]
        scales[i] = np.float32(1) / np.sqrt(total + np.float32(1e-4))
    return scales


@inner_kernel
def _add_clipped(values: Floats, scales: Floats, clip: float, gain: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] += np.float32(gain) * min(values[i] * scales[i], np.float32(clip))


@kernel
def _normalised(histograms: Floats, clip: float) -> Floats:
    """The channels of all cells but the outer ring. The last two columns are padding."""
    signed_bins, rows, columns = histograms.shape
    bins, signed = signed_bins // 2, histograms.reshape(signed_bins, -1)
    scales = _block_scales(signed, columns)
    out = np.zeros((3 * bins + 4, (rows - 2) * columns), np.float32)
    unsigned = np.empty(CHUNK, np.float32)
    for start in range(0, out.shape[1], CHUNK):
        stop, centre = min(start + CHUNK, out.shape[1]), start + columns + 1
        # Each cell is normalised by each of the four blocks that hold it.
        for corner in range(4):
            scale = scales[start + corner // 2 * columns + corner % 2 :]
            energy = out[3 * bins + corner][start:stop]
            for bin_ in range(signed_bins):
                values = signed[bin_][centre:]
                _add_clipped(values, scale, clip, 0.5, out[bin_][start:stop])
                _add_clipped(values, scale, clip, signed_bins**-0.5, energy)
            for bin_ in range(bins):
                one_way, other_way = signed[bin_][centre:], signed[bin_ + bins][centre:]
                for i in range(stop - start):
                    unsigned[i] = one_way[i] + other_way[i]
                _add_clipped(unsigned, scale, clip, 0.5, out[signed_bins + bin_][start:stop])
    return out.reshape(len(out), rows - 2, columns)
