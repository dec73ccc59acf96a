"""Small trees whose outputs add up, read straight from the grid."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from slidebox import (
    AffineMap,
    Array,
    Features,
    Floats,
    Indices,
    Rows,
    Scorer,
    SlideboxError,
    inner_kernel,
    kernel,
    lanes,
)
from slidebox.components import Addressed, Subset, stored_array
from slidebox.kernels import Lanes
from slidebox.tracing import op
from slidebox_plugins.classifiers.addressing import with_whole_vectors
from slidebox_plugins.classifiers.screened import Screened

MAX_DEPTH = 4
FIRST_BAR = 0.15
SCREENING_TREES = 32
"""Behind a reducer, only the windows that pass so many trees get all its components."""
FIRST_STAGE = 4
"""Trees that every window gets in an ONNX graph. Each later stage doubles the count so far."""


@frozen(eq=False)
class Forest(Scorer):
    """Complete trees, a row each. Node n has the children 2n and 2n + 1, and the root is node 1.

    A window is given up as soon as its running sum falls under a bar: a soft cascade. Over the
    first `ramp` trees the bar sinks to `reject`, with the root of their count as a sum spreads.
    """

    features: Array
    """(trees, splits + 1): the feature that each split reads."""
    values: Floats
    """(trees, nodes + 1): a split's threshold, under which to go left, or a leaf's output."""
    reject: float
    width: int
    ramp: int = 1

    @cached_property
    def _bars(self) -> Floats:
        share = np.minimum(np.arange(1, len(self.values) + 1) / min(self.ramp, len(self.values)), 1)
        return np.asarray(self.reject * (FIRST_BAR + (1 - FIRST_BAR) * np.sqrt(share)), np.float32)

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], width: int, reject: float, ramp: int) -> Forest:
        features = stored_array(arrays, "features", (None, None), np.uint32)
        trees, leaves = features.shape
        if leaves not in 2 ** np.arange(1, MAX_DEPTH + 1) or not trees or features.max() >= width:
            raise SlideboxError("the trees do not fit the features")
        return cls(
            features, stored_array(arrays, "values", (trees, 2 * leaves)), reject, width, ramp
        )

    @property
    def floor(self) -> float:
        return self.reject

    def score(self, features: Features) -> Floats:
        if features.width != self.width:  # the kernel checks no bounds
            raise ValueError(f"These trees read {self.width} features, not {features.width}.")
        if not len(features):
            return np.empty(0, np.float32)
        whole = features.whole if isinstance(features, Subset) else features
        if (table := whole.addressed()) is None:
            return np.concatenate([self.score(Rows(batch)) for batch in features.batches()])
        table = with_whole_vectors(table)
        windows = features.indices if isinstance(features, Subset) else np.arange(len(features))
        return _score(table, windows, self.features, self.values.reshape(-1), self._bars)

    def to_onnx(self, features: Features) -> Floats:
        if isinstance(features, Rows) or not (table := features.addressed()):
            raise NotImplementedError
        windows, totals, first = op("Range", 0, len(features), 1), 0.0, 0
        while first < len(self.values):
            trees = slice(first, first := max(2 * first, FIRST_STAGE))
            sums = totals + self._traced_outputs(table, windows, trees).cumsum(axis=0)
            left = np.flatnonzero((sums - self._bars[trees, None]).min(axis=0) >= 0)
            windows, totals = windows[left], sums[-1][left]
        given_up = op("Expand", self._bars[-1] - 1, [len(features)])
        scores: Floats = op("ScatterElements", given_up, windows, totals)
        return scores

    def _traced_outputs(self, table: Addressed, windows: Array, trees: slice) -> Any:
        """(trees, windows)"""
        features, values = self.features[trees, :, None], self.values[trees, :, None]
        row, column = windows // table.columns, windows % table.columns
        one_grid = (table.pitches == table.pitches[0]).all()

        def output(node: int) -> Any:
            if node >= features.shape[1]:
                return values[:, node]
            pitches = table.pitches[0 if one_grid else features[:, node]]
            read = table.values[table.offsets[features[:, node]] + (row * pitches + column)]
            return np.where(read < values[:, node], output(2 * node), output(2 * node + 1))

        return output(1)

    def arrays(self) -> dict[str, Array]:
        return {"features": self.features, "values": self.values}

    def fold(self, matrix: Floats, offset: Floats) -> Scorer | None:
        features = self.features[:SCREENING_TREES]
        used, renumbered = np.unique(features, return_inverse=True)
        if 2 * len(used) > self.width:
            return None
        renumbered = renumbered.reshape(features.shape).astype(np.uint32)
        # Without a ramp, the bar is at its lowest, so these give up no window that all would keep.
        first = Forest(renumbered, self.values[:SCREENING_TREES], self.reject, len(used))
        few = AffineMap(np.ascontiguousarray(matrix[:, used]), offset[used])
        return Screened(self, few, first, AffineMap(matrix, offset))

    def template(self) -> Floats:
        """For each feature, how much its last splits gain when it is high."""
        leaves = self.features.shape[1]
        gains = self.values[:, leaves + 1 :: 2] - self.values[:, leaves::2]
        used = self.features[:, leaves // 2 :].ravel()
        return np.bincount(used, gains.ravel(), self.width).astype(np.float32)


class Trees(NamedTuple):
    """A forest on one table of features. The arrays are flat, with a run for each tree."""

    cells: Floats
    offsets: Array
    """In `cells`, where each split reads for the first window."""
    values: Floats
    bars: Floats


@inner_kernel
def _read(trees: Trees, window: int, split: int) -> Lanes:
    return lanes.load(trees.cells, window + trees.offsets[np.uint64(split)])


@inner_kernel
def _one_of_two(trees: Trees, window: int, split: int, left: Lanes) -> Lanes:
    return lanes.where(left, _read(trees, window, split), _read(trees, window, split + 1))


@inner_kernel
def _one_of_four(trees: Trees, window: int, split: int, left: Lanes, then: Lanes) -> Lanes:
    first = _one_of_two(trees, window, split, then)
    return lanes.where(left, first, _one_of_two(trees, window, split + 2, then))


@inner_kernel
def _outputs(trees: Trees, window: int, tree: int, leaves: int) -> Lanes:
    """A tree's outputs for a vector of windows.

    Every split's feature is read, and each lane keeps its own. That costs less than a gather.
    """
    splits, nodes = tree * leaves, 2 * tree * leaves
    first = _read(trees, window, splits + 1) < trees.values[np.uint64(nodes + 1)]
    value = lanes.choose(trees.values, nodes + 2, (first,))
    if leaves == 2:
        return value
    second = _one_of_two(trees, window, splits + 2, first) < value
    value = lanes.choose(trees.values, nodes + 4, (first, second))
    if leaves == 4:
        return value
    third = _one_of_four(trees, window, splits + 4, first, second) < value
    value = lanes.choose(trees.values, nodes + 8, (first, second, third))
    if leaves == 8:
        return value
    left = _one_of_four(trees, window, splits + 8, second, third)
    right = _one_of_four(trees, window, splits + 12, second, third)
    fourth = lanes.where(first, left, right) < value
    return lanes.choose(trees.values, nodes + 16, (first, second, third, fourth))


@inner_kernel
def _cascade(trees: Trees, window: int, leaves: int, left: int, sums: Floats) -> int:
    """Score a vector of windows into `sums`. `left` and the result have a bit for each alive."""
    total = lanes.full(0)
    for tree in range(len(trees.bars)):
        total += _outputs(trees, window, tree, leaves)
        left &= ~lanes.bits(total < trees.bars[np.uint64(tree)])
        if not left:
            break
    lanes.store(sums, 0, total)
    return left


@kernel
def _score(
    table: Addressed, windows: Indices, features: Array, values: Floats, bars: Floats
) -> Floats:
    leaves, splits = features.shape[1], features.reshape(-1)
    trees = Trees(table.values, np.empty(len(splits), np.int64), values, bars)
    pitch, alike = table.pitches[0], True
    for other in table.pitches:
        alike &= other == pitch
    for split in range(len(splits)):
        trees.offsets[split] = table.offsets[np.uint64(splits[split])]
    scores, sums = np.empty(len(windows), np.float32), np.empty(lanes.COUNT, np.float32)
    index, row, width = 0, -1, min(lanes.COUNT, table.columns)
    while index < len(windows):
        if not 0 <= windows[index] - row * table.columns < table.columns:
            row = windows[index] // table.columns
            for split in range(0 if alike else len(splits)):
                feature = np.uint64(splits[split])
                further = table.pitches[feature] - pitch
                trees.offsets[split] = table.offsets[feature] + row * further
        # The last vector of a row overlaps the one before.
        start = min(windows[index] - row * table.columns, table.columns - width)
        first, end, left = row * table.columns + start, index, 0
        while end < len(windows) and 0 <= windows[end] - first < width:
            left |= 1 << windows[end] - first
            scores[end] = bars[-1] - 1
            end += 1
        if leaves == 8:  # the usual depth as a constant, which leaves no branch
            left = _cascade(trees, row * pitch + start, 8, left, sums)
        else:
            left = _cascade(trees, row * pitch + start, leaves, left, sums)
        for done in range(index, end if left else index):
            if left >> windows[done] - first & 1:
                scores[done] = sums[windows[done] - first]
        index = end
    return scores
