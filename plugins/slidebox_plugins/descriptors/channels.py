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
from slidebox.components import TrainingData
from slidebox.images import read_image
from slidebox.kernels import filter_planes
from slidebox_plugins.descriptors.cells import SquareCells, square_sums, suitable_cell
from slidebox_plugins.descriptors.gradients.glyphs import glyphs
from slidebox_plugins.descriptors.gradients.pooling import Pooling, histograms
from slidebox_plugins.descriptors.gradients.votes import Voting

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
        reach, area = self._voting.reach, np.float32(self.cell**2)
        oriented = histograms(image, self._voting, self._pooling)
        magnitude = oriented.sum(axis=0, keepdims=True)
        surround = filter_planes(magnitude, BINOMIAL, BINOMIAL)[0, :-2, :-2]
        scale = 1 / (surround + np.float32(FLAT) * area)

        first, unit = self._tone_channels, 1 / (255 * self.cell**2)
        cells = np.empty((first + 1 + self.bins, *scale.shape), np.float32)
        sums = square_sums(image, self.cell, reach + self.cell)
        rgb, luv = sums[:3], cells[: min(first, 3)]
        _luv(rgb.reshape(len(rgb), -1), unit, luv.reshape(len(luv), -1))
        if first > 3:  # a grey image is the same in every band
            cells[3:first] = (sums[3:first] if len(sums) > 1 else sums) * np.float32(unit)
        np.multiply(magnitude[0, 1:-1, 1:-1], scale, out=cells[first])
        np.multiply(oriented[:, 1:-1, 1:-1], scale, out=cells[first + 1 :])
        return cells

    def windows(self, cells: Floats, lattice: Lattice) -> Features:
        filtered = [filter_planes(cells, *pair) for pair in self._filters]
        planes = filtered[0] if len(filtered) == 1 else np.concatenate(filtered)
        return Grid(planes, self.cell, self.span(lattice.window), lattice)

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
def _luv(rgb: Floats, unit: float, out: Floats) -> None:
    """CIE L*u*v* in hundreds, or L* alone, with the values taken as linear light as ACF has it."""
    f = np.float32
    reds, greens, blues = rgb[0], rgb[len(rgb) // 2], rgb[len(rgb) - 1]
    lightness, us, vs = out[0], out[len(out) // 2], out[len(out) - 1]
    for i in range(len(lightness)):
        y = (f(0.212671) * reds[i] + f(0.715160) * greens[i] + f(0.072169) * blues[i]) * f(unit)
        # A cube root that vectorises: two of Halley's steps from a fourth root.
        root = np.sqrt(np.sqrt(y + f(1e-6)))
        for _ in range(2):
            root *= (root * root * root + f(2) * y) / (f(2) * root * root * root + y)
        lightness[i] = f(1.16) * root - f(0.16) if y > f(0.008856) else f(9.033) * y
    for i in range(len(lightness) if len(out) > 1 else 0):
        x = f(0.412453) * reds[i] + f(0.357580) * greens[i] + f(0.180423) * blues[i]
        y = f(0.212671) * reds[i] + f(0.715160) * greens[i] + f(0.072169) * blues[i]
        z = f(0.019334) * reds[i] + f(0.119193) * greens[i] + f(0.950227) * blues[i]
        total = x + f(15) * y + f(3) * z + f(1e-9)
        us[i] = f(13) * lightness[i] * (f(4) * x / total - f(0.197833))
        vs[i] = f(13) * lightness[i] * (f(9) * y / total - f(0.468331))
