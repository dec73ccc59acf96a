"""The levels of one image's pyramid, in tiles."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from attrs import frozen

from slidebox import (
    MAX_WINDOWS,
    Array,
    Boxes,
    Descriptor,
    Floats,
    Indices,
    Lattice,
    Picture,
    Region,
    Scene,
    Window,
    Windows,
    boxes_around,
    window_rows,
)
from slidebox.boxes import sizes
from slidebox.components import (
    CellDescriptor,
)
from slidebox_plugins.scanners.power_law import ExactCells

if TYPE_CHECKING:
    from slidebox_plugins.scanners.pyramid import Pyramid

TILE = 1024, 2048
"""The most pixels of a level that are described at once, which bounds memory on any image."""


class Axis(NamedTuple):
    """Window positions along one axis of a level, in its pixels."""

    start: int
    count: int  # type: ignore[assignment]  # hides tuple.count


@frozen(eq=False)
class PyramidScene(Scene):
    settings: Pyramid
    picture: Picture
    window: Window
    descriptor: Descriptor
    stride: int
    exact_cells: ClassVar[type[ExactCells]] = ExactCells

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        levels = list(self._levels(min_size, max_size))
        most = self._limits(min_size, max_size)[1]
        # Windows that are off the descriptor's cells need cells of their own: another phase.
        period = math.lcm(self.stride, self.descriptor.step)
        return [
            partial(self._describe, scale, x, y, period, exact, most)
            for (scale, across, down), exact in zip(levels, self._sources(levels), strict=True)
            for y in self._tiles(down, period, TILE[1])
            for x in self._tiles(across, period, TILE[0])
        ]

    def _sources(self, levels: Sequence[tuple[float, Axis, Axis]]) -> Sequence[ExactCells | None]:
        """For each level of a fast pyramid, the cells of the nearest exact one."""
        every, descriptor = self.settings.exact_every, self.descriptor
        if every == 1 or not isinstance(descriptor, CellDescriptor):
            return [None] * len(levels)
        exact = [
            self.exact_cells(
                self.picture, descriptor, scale, (-x.start, -y.start), self.settings.border
            )
            for scale, x, y in levels[::every]
        ]
        nearest = [(index + (every - 1) // 2) // every for index in range(len(levels))]
        return [exact[min(index, len(exact) - 1)] for index in nearest]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        border = self.settings.border
        return window_rows(self.picture, boxes, self.window, self.descriptor, mirror, border)

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        levels = np.array([(scale, *x, *y) for scale, x, y in self._levels(None, None)])
        if not len(levels):
            return np.empty((0, 4))
        # Between each window alike, which leaves out large ones, and each level alike.
        chances = np.sqrt(levels[:, 2] * levels[:, 4])
        chosen = rng.choice(levels, count, p=chances / chances.sum())
        places = rng.integers(chosen[:, [2, 4]].astype(np.int64))
        return self._boxes(chosen[:, [1, 3]] + places * self.stride, chosen[:, :1])

    def _limits(self, min_size: float | None, max_size: float | None) -> tuple[float, float]:
        """The least and the greatest height of an object."""
        settings, height = self.settings, self.window.object[1]
        own_least = settings.min_size or height / max(settings.scales, default=settings.upsample)
        own_most = settings.max_size or math.inf
        # A limit that is asked for wins over an own one that would leave nothing to search.
        least = min_size or (max_size / 2 if max_size and max_size < own_least else own_least)
        return least, max_size or (math.inf if least > own_most else own_most)

    def _scales(self, min_size: float | None, max_size: float | None) -> Iterator[float]:
        """From the largest down."""
        settings, height = self.settings, self.window.object[1]
        (least, most), listed = self._limits(min_size, max_size), sorted(set(settings.scales))[::-1]
        first, last = height / least * (1 + 1e-9), height / most * (1 - 1e-9)
        listed = [scale for scale in listed if last <= scale <= first]
        if listed and least >= self._limits(None, None)[0]:
            return iter(listed)
        ladder = (height / least / settings.scale_step**level for level in itertools.count())
        return itertools.takewhile(lambda scale: scale >= last, ladder)

    def _levels(
        self, min_size: float | None, max_size: float | None
    ) -> Iterator[tuple[float, Axis, Axis]]:
        width, height, room = self.picture.width, self.picture.height, float(MAX_WINDOWS.value)
        for index, scale in enumerate(self._scales(min_size, max_size)):
            size = width * scale, height * scale
            fits = size[0] >= self.window.size[0] or size[1] >= self.window.size[1]
            if index == 0 and not fits and not min_size:
                return
            # An object that fills the picture is found at the scale where it no longer quite fits.
            if size[0] < 0.8 * self.window.object[0] or size[1] < 0.8 * self.window.object[1]:
                return
            if (room := room - size[0] * size[1] / self.stride**2) < 0:
                raise MAX_WINDOWS.refusal(
                    f"Scanning {width}x{height} pixels takes too many windows"
                )
            across, down = self._axis(size[0], 0), self._axis(size[1], 1)
            if across.count < 1 or down.count < 1:
                return
            yield scale, across, down

    def _axis(self, length: float, axis: int) -> Axis:
        padding = self.settings.padding[axis]
        steps, spare = divmod(round(length) + 2 * padding - self.window.size[axis], self.stride)
        return Axis((spare // 2 if self.settings.centred else 0) - padding, steps + 1)

    def _tiles(self, axis: Axis, period: int, most_pixels: int) -> list[Axis]:
        phases = period // self.stride
        if phases == 1 and axis.count * period <= most_pixels:
            return [axis]
        tiles = []
        for phase in range(min(phases, axis.count)):
            count = math.ceil((axis.count - phase) / phases)
            per_tile = math.ceil(count / math.ceil(count * period / most_pixels))
            for first in range(0, count, per_tile):
                start = axis.start + phase * self.stride + first * period
                tiles.append(Axis(start, min(per_tile, count - first)))
        return tiles

    def _describe(
        self,
        scale: float,
        across: Axis,
        down: Axis,
        period: int,
        exact: ExactCells | None,
        most: float,
    ) -> Windows:
        lattice, margin = (
            Lattice(self.window, period, across.count, down.count),
            self.descriptor.margin,
        )
        (left, top), size = (across.start - margin, down.start - margin), lattice.extent(margin)
        if exact:
            cells = exact.resampled(scale, (left, top), size, np.array(self.settings.exponents))
            features = exact.descriptor.windows(cells, lattice)
        elif self.settings.blank_edge and isinstance(self.descriptor, CellDescriptor):
            cells = self._inner_cells(self.descriptor, scale, (left, top), size)
            features = self.descriptor.windows(cells, lattice)
        else:
            corner, step = (left / scale, top / scale), (1 / scale, 1 / scale)
            image = self.picture.sample(corner, step, size, self.settings.border)
            features = self.descriptor.describe(image, lattice)

        def boxes(indices: Indices) -> Boxes:
            places = np.array(np.divmod(indices, across.count)[::-1]).T
            corners = places * period + (across.start, down.start)
            return features.placed(indices, self._boxes(corners, scale))

        if most < math.inf:  # the features may place an object that is larger than the level's
            fits = sizes(boxes(np.arange(len(features))))[:, 1] <= most * (1 + 1e-6)
            if len(kept := np.flatnonzero(fits)) < len(fits):
                return Windows(features.take(kept), lambda indices: boxes(kept[indices]))
        return Windows(features, boxes)

    def _inner_cells(
        self,
        descriptor: CellDescriptor,
        scale: float,
        start: tuple[int, int],
        size: tuple[int, int],
    ) -> Floats:
        """The cells of a part of a level, with zeros for those at its edge and past it."""
        step, inset = descriptor.step, descriptor.inset
        spans = []
        for first, length, side in zip(
            start, size, (self.picture.width, self.picture.height), strict=True
        ):
            count = round((length - 2 * inset) / step) + 1
            low = min(max(math.ceil((step - first - inset) / step), 0), count - 1)
            high = math.floor((side * scale - step - first - inset) / step) + 1
            spans.append((low, min(max(high, low + 1), count), count))
        (left, right, columns), (top, bottom, rows) = spans
        corner = (start[0] + left * step) / scale, (start[1] + top * step) / scale
        size = size[0] - (columns - right + left) * step, size[1] - (rows - bottom + top) * step
        image = self.picture.sample(corner, (1 / scale, 1 / scale), size, self.settings.border)
        inner = descriptor.cells(image)
        cells = np.zeros((len(inner), rows, columns), np.float32)
        cells[:, top:bottom, left:right] = inner[:, : bottom - top, : right - left]
        return cells

    def _boxes(self, corners: Array, scale: Any) -> Boxes:
        """The objects in windows with these top-left corners on a level."""
        centres = corners + np.divide(self.window.size, 2)
        boxes: Boxes = boxes_around(centres, np.array(self.window.object)) / scale
        return boxes
