"""A score that is a sum of one piecewise linear function of each feature."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from attrs import frozen

from slidebox import Array, Features, Floats, Rows, Scorer, kernel, lanes
from slidebox.components import Addressed, Subset, stored_array
from slidebox.tracing import constant, loop
from slidebox_plugins.classifiers.addressing import with_whole_vectors

TRACED_FEATURES = 32
"""How many one turn of an ONNX graph's loop reads, which bounds its memory."""


@frozen(eq=False)
class Additive(Scorer):
    """`bias`, plus `weights[f, k] * min(row[f], knots[f, k])` for each feature f and knot k.

    A table of each function's values would be as exact, but neighbouring windows could not look
    theirs up in one instruction.
    """

    knots: Floats
    weights: Floats
    bias: float

    @classmethod
    def through(cls, knots: Floats, values: Array, bias: float) -> Additive:
        """The functions that have these values at rising knots, and are flat beyond them."""
        steps = np.diff(knots.astype(np.float64))
        slopes = np.divide(np.diff(values), steps, out=np.zeros_like(steps), where=steps > 0)
        weights = (-np.diff(slopes, prepend=0, append=0)).astype(np.float32)
        at_first_knot = weights.sum(axis=1, dtype=np.float64) @ knots[:, 0]  # 0 but for rounding
        return cls(knots, weights, float(bias + values[:, 0].sum() - at_first_knot))

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], width: int) -> Additive:
        knots = stored_array(arrays, "knots", (width, None))
        bias = float(stored_array(arrays, "bias", (), np.float64))
        return cls(knots, stored_array(arrays, "weights", knots.shape), bias)

    def score(self, features: Features) -> Floats:
        if features.width != len(self.knots):  # the kernel checks no bounds
            raise ValueError(f"This scorer reads {len(self.knots)} features, not {features.width}.")
        if not len(features):
            return np.empty(0, np.float32)
        if isinstance(features, Subset):
            return self.score(features.whole)[features.indices]
        if (table := features.addressed()) is None:
            return np.concatenate([self.score(Rows(batch)) for batch in features.batches()])
        table = with_whole_vectors(table)
        sums = np.empty((table.rows, max(table.columns, lanes.COUNT)), np.float32)
        _add_up(table, self.knots, self.weights, sums)
        return sums[:, : table.columns].reshape(-1) + np.float32(self.bias)

    def to_onnx(self, features: Features) -> Floats:
        if isinstance(features, Rows):
            pairs = zip(self.knots.T, self.weights.T, strict=True)
            total: Any = sum(np.minimum(features.values, knot) @ each for knot, each in pairs)
            return cast(Floats, total + self.bias)
        if (table := features.addressed()) is None:
            raise NotImplementedError
        row, column = np.divmod(np.arange(len(features)), table.columns)
        offsets, pitches, knots, weights = (
            constant(_in_turns(each))
            for each in (table.offsets, table.pitches, self.knots, self.weights)
        )

        def add_more(state: Any) -> Any:
            """The state is the count of turns, and then each window's sum."""
            turn = state[0].astype(np.int64)
            read = table.values[offsets[turn][:, None] + pitches[turn][:, None] * row + column]
            least = np.minimum(read[:, None], knots[turn][:, :, None]).reshape(-1, len(row))
            return state + np.concatenate([[1.0], weights[turn].reshape(-1) @ least])

        start = constant(np.append(0, np.full(len(row), self.bias)).astype(np.float32))
        scores: Floats = loop(lambda state: state[0] < len(offsets), add_more, start)[1:]
        return scores

    def arrays(self) -> dict[str, Array]:
        bias = np.array(self.bias, np.float64)
        return {"knots": self.knots, "weights": self.weights, "bias": bias}

    def template(self) -> Floats:
        """For each feature, how much the score rises from its first knot to its last."""
        return np.asarray((self.weights * (self.knots - self.knots[:, :1])).sum(axis=1))


def _in_turns(values: Array) -> Array:
    """Made up with zeros, which as weights add nothing."""
    spare = np.zeros((-len(values) % TRACED_FEATURES, *values.shape[1:]), values.dtype)
    return np.concatenate([values, spare]).reshape(-1, TRACED_FEATURES, *values.shape[1:])


@kernel
def _add_up(table: Addressed, knots: Floats, weights: Floats, out: Floats) -> None:
    """Four vectors of windows at a time, since each sum must wait for its last addition."""
    width = out.shape[1]
    per_row = -(-width // lanes.COUNT)
    count = table.rows * per_row
    rows, columns = np.empty(4, np.int64), np.empty(4, np.int64)
    for first in range(0, count, 4):
        for own in range(4):  # the last ones overlap those before
            rows[own], place = divmod(min(first + own, count - 1), per_row)
            columns[own] = min(place * lanes.COUNT, width - lanes.COUNT)
        sum_a = sum_b = sum_c = sum_d = lanes.full(0)
        for feature in range(len(knots)):
            at, pitch = table.offsets[feature], table.pitches[feature]
            a = lanes.load(table.values, at + rows[0] * pitch + columns[0])
            b = lanes.load(table.values, at + rows[1] * pitch + columns[1])
            c = lanes.load(table.values, at + rows[2] * pitch + columns[2])
            d = lanes.load(table.values, at + rows[3] * pitch + columns[3])
            for index in range(knots.shape[1]):
                knot, weight = knots[feature, index], weights[feature, index]
                sum_a += lanes.where(a < knot, a, knot) * weight
                sum_b += lanes.where(b < knot, b, knot) * weight
                sum_c += lanes.where(c < knot, c, knot) * weight
                sum_d += lanes.where(d < knot, d, knot) * weight
        for own, total in enumerate((sum_a, sum_b, sum_c, sum_d)):
            lanes.store(out, rows[own] * width + columns[own], total)
