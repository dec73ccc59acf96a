"""The scales and positions at which OpenCV's `detectMultiScale` looks."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from slidebox import (
    MAX_WINDOWS,
    Array,
    Boxes,
    Descriptor,
    Features,
    Floats,
    Indices,
    Lattice,
    Picture,
    Region,
    Scanner,
    Scene,
    Window,
    Windows,
    boxes_around,
    parameter,
    window_rows,
)
from slidebox.images import read_image

BAND = 2**20
"""About the most pixels of a level that are described at once."""


@frozen(kw_only=True)
class OpenCvPyramid(Scanner):
    """OpenCV's windows, pixel for pixel: each level is the whole image, resized bilinearly.

    It is for imported models, whose hits are counted. `pyramid` aliases less.
    """

    name = "opencv-pyramid"

    scale_step: float = parameter(1.1, "The ratio between scales.", at_least=1.001, at_most=8)
    levels: int = parameter(10_000, "The most scales.", at_least=1, at_most=10_000)
    stride: int | None = parameter(
        None,
        "Pixels between windows. If left out, as for cascades: 2, and 1 from half size down.",
        at_least=1,
        at_most=1024,
    )
    padding: tuple[int, int] = parameter(
        (0, 0), "How far windows may pass the edge in x and y.", at_least=0, at_most=1024
    )
    smallest: tuple[int, int] = parameter(
        (0, 0), "The least width and height of a window in the image.", at_least=0
    )
    largest: tuple[int, int] = parameter((0, 0), "The greatest; 0 for no limit.", at_least=0)

    def decoded(self, source: Any) -> Any:
        return read_image(source)

    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        picture = Picture(image, descriptor.uses_colour, plain=True)
        return OpenCvScene(Levels(self, window, picture.width, picture.height), picture, descriptor)


class Tile(NamedTuple):
    """Some windows of one level, from a corner in its pixels."""

    zoom: float
    corner: tuple[int, int]
    lattice: Lattice


@frozen
class Levels:
    """The pyramid of an image of this size."""

    settings: OpenCvPyramid
    window: Window
    width: int
    height: int

    def zooms(self, min_size: float | None, max_size: float | None) -> list[float]:
        """How many times smaller than the image each level is."""
        settings, height = self.settings, self.window.object[1]
        ladder, zoom = list[float](), min((min_size or height) / height, 1.0)
        while len(ladder) < settings.levels and min(self.positions(zoom)) > 0:
            # OpenCV's cascades keep their scales in single precision, which decides some roundings.
            ladder.append(zoom if settings.stride else float(np.float32(zoom)))
            zoom *= settings.scale_step
        if min_size or max_size:
            least, most = (min_size or 0) * (1 - 1e-6), (max_size or math.inf) * (1 + 1e-6)
            if most < height and not min_size:
                return self.zooms(most / 2, most)
            return [zoom for zoom in ladder if least <= height * zoom <= most]
        if not ladder or settings.smallest == settings.largest == (0, 0):
            return ladder
        sizes = np.rint(np.outer(ladder, self.window.size))
        largest = settings.largest if all(settings.largest) else np.inf
        (within,) = ((sizes >= settings.smallest) & (sizes <= largest)).all(axis=1).nonzero()
        nearest = np.square(sizes - settings.smallest).sum(axis=1).argmin()
        return [ladder[index] for index in (within if len(within) else [nearest])]

    def size(self, zoom: float) -> tuple[int, int]:
        return max(round(self.width / zoom), 1), max(round(self.height / zoom), 1)

    def positions(self, zoom: float) -> tuple[int, int, int]:
        """A level's stride, and its number of windows across and down."""
        (width, height), (left, top) = self.size(zoom), self.settings.padding
        spare_x, spare_y = width - self.window.size[0], height - self.window.size[1]
        stride = self.settings.stride or (2 if zoom < 2 else 1)
        if min(spare_x, spare_y) < 0:
            return stride, 0, 0
        rows = (spare_y + 2 * top) // stride + 1
        if not self.settings.stride:
            sides = zip(self.window.size, (self.width, self.height), strict=True)
            if any(round(np.float32(side * zoom)) > whole for side, whole in sides):
                return stride, 0, 0
            # OpenCV deals the rows out in equal stripes, and misses a last one that is left over.
            stripes = max(math.ceil((self.width - self.window.size[0] + 1) / 32), 1)
            rows = min(
                rows, stripes * max(math.ceil((spare_y + 2 * top + 1) // stride / stripes), 1)
            )
        return stride, (spare_x + 2 * left) // stride + 1, rows


@lru_cache(16)  # working them out takes a tenth as long as a small cascade's scan
def _tiles(
    levels: Levels, step: int, min_size: float | None, max_size: float | None, room: int
) -> list[Tile]:
    tiles, window, (left, top) = [], levels.window, levels.settings.padding
    for zoom in levels.zooms(min_size, max_size):
        stride, columns, rows = levels.positions(zoom)
        if (room := room - columns * rows) < 0:
            size = f"{levels.width}x{levels.height}"
            raise MAX_WINDOWS.refusal(f"Scanning {size} pixels takes too many windows")
        # Windows that are off the descriptor's cells need cells of their own: another phase.
        period = math.lcm(stride, step)
        phases = period // stride
        for y, x in itertools.product(range(min(phases, rows)), range(min(phases, columns))):
            across, down = len(range(x, columns, phases)), len(range(y, rows, phases))
            band = max(BAND // (across * period**2), 4 * window.size[1] // period, 1)
            for first in range(0, down, band):
                corner = x * stride - left, y * stride + first * period - top
                lattice = Lattice(window, period, across, min(band, down - first))
                tiles.append(Tile(zoom, corner, lattice))
    # Threads share the work best if the longest comes first. A window costs about six pixels.
    return sorted(tiles, key=lambda tile: -len(tile.lattice) * (6 + tile.lattice.stride**2))


@frozen(eq=False)
class OpenCvScene(Scene):
    levels: Levels
    picture: Picture
    descriptor: Descriptor

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        tiles = _tiles(self.levels, self.descriptor.step, min_size, max_size, MAX_WINDOWS.value)
        return [partial(self._windows, *tile) for tile in tiles]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        window = self.levels.window
        rows = window_rows(self.picture, boxes, window, self.descriptor, mirror, "reflect")
        # A level is a whole number of pixels, and so a little stretched, as are its windows.
        zooms = window.zooms(boxes)
        corners = (boxes[:, :2] + boxes[:, 2:]) / 2 / zooms[:, None] - np.divide(window.size, 2)
        on_level = np.isclose(corners, corners.round(), 0, 1e-6).all(axis=1) & (not mirror)
        for index in np.flatnonzero(on_level):
            one = Lattice(window, self.descriptor.step, 1, 1)
            rows[index] = self._describe(zooms[index], corners[index].round(), one).matrix()[0]
        return rows

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        boxes = [np.empty((0, 4))]
        for zoom in rng.choice(zooms, count) if (zooms := self.levels.zooms(None, None)) else ():
            stride, columns, rows = self.levels.positions(zoom)
            corner = stride * rng.integers([[columns, rows]]) - self.levels.settings.padding
            boxes.append(self._boxes(corner, zoom))
        return np.vstack(boxes)

    def _describe(self, zoom: float, corner: Sequence[float], lattice: Lattice) -> Features:
        level, margin = self.levels.size(zoom), self.descriptor.margin
        step = self.picture.width / level[0], self.picture.height / level[1]
        (width, height), left, top = lattice.extent(margin), corner[0] - margin, corner[1] - margin
        if min(left, top, level[0] - left - width, level[1] - top - height) >= 0:
            image = self.picture.sample((left * step[0], top * step[1]), step, (width, height))
        else:  # it is the level that is mirrored past its edge, and not the image
            xs, ys = _mirrored(left, width, level[0]), _mirrored(top, height, level[1])
            start = xs.min() * step[0], ys.min() * step[1]
            inner = self.picture.sample(start, step, (int(np.ptp(xs)) + 1, int(np.ptp(ys)) + 1))
            image = inner.take(ys - ys.min(), 1).take(xs - xs.min(), 2)
        return self.descriptor.describe(image, lattice)

    def _windows(self, zoom: float, corner: tuple[int, int], lattice: Lattice) -> Windows:
        def boxes(indices: Indices) -> Boxes:
            places = np.array(np.divmod(indices, lattice.columns)[::-1]).T
            return self._boxes(places * lattice.stride + corner, zoom)

        return Windows(self._describe(zoom, corner, lattice), boxes)

    def _boxes(self, corners: Array, zoom: float) -> Boxes:
        centres = corners + np.divide(self.levels.window.size, 2)
        return np.asarray(boxes_around(centres, np.array(self.levels.window.object)) * zoom)


def _mirrored(first: float, count: int, length: int) -> Indices:
    """Places along an axis, which is mirrored about its first and its last."""
    last = length - 1
    return np.asarray(last - abs((int(first) + np.arange(count)) % max(2 * last, 1) - last))
