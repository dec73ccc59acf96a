"""Small trees whose outputs add up, read straight from the grid."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from slidebox import (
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

MAX_DEPTH = 4
FIRST_BAR = 0.15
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
    def restore(cls, arrays: Mapping[str, Array], width: int, reject: float, ramp: int) -> "Forest":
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
        return _score(table, windows, self.features, self.values, self._bars)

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

    def template(self) -> Floats:
        """For each feature, how much its last splits gain when it is high."""
        leaves = self.features.shape[1]
        gains = self.values[:, leaves + 1 :: 2] - self.values[:, leaves::2]
        used = self.features[:, leaves // 2 :].ravel()
        return np.bincount(used, gains.ravel(), self.width).astype(np.float32)


Place = tuple[Addressed, int, int, Array, Floats]
"""A vector of windows from a row and a column on, and one tree."""


@inner_kernel
def _choose(place: Place, node: int, left: Lanes, right: Lanes) -> Lanes:
    table, row, column, features, values = place
    at = table.offsets[features[node]] + row * table.pitches[features[node]] + column
    return lanes.where(lanes.load(table.values, at) < values[node], left, right)


# Every branch is taken and the results are blended, which costs less than a walk for each.
@inner_kernel
def _one_deep(place: Place, node: int) -> Lanes:
    return _choose(place, node, place[4][2 * node], place[4][2 * node + 1])


@inner_kernel
def _two_deep(place: Place, node: int) -> Lanes:
    return _choose(place, node, _one_deep(place, 2 * node), _one_deep(place, 2 * node + 1))


@inner_kernel
def _three_deep(place: Place, node: int) -> Lanes:
    return _choose(place, node, _two_deep(place, 2 * node), _two_deep(place, 2 * node + 1))


@inner_kernel
def _cascade(
    table: Addressed, row: int, column: int, features: Array, values: Floats, bars: Floats
) -> Lanes:
    leaves, total = features.shape[1], lanes.full(0)
    for tree in range(len(features)):
        place = table, row, column, features[tree], values[tree]
        if leaves == 4:
            total += _two_deep(place, 1)
        elif leaves == 8:
            total += _three_deep(place, 1)
        elif leaves == 2:
            total += _one_deep(place, 1)
        else:
            total += _choose(place, 1, _three_deep(place, 2), _three_deep(place, 3))
        total = lanes.where(total < bars[tree], -np.inf, total)
        if not lanes.any_of(total > -np.inf):
            break
    return lanes.where(total > -np.inf, total, bars[-1] - 1)


@kernel
def _score(
    table: Addressed, windows: Indices, features: Array, values: Floats, bars: Floats
) -> Floats:
    scores, vector = np.empty(len(windows), np.float32), np.empty(lanes.COUNT, np.float32)
    first = end = 0
    for index in range(len(windows)):
        if not first <= windows[index] < end:
            row, column = divmod(windows[index], table.columns)
            # The last vector of a row overlaps the one before.
            column = max(min(column, table.columns - lanes.COUNT), 0)
            first = row * table.columns + column
            end = first + min(lanes.COUNT, table.columns)
            lanes.store(vector, 0, _cascade(table, row, column, features, values, bars))
        scores[index] = vector[windows[index] - first]
    return scores
