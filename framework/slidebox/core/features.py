"""The lazy windows-by-features matrix that descriptors hand to classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from slidebox.support.arrays import Boxes, Floats, Indices

BATCH_BYTES = 16 * 2**20

type Shape = dict[str, int]
"""The length of each axis by name, outermost first: {"row": 15, "column": 7, "channel": 36}."""


class Addressed(NamedTuple):
    """Windows in rows and columns, laid out so that neighbours' values are neighbours.

    Feature f of a window is `values[offsets[f] + row * pitches[f] + column]`. Tables may share
    their arrays, so change none.
    """

    values: Floats
    offsets: Indices
    pitches: Indices
    rows: int
    columns: int


class Features(ABC):
    """A row per window. Each classifier uses the operation that suits it."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of windows."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of features of a window."""

    @property
    def shape(self) -> Shape:
        """The axes that a row is flattened from."""
        return {"feature": self.width}

    @property
    def part_widths(self) -> list[int]:
        """The lengths of the unlike parts of a row, which may need weights of their own."""
        return [self.width]

    @abstractmethod
    def rows(self, indices: Indices) -> Floats:
        """Copy out these windows, as (len(indices), width)."""

    def matrix(self) -> Floats:
        """All the rows at once."""
        return self.rows(np.arange(len(self)))

    def copy_to(self, out: Floats, first: int = 0) -> None:
        """Write all the rows into `out`, from its column `first` on."""
        out[:, first : first + self.width] = self.matrix()

    def batches(self) -> Iterator[Floats]:
        """All the rows in order, a bounded number of bytes at a time."""
        size = max(1, BATCH_BYTES // (4 * self.width))
        for start in range(0, max(len(self), 1), size):
            yield self.rows(np.arange(start, min(start + size, len(self))))

    def dot(self, weights: Floats) -> Floats:
        """Each row times `weights`."""
        return np.concatenate([batch @ weights for batch in self.batches()])

    def addressed(self) -> Addressed | None:
        """Where to read single features without copying every window, if there is such a place."""
        return None

    def placed(self, indices: Indices, boxes: Boxes) -> Boxes:
        """The objects in these windows, if the features know better than the windows' `boxes`."""
        return boxes

    def take(self, indices: Indices) -> Features:
        """These windows only, for a costlier scorer to look at."""
        return Computed(len(indices), self.width, lambda chosen: self.rows(indices[chosen]))


@frozen(eq=False)
class Rows(Features):
    """Features that are already a matrix, as in training."""

    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def rows(self, indices: Indices) -> Floats:
        return self.values[indices]

    def dot(self, weights: Floats) -> Floats:
        if isinstance(self.values, np.ndarray) and self.width == 1:
            return self.values[:, 0] * weights  # a tenth of a matrix product's time
        return self.values @ weights

    def addressed(self) -> Addressed:
        values = np.array(self.values.T, np.float32, order="C").reshape(-1)
        offsets, pitches = np.arange(self.width) * len(self), np.zeros(self.width, np.int64)
        return Addressed(values, offsets, pitches, 1, len(self))


@frozen(eq=False)
class Computed(Features):
    """Rows that `compute(indices)` makes when they are asked for."""

    _count: int
    _width: int
    _compute: Callable[[Indices], Floats]

    def __len__(self) -> int:
        return self._count

    @property
    def width(self) -> int:
        return self._width

    def rows(self, indices: Indices) -> Floats:
        return self._compute(indices) if len(indices) else np.empty((0, self.width), np.float32)


@frozen(eq=False)
class Subset(Features):
    """Most of the windows of `whole`, so that a filter is best run over them all."""

    whole: Features
    indices: Indices

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def width(self) -> int:
        return self.whole.width

    @property
    def shape(self) -> Shape:
        return self.whole.shape

    @property
    def part_widths(self) -> list[int]:
        return self.whole.part_widths

    def rows(self, indices: Indices) -> Floats:
        return self.whole.rows(self.indices[indices])

    def dot(self, weights: Floats) -> Floats:
        return self.whole.dot(weights)[self.indices]


@frozen(eq=False)
class SideBySide(Features):
    """Several descriptions of the same windows, such as those of two descriptors."""

    parts: Sequence[Features]

    def __len__(self) -> int:
        return len(self.parts[0])

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    @property
    def part_widths(self) -> list[int]:
        return [width for part in self.parts for width in part.part_widths]

    def rows(self, indices: Indices) -> Floats:
        return np.hstack([part.rows(indices) for part in self.parts])

    def copy_to(self, out: Floats, first: int = 0) -> None:
        for part in self.parts:
            part.copy_to(out, first)
            first += part.width

    def dot(self, weights: Floats) -> Floats:
        total, start = np.zeros(len(self), np.float32), 0
        for part in self.parts:
            total += part.dot(weights[start : start + part.width])
            start += part.width
        return total

    def addressed(self) -> Addressed | None:
        tables = [table for part in self.parts if (table := part.addressed())]
        if len(tables) < len(self.parts) or len({table.columns for table in tables}) > 1:
            return None
        starts = np.cumsum([0] + [len(table.values) for table in tables[:-1]])
        return tables[0]._replace(
            values=np.concatenate([table.values for table in tables]),
            offsets=np.concatenate([t.offsets + s for t, s in zip(tables, starts, strict=True)]),
            pitches=np.concatenate([table.pitches for table in tables]),
        )
