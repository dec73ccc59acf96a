"""The plan of a pyramid's scan, which depends on the image's size and not on its pixels."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from slidebox import MAX_WINDOWS, Window
from slidebox_plugins.scanners.sheets import Axis, Sheet, Tile

if TYPE_CHECKING:
    from slidebox_plugins.scanners.pyramid import Pyramid

TILE = 1024, 2048
"""The most pixels of a level that are described at once, which bounds memory on any image."""
RESAMPLING_GAIN = 4
"""About how many times as fast cells are resampled as made from pixels."""


class Level(NamedTuple):
    scale: float
    across: Axis
    down: Axis


class Search(NamedTuple):
    """All that decides which windows are scanned. Equal searches share a plan."""

    settings: Pyramid
    window: Window
    size: tuple[int, int]
    stride: int
    step: int
    margin: int
    exact_every: int
    min_size: float | None
    max_size: float | None
    most_windows: float

    def __hash__(self) -> int:
        return hash(self.size)  # settings that were made in Python may hold lists

    @property
    def period(self) -> int:
        """Windows that are off the descriptor's cells need cells of their own: another phase."""
        return math.lcm(self.stride, self.step)

    def limits(self) -> tuple[float, float]:
        """The least and the greatest height of an object."""
        own_least, own_most = self._own_least(), self.settings.max_size or math.inf
        # A limit that is asked for wins over an own one that would leave nothing to search.
        most = self.max_size
        least = self.min_size or (most / 2 if most and most < own_least else own_least)
        return least, most or (math.inf if least > own_most else own_most)

    def _own_least(self) -> float:
        settings, height = self.settings, self.window.object[1]
        return settings.min_size or height / max(settings.scales, default=settings.upsample)

    def _scales(self) -> Iterator[float]:
        """From the largest down."""
        settings, height = self.settings, self.window.object[1]
        (least, most), listed = self.limits(), sorted(set(settings.scales))[::-1]
        first, last = height / least * (1 + 1e-9), height / most * (1 - 1e-9)
        listed = [scale for scale in listed if last <= scale <= first]
        if listed and least >= self._own_least():
            return iter(listed)
        ladder = (height / least / settings.scale_step**level for level in itertools.count())
        return itertools.takewhile(lambda scale: scale >= last, ladder)

    def levels(self) -> Iterator[Level]:
        (width, height), room = self.size, self.most_windows
        for index, scale in enumerate(self._scales()):
            size = width * scale, height * scale
            fits = size[0] >= self.window.size[0] or size[1] >= self.window.size[1]
            if index == 0 and not fits and not self.min_size:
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
            yield Level(scale, across, down)

    def _axis(self, length: float, axis: int) -> Axis:
        padding = self.settings.padding[axis]
        steps, spare = divmod(round(length) + 2 * padding - self.window.size[axis], self.stride)
        return Axis((spare // 2 if self.settings.centred else 0) - padding, steps + 1)

    def pieces(self, axis: Axis, most_pixels: float) -> Iterator[Axis]:
        """Of about equal length, each on one phase."""
        phases = self.period // self.stride
        for phase in range(min(phases, axis.count)):
            count = math.ceil((axis.count - phase) / phases)
            per_piece = math.ceil(count / math.ceil(count * self.period / most_pixels))
            for first in range(0, count, per_piece):
                start = axis.start + phase * self.stride + first * self.period
                yield Axis(start, min(per_piece, count - first))

    def extent(self, tile: Tile) -> tuple[int, int]:
        """The width and height of its pixels."""
        (width, height), frame = self.window.size, 2 * self.margin - self.period
        across, down = tile.across.count * self.period, tile.down.count * self.period
        return across + width + frame, down + height + frame


class Plan(NamedTuple):
    exact: Sequence[Level]
    """The levels of a fast pyramid that are described from pixels."""
    sheets: Sequence[Sheet]


@lru_cache(32)
def plan(search: Search, call_cost: int, threads: int) -> Plan:
    """With a `call_cost`, small levels share a sheet and a large one is cut up for the threads."""
    levels, every = list(search.levels()), search.exact_every
    exact = levels[::every] if every > 1 else []
    tiles = [
        Tile(scale, x, y, min((index + (every - 1) // 2) // every, len(exact) - 1))
        for index, (scale, across, down) in enumerate(levels)
        for y in search.pieces(down, TILE[1])
        for x in search.pieces(across, TILE[0])
    ]
    groups = [[tile] for tile in tiles]
    if call_cost and exact:
        groups = _sources_first(search, _packed(search, tiles, call_cost * RESAMPLING_GAIN))
    elif call_cost:
        groups = _packed(search, _shared(search, tiles, call_cost, threads), call_cost)
    sheets = [
        Sheet.of(group, search.window, search.period, search.margin, map(search.extent, group))
        for group in groups
    ]
    return Plan(exact, sheets)


def _shared(search: Search, tiles: list[Tile], call_cost: int, threads: int) -> list[Tile]:
    """A tile that is more than one thread's share becomes bands, unless they mostly overlap."""
    share, shared = sum(math.prod(search.extent(tile)) for tile in tiles) / threads, []
    overlap = search.window.size[1] + 2 * search.margin - search.period
    for tile in tiles:
        width, height = search.extent(tile)
        least = 2 * overlap + 4 * call_cost / width
        bands = max(1, min(math.ceil(width * height / share), int(height / least)))
        rows = math.ceil(tile.down.count / bands)
        for first in range(0, tile.down.count, rows):
            down = Axis(tile.down.start + first * search.period, min(rows, tile.down.count - first))
            shared.append(tile._replace(down=down))
    return shared


def _packed(search: Search, tiles: list[Tile], call_cost: int) -> list[list[Tile]]:
    """A tile joins those before it if the blank under it costs less than a call of its own.

    A sheet stays small enough for threads to share the scan, and for the cache.
    """
    groups: list[list[Tile]] = []
    room = tallest = 0
    for tile in tiles:
        width, height = search.extent(tile)
        cheap = 0 <= (tallest - height) * width <= call_cost and width <= room
        if not (cheap and tile.source == groups[-1][0].source):
            groups.append([])
            room, tallest = min(TILE[0], 12 * call_cost // height), height
        groups[-1].append(tile)
        room -= width
    return groups


def _sources_first(search: Search, groups: list[list[Tile]]) -> list[list[Tile]]:
    """So that threads begin on different exact levels, and none waits for another's cells."""
    by_source = [list(own) for _, own in itertools.groupby(groups, lambda group: group[0].source)]
    later = [own[0] for own in by_source[2:]] + [group for own in by_source for group in own[1:]]
    later.sort(key=lambda group: -sum(math.prod(search.extent(tile)) for tile in group))
    return [own[0] for own in by_source[:2]] + later
