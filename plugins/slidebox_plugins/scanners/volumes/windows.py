"""The windows that volumes have in one view, and their features.

Thousands of volumes project to nearly the same windows. Each is therefore snapped to the nearest
level of a pyramid and the nearest cell on it, and only the levels' used parts are described.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Boxes,
    Descriptor,
    Features,
    Floats,
    Indices,
    Lattice,
    Picture,
    Rows,
    Scorer,
    Window,
    boxes_around,
    window_rows,
)
from slidebox.boxes import centres
from slidebox.components import Mask
from slidebox.multiview import ViewFeatures

STRIP_WIDTH = 1024


@frozen
class Ladder:
    """The places that a window can take. A place is a level, a column and a row."""

    window: Window
    descriptor: Descriptor
    scale_step: float

    @cached_property
    def stride(self) -> int:
        step = self.descriptor.step
        return step * math.ceil(min(self.window.size) / 16 / step)

    def snap(self, outlines: Boxes) -> Indices:
        """The nearest place to each outline."""
        zoom = self.window.zooms(outlines)
        levels = np.round(np.log(zoom) / math.log(self.scale_step))[:, None]
        corners = centres(outlines) / self.scale_step**levels - np.divide(self.window.size, 2)
        return np.hstack([levels, np.round(corners / self.stride)]).astype(np.int64)

    def cut(self, picture: Picture, places: Indices, mirror: bool = False) -> Floats:
        """The features of each window, cut out alone."""
        middles = places[:, 1:] * self.stride + np.divide(self.window.size, 2)
        boxes = boxes_around(middles, np.array(self.window.object))
        boxes *= self.scale_step ** places[:, :1].astype(np.float64)
        return window_rows(picture, boxes, self.window, self.descriptor, mirror)

    def describe(self, picture: Picture, strip: Strip) -> Features:
        margin, lattice = self.descriptor.margin, strip.lattice
        planes = np.zeros((picture.channels, *lattice.extent(margin)[::-1]), np.uint8)
        for block, column in zip(strip.blocks, strip.columns, strict=True):
            zoom, left = self.scale_step ** block.first[0], column * self.stride
            x, y = ((index * self.stride - margin) * zoom for index in block.first[1:])
            size = block.lattice.extent(margin)
            planes[:, :, left : left + size[0]] = picture.sample((x, y), (zoom, zoom), size)
        return self.descriptor.describe(planes, lattice)


class Block(NamedTuple):
    """The part of a level, from the place `first` on, that holds the windows of some volumes."""

    first: list[int]
    lattice: Lattice
    members: Indices


class Strip(NamedTuple):
    """Blocks of one height side by side, since kernels are much faster on one wide image."""

    blocks: list[Block]
    columns: list[int]
    """Where each block starts."""
    lattice: Lattice


@frozen(eq=False)
class Plan:
    """How to describe some volumes in one view. It does not depend on the pixels."""

    ladder: Ladder
    strips: list[Strip]
    singles: Indices
    """Places too scattered to be worth a block."""
    chosen: Indices
    """Each volume's window, counted through the strips and then the singles; -1 if unseen."""

    @classmethod
    def of(cls, ladder: Ladder, places: Indices, seen: Mask) -> Plan:
        strips = list(_strips(ladder, _blocks(ladder, places, seen)))
        chosen, start = np.full(len(seen), -1), 0
        for strip in strips:
            for block, column in zip(strip.blocks, strip.columns, strict=True):
                _, x, y = (places[block.members] - block.first).T
                chosen[block.members] = start + y * strip.lattice.columns + column + x
            start += len(strip.lattice)
        scattered = seen & (chosen < 0)
        singles, which = np.unique(places[scattered], axis=0, return_inverse=True)
        chosen[scattered] = start + which.reshape(-1)
        return cls(ladder, strips, singles, chosen)

    def features(self, picture: Picture) -> Features:
        parts = [self.ladder.describe(picture, strip) for strip in self.strips]
        return Picked([*parts, Rows(self.ladder.cut(picture, self.singles))], self.chosen)


def _blocks(ladder: Ladder, places: Indices, seen: Mask) -> Iterator[Block]:
    """One for each level where that takes fewer pixels than cutting its windows out."""
    margin = ladder.descriptor.margin
    single_area = math.prod(Lattice(ladder.window, 1, 1, 1).extent(margin))
    for level in np.unique(places[seen, 0]):
        (members,) = (seen & (places[:, 0] == level)).nonzero()
        first = places[members].min(axis=0)
        _, x, y = (places[members] - first).T
        lattice = Lattice(ladder.window, ladder.stride, int(x.max()) + 1, int(y.max()) + 1)
        windows = len(np.unique(y * lattice.columns + x))
        if math.prod(lattice.extent(margin)) < windows * single_area:
            yield Block(first.tolist(), lattice, members)


def _strips(ladder: Ladder, blocks: Iterable[Block]) -> Iterator[Strip]:
    groups: list[list[tuple[Block, int]]] = []
    column = 0
    for block in sorted(blocks, key=lambda block: block.lattice.rows):
        same_height = groups and groups[-1][0][0].lattice.rows == block.lattice.rows
        if not same_height or column * ladder.stride > STRIP_WIDTH:
            groups.append([])
            column = 0
        groups[-1].append((block, column))
        column += math.ceil(block.lattice.extent(ladder.descriptor.margin)[0] / ladder.stride)
    for group in groups:
        last, column = group[-1]
        lattice = evolve(last.lattice, columns=column + last.lattice.columns)
        yield Strip([block for block, _ in group], [column for _, column in group], lattice)


@frozen(eq=False)
class Picked(ViewFeatures):
    """Windows picked from several sets by their number through all of them; zeros for -1."""

    parts: Sequence[Features]
    chosen: Indices

    def __len__(self) -> int:
        return len(self.chosen)

    @property
    def width(self) -> int:
        return self.parts[0].width

    def rows(self, indices: Indices) -> Floats:
        rows, chosen = np.zeros((len(indices), self.width), np.float32), self.chosen[indices]
        starts = np.cumsum([0, *map(len, self.parts)])
        owners = np.searchsorted(starts, chosen, side="right") - 1
        for owner in np.unique(owners[owners >= 0]):
            rows[owners == owner] = self.parts[owner].rows(chosen[owners == owner] - starts[owner])
        return rows

    def dot(self, weights: Floats) -> Floats:
        return self._each(lambda part: part.dot(weights), np.zeros(1, np.float32))

    def scored_by(self, scorer: Scorer) -> Floats:
        return self._each(scorer.score, scorer.score(Rows(np.zeros((1, self.width), np.float32))))

    def seen(self) -> Mask:
        return self.chosen >= 0

    def take(self, indices: Indices) -> Features:
        return Picked(self.parts, self.chosen[indices])

    def _each(self, score: Callable[[Features], Floats], unseen: Floats) -> Floats:
        scores = [score(part) for part in self.parts if len(part)]
        return np.concatenate([*scores, unseen])[self.chosen]
