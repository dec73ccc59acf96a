"""Tiles of a pyramid's levels, laid side by side so that one call describes them all."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Features, Indices, Lattice, Window, Windows, kernel
from slidebox.components import Subset, for_kernel


class Axis(NamedTuple):
    """Window positions along one axis of a level, in its pixels."""

    start: int
    count: int  # type: ignore[assignment]  # hides tuple.count


class Tile(NamedTuple):
    """Some or all of the windows of one level."""

    scale: float
    across: Axis
    down: Axis
    source: int
    """In a fast pyramid, which of the exact levels is nearest."""


@frozen(eq=False)
class Sheet:
    """One image that holds the tiles, the tallest first. Each starts on its lattice."""

    tiles: Sequence[Tile]
    lattice: Lattice
    size: tuple[int, int]
    places: Array
    frames: Indices
    """With `places`, what `Picture.side_by_side` takes."""
    _within: Indices | None
    """The windows that lie within a tile, if not all do."""
    _top_row: Array
    """For each column of the lattice: its first box on the level, and the level's scale."""

    @classmethod
    def of(
        cls,
        tiles: Sequence[Tile],
        window: Window,
        period: int,
        margin: int,
        extents: Iterable[tuple[int, int]],
    ) -> Self:
        places, frames, middles, spans = [], [], [], list[int]()
        for (scale, across, down, _), (width, height) in zip(tiles, extents, strict=True):
            left, top, first = across.start - margin, down.start - margin, sum(spans)
            places.append((left / scale, top / scale, 1 / scale, 1 / scale))
            frames.append((first * period, width, height))
            x, y = across.start + window.size[0] / 2, down.start + window.size[1] / 2
            middles.append((x - first * period, y, x - first * period, y, scale))
            spans.append(-(-width // period))
        lattice = Lattice(window, period, first + across.count, tiles[0].down.count)
        table = np.repeat(middles, spans, axis=0)
        table[:, 0:4:2] += period * np.arange(len(table))[:, None]
        within = None
        if len(tiles) > 1:
            windows = np.arange(len(lattice)).reshape(lattice.rows, -1)
            parts = [
                windows[: tile.down.count, left // period :][:, : tile.across.count]
                for tile, (left, _, _) in zip(tiles, frames, strict=True)
            ]
            within = np.concatenate(parts, axis=None)
        table[:, :4] += np.multiply(np.tile(window.object, 2), (-0.5, -0.5, 0.5, 0.5))
        size, top_row = lattice.extent(margin), table[: lattice.columns]
        return cls(tiles, lattice, size, np.array(places), np.array(frames), within, top_row)

    def windows(self, features: Features) -> Windows:
        """Those of the tiles, in their order, from the features of the whole lattice."""
        lattice = self.lattice

        def boxes(indices: Indices) -> Boxes:
            indices = indices if self._within is None else self._within[indices]
            own = _boxes(for_kernel(indices, np.int64), self._top_row, lattice.stride)
            return features.placed(indices, own)

        return Windows(features if self._within is None else Subset(features, self._within), boxes)


@kernel
def _boxes(windows: Indices, top_row: Array, period: int) -> Boxes:
    boxes = np.empty((len(windows), 4))
    for index in range(len(windows)):
        down, top = windows[index] // len(top_row) * period, top_row[windows[index] % len(top_row)]
        for side in range(4):
            boxes[index, side] = (top[side] + side % 2 * down) / top[4]
    return boxes
