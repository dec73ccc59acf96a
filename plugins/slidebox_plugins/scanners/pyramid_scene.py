"""The levels of one image's pyramid, in tiles."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from attrs import frozen

from slidebox import (
    MAX_WINDOWS,
    Array,
    Boxes,
    Descriptor,
    Floats,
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
from slidebox_plugins.scanners.pyramid_plan import Search, plan
from slidebox_plugins.scanners.sheets import Sheet

if TYPE_CHECKING:
    from slidebox_plugins.scanners.pyramid import Pyramid


@frozen(eq=False)
class PyramidScene(Scene):
    settings: Pyramid
    picture: Picture
    window: Window
    descriptor: Descriptor
    stride: int
    exact_cells: ClassVar[type[ExactCells]] = ExactCells

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        return self._regions(self._search(min_size, max_size), 0, 1)

    def packed_regions(
        self, min_size: float | None, max_size: float | None, threads: int
    ) -> Sequence[Region]:
        call_cost = 0 if self.settings.blank_edge else self.descriptor.call_cost
        return self._regions(self._search(min_size, max_size), call_cost, threads)

    def _search(self, min_size: float | None, max_size: float | None) -> Search:
        size = self.picture.width, self.picture.height
        every = self.settings.exact_every if isinstance(self.descriptor, CellDescriptor) else 1
        spacing = self.stride, self.descriptor.step, self.descriptor.margin, every
        limits = min_size and float(min_size), max_size and float(max_size), MAX_WINDOWS.value
        return Search(self.settings, self.window, size, *spacing, *limits)

    def _regions(self, search: Search, call_cost: int, threads: int) -> Sequence[Region]:
        (levels, sheets), most = plan(search, call_cost, threads), search.limits()[1]
        descriptor, border = cast(CellDescriptor, self.descriptor), self.settings.border
        exact = [
            self.exact_cells(self.picture, descriptor, scale, (-x.start, -y.start), border)
            for scale, x, y in levels
        ]
        return [
            partial(self._describe, sheet, exact[sheet.tiles[0].source] if exact else None, most)
            for sheet in sheets
        ]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        border = self.settings.border
        return window_rows(self.picture, boxes, self.window, self.descriptor, mirror, border)

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        levels = np.array([(scale, *x, *y) for scale, x, y in self._search(None, None).levels()])
        if not len(levels):
            return np.empty((0, 4))
        # Between each window alike, which leaves out large ones, and each level alike.
        chances = np.sqrt(levels[:, 2] * levels[:, 4])
        chosen = rng.choice(levels, count, p=chances / chances.sum())
        places = rng.integers(chosen[:, [2, 4]].astype(np.int64))
        return self._boxes(chosen[:, [1, 3]] + places * self.stride, chosen[:, :1])

    def _describe(self, sheet: Sheet, exact: ExactCells | None, most: float) -> Windows:
        if exact:
            cells = exact.resampled(sheet, np.array(self.settings.exponents))
            features = exact.descriptor.windows(cells, sheet.lattice)
        elif self.settings.blank_edge and isinstance(self.descriptor, CellDescriptor):
            ((scale, across, down, _),), margin = sheet.tiles, self.descriptor.margin
            start = across.start - margin, down.start - margin
            cells = self._inner_cells(self.descriptor, scale, start, sheet.size)
            features = self.descriptor.windows(cells, sheet.lattice)
        else:
            border = self.settings.border
            image = self.picture.side_by_side(sheet.places, sheet.frames, sheet.size, border)
            features = self.descriptor.describe(image, sheet.lattice)

        windows = sheet.windows(features)
        if most < math.inf:  # the features may place an object that is larger than the level's
            fits = sizes(windows.boxes(np.arange(len(windows.features))))[:, 1] <= most * (1 + 1e-6)
            if len(kept := np.flatnonzero(fits)) < len(fits):
                return Windows(windows.features.take(kept), lambda some: windows.boxes(kept[some]))
        return windows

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
