"""Aggregated channel features (Dollár, Appel, Belongie and Perona, 2014)."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Array,
    Features,
    Floats,
    Grid,
    Lattice,
    Planes,
    SlideboxError,
    Window,
    kernel,
    parameter,
)
from slidebox.components import TracedGrid, TrainingData
from slidebox.images import read_image
from slidebox.kernels import filter_planes
from slidebox.tracing import filtered
from slidebox_plugins.descriptors.cells import SquareCells, square_sums, suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs
from slidebox_plugins.descriptors.gradients.pooling import Pooling, histograms
from slidebox_plugins.descriptors.gradients.traced import traced_histograms
from slidebox_plugins.descriptors.gradients.votes import Voting
from slidebox_plugins.descriptors.luv import luv, traced_luv

BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)
SMOOTHED = tuple(
    (x, y, along * across / 16)
    for y, across in ((-1, 1), (0, 2), (1, 1))
    for x, along in ((-2, -1), (-1, -2), (1, 2), (2, 1))
)
"""The centred gradient of an image smoothed by BINOMIAL."""
COSINES = (0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2)
"""Frequencies in x and y, by how much of a natural image's variance they hold."""
FLAT = 0.1
"""A gradient so weak, in roots of grey levels, that normalising leaves it under a half."""


@frozen(kw_only=True)
class Channels(SquareCells):
    """ACF: LUV colour, normalised gradient magnitude and its orientations, as smoothed cell means.

    It departs from the original to do less at each pixel. Gradients are taken on the square roots
    of RGB; the magnitude is normalised, and LUV computed, for each cell. The decorrelating filters
    of LDCF (Nam, Dollár and Han, 2014) are not learned: they are the cosines that the learned ones
    approach on natural images.

    Of more than three bands, the first three are taken as RGB, and all vote for orientations.
    """

    name = "channels"
    example: ClassVar[dict[str, Any]] = {"bands": 3}

    cell: int = parameter(4, "A cell's side in pixels; suits the window.", at_least=1, at_most=32)
    bins: int = parameter(6, "Unsigned orientations.", at_least=2, at_most=36)
    colour: bool = parameter(True, "Keep U and V. A grey image then has those of grey.")
    bands: int = parameter(
        3, "Each after the third adds a channel. Training counts them.", at_least=3, at_most=256
    )
    smoothing: bool = parameter(True, "Blur a little before the gradient.")
    filters: int = parameter(
        0,
        "Decorrelating 3x3 filters for each channel, in place of smoothing.",
        at_least=0,
        at_most=6,
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        return {"cell": suitable_cell(window, 16, range(2, 17))}

    def fit(self, data: TrainingData) -> Self:
        bands = np.atleast_3d(read_image(data.images()[0])).shape[2]
        return evolve(self, bands=bands) if self.bands == 3 < bands else self

    @property
    def uses_colour(self) -> bool:
        return self.colour

    @property
    def margin(self) -> int:
        # One ring of cells to filter by, and another to normalise that by.
        return 2 * self.cell + self._voting.reach

    @property
    def inset(self) -> float:
        return self.margin - self.cell / 2

    def length(self, window: Window) -> int:
        columns, rows = self.span(window)
        return columns * rows * (self._tone_channels + 1 + self.bins) * max(self.filters, 1)

    def cells(self, image: Planes) -> Floats:
        """Colour, further bands, magnitude, then orientations."""
        if 1 < len(image) < self._tone_channels:
            raise SlideboxError(
                f"The descriptor channels has bands = {self.bands}, but the image has {len(image)}."
            )
        reach, first, unit = self._voting.reach, self._tone_channels, 1 / (255 * self.cell**2)
        oriented = histograms(image, self._voting, self._pooling)
        cells = _with_magnitude(oriented, np.float32(FLAT) * np.float32(self.cell**2), first)
        sums = square_sums(image, self.cell, reach + self.cell)
        rgb, tones = sums[:3], cells[: min(first, 3)]
        luv(rgb.reshape(len(rgb), -1), unit, tones.reshape(len(tones), -1))
        if first > 3:  # a grey image is the same in every band
            cells[3:first] = (sums[3:first] if len(sums) > 1 else sums) * np.float32(unit)
        return cells

    def windows(self, cells: Floats, lattice: Lattice) -> Features:
        parts = [filter_planes(cells, *pair) for pair in self._filters]
        planes = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return Grid(planes, self.cell, self.span(lattice.window), lattice)

    def cells_to_onnx(self, images: Array) -> Floats:
        if self._tone_channels > 3:
            raise self.not_exportable(" with more than three bands")
        oriented = traced_histograms(images, self._voting, self._pooling)
        magnitude = oriented.sum(axis=1, keepdims=True)
        surround = filtered(magnitude, np.outer(BINOMIAL, BINOMIAL)[None]) + FLAT * self.cell**2
        gradients = np.concatenate([magnitude, oriented], axis=1)[..., 1:-1, 1:-1] / surround
        inner = slice(border := self._voting.reach + self.cell, -border)
        mean = np.full((1, self.cell, self.cell), 1 / (255 * self.cell**2))
        tones = traced_luv(filtered(images[..., inner, inner], mean, self.cell))
        return np.concatenate([tones[:, : self._tone_channels], gradients], axis=1)

    def windows_to_onnx(self, cells: Floats, lattice: Lattice) -> Features:
        parts = [filtered(cells, np.outer(y, x)[None]) for x, y in self._filters]
        planes = np.concatenate(parts, axis=1)
        return TracedGrid(planes, self.cell, self.span(lattice.window), lattice)

    @property
    def _tone_channels(self) -> int:
        return self.bands if self.colour else 1

    @cached_property
    def _voting(self) -> Voting:
        voting = Voting(self.bins, signed=False, first_centre=0.0, root=True)
        if not self.smoothing:
            return voting
        along_y = tuple((y, x, weight) for x, y, weight in SMOOTHED)
        return voting._replace(reach=2, along_x=SMOOTHED, along_y=along_y)

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling.of(self.cell, np.ones((1, self.cell)))

    @cached_property
    def _filters(self) -> list[tuple[Floats, Floats]]:
        waves = (BINOMIAL * np.cos(np.outer(range(3), np.arange(3) + 0.5) * np.pi / 3)).astype(
            np.float32
        )
        return [(waves[x], waves[y]) for x, y in COSINES[: max(self.filters, 1)]]

    def draw(self, values: Floats, window: Window) -> Array:
        columns, rows = self.span(window)
        cells = values.reshape(rows, columns, max(self.filters, 1), -1)[..., -self.bins :]
        return glyphs(cells.clip(min=0).sum(axis=2), np.arange(self.bins) * np.pi / self.bins)


@kernel
def _with_magnitude(oriented: Floats, flat: np.float32, first: int) -> Floats:
    """Inside the outer ring, and over their surround: the magnitude, then the orientations.

    They follow `first` planes that are left to fill.
    """
    bins, rows, columns = oriented.shape
    magnitude = np.zeros((1, rows, columns), np.float32)
    total = magnitude.reshape(-1)
    for plane in oriented.reshape(bins, -1):
        for i in range(len(total)):
            total[i] += plane[i]
    scales = filter_planes(magnitude, BINOMIAL, BINOMIAL).reshape(-1)
    for i in range(len(scales)):
        scales[i] = np.float32(1) / (scales[i] + flat)
    cells = np.empty((first + 1 + bins, rows - 2, columns - 2), np.float32)
    for index in range(1 + bins):
        plane = oriented[index - 1] if index else magnitude[0]
        for y in range(rows - 2):
            values, own, out = plane[y + 1, 1:], scales[y * columns :], cells[first + index, y]
            for x in range(len(out)):
                out[x] = values[x] * own[x]
    return cells
