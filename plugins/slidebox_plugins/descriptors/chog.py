"""Circular HOG (Dalal and Triggs, 2005)."""

import math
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
    Pipeline,
    Planes,
    Window,
    kernel,
    lanes,
    parameter,
)
from slidebox.kernels import scratch, weighted_sum
from slidebox_plugins.descriptors.cells import suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs
from slidebox_plugins.descriptors.gradients.norms import normalise
from slidebox_plugins.descriptors.gradients.options import GradientDescriptor
from slidebox_plugins.descriptors.gradients.votes import (
    ROWS,
    Voting,
    first_step,
    next_step,
    store_votes,
    vote_row,
    workspace_for,
)

SUBPIXELS = 4


@frozen(kw_only=True)
class Chog(GradientDescriptor):
    """Circular HOG: each block is a disc, cut into rings and sectors.

    A pixel on the line between cells is shared by area. `interpolate` applies to bins only.
    """

    name = "chog"

    centre_radius: float = parameter(4.0, "In pixels; suits the window.", at_least=1, at_most=32)
    radial_bins: int = parameter(2, "The centre and the rings around it.", at_least=1, at_most=4)
    angular_bins: int = parameter(4, "Sectors of a ring.", at_least=1, at_most=16)
    expansion: float = parameter(2.0, "The ratio between radii.", at_least=1.2, at_most=4)
    centre: Literal["whole", "divided"] = parameter("whole", "Whether the centre has sectors too.")
    block_stride: int = parameter(
        8, "Pixels between blocks; suits the window.", at_least=1, at_most=128
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        cell = suitable_cell(window, 8, range(3, 17))
        return {"centre_radius": cell / 2, "block_stride": cell}

    def check(self, pipeline: Pipeline) -> None:
        if self._side > min(pipeline.window.size):
            raise ValueError(
                f"a block of {self._side} px does not fit the window. "
                "Lower centre_radius, expansion or radial_bins."
            )

    @property
    def step(self) -> int:
        return self.block_stride

    @property
    def _radii(self) -> Array:
        return self.centre_radius * self.expansion ** np.arange(self.radial_bins)

    @property
    def _side(self) -> int:
        return 2 * math.ceil(float(self._radii[-1]))

    def _span(self, window: Window) -> tuple[int, int]:
        columns, rows = ((side - self._side) // self.step + 1 for side in window.size)
        return columns, rows

    @cached_property
    def cell_weights(self) -> Floats:
        """(cells, side, side): the share of each pixel in each cell, from the centre outwards."""
        side, sectors = self._side, self.angular_bins
        y, x = (np.mgrid[: side * SUBPIXELS, : side * SUBPIXELS] + 0.5) / SUBPIXELS - side / 2
        ring = np.searchsorted(self._radii, np.hypot(x, y))
        cell = ring * sectors + (np.arctan2(y, x) / (2 * np.pi) % 1 * sectors).astype(int)
        first = sectors - 1 if self.centre == "whole" else 0
        members = (
            cell.clip(min=first) == np.arange(first, self.radial_bins * sectors)[:, None, None]
        )
        shares = members.reshape(-1, side, SUBPIXELS, side, SUBPIXELS).mean(axis=(2, 4))
        return np.asarray(shares, np.float32)

    def length(self, window: Window) -> int:
        return math.prod(self._span(window)) * len(self.cell_weights) * self.bins

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        blocks = _disc_histograms(self.tones(image), self.voting, self.step, self.cell_weights)
        normalise(blocks, self.norm, self.clip)
        return Grid(blocks, self.step, self._span(lattice.window), lattice)

    def draw(self, values: Floats, window: Window) -> Array:
        columns, rows = self._span(window)
        cells = values.reshape(rows, columns, -1, self.bins).clip(min=0)
        return glyphs(cells.sum(axis=2), self.angles)


@kernel
def _disc_histograms(image: Array, voting: Voting, stride: int, shares: Floats) -> Floats:
    """A plane of blocks for each (cell, bin). These cells are not separable, so rows are kept."""
    height, width = image.shape[1] - 2 * voting.reach, image.shape[2] - 2 * voting.reach
    cells, side, _ = shares.shape
    rows, columns = (height - side) // stride + 1, (width - side) // stride + 1
    out = np.empty((cells * voting.bins, rows, columns), np.float32)
    work = workspace_for(image, voting, stride)
    pitch, run = work.pitch, voting.bins * work.pitch
    length, pooled = stride * run, scratch(max(run, 4 * lanes.COUNT))
    recent = scratch(side * length + 4 * lanes.COUNT + side)  # (row, phase, step, column)
    offsets, weights = np.empty(side * side, np.int64), np.empty(side * side, np.float32)

    for y in range((rows - 1) * stride + side):
        vote_row(image, y, voting, work)
        for phase in range(stride):
            for column in range(0, pitch, lanes.COUNT):
                x = (y % ROWS * stride + phase) * pitch + column
                stairs = first_step(work, x, voting.bins)
                for at in range(phase * run + column, (phase + 1) * run, pitch):
                    lanes.store(recent, y % side * length + at, stairs[0])
                    stairs = next_step(stairs)
        top = y + 1 - side
        if top < 0 or top % stride:
            continue
        for cell in range(cells):
            taps = 0
            for down, across in np.ndindex(side, side):
                if shares[cell, down, across]:
                    within = across % stride * run + across // stride
                    offsets[taps] = (top + down) % side * length + within
                    weights[taps] = shares[cell, down, across]
                    taps += 1
            weighted_sum(recent, 0, offsets[:taps], weights[:taps], pooled)
            store_votes(pooled, pitch, voting.bins, out, cell, top // stride)
    return out
