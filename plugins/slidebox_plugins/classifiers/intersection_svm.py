"""A support vector machine with the histogram intersection kernel."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Classifier, Floats, TrainingSet, kernel, lanes, parameter
from slidebox_plugins.classifiers.additive import Additive
from slidebox_plugins.classifiers.kernel_machine import SupportVectors, solve
from slidebox_plugins.classifiers.linear_svm import LinearSvm

BLOCK = 4 * lanes.COUNT


@frozen(kw_only=True)
class IntersectionSvm(Classifier):
    """An SVM with the intersection kernel, the sum over the features of min(x, y).

    Its score is a sum of one function of each feature, so a scan costs the same with any number
    of support vectors (Maji, Berg and Malik, 2008). Features may be negative.
    """

    name = "intersection-svm"

    C: float | Literal["auto"] = parameter(
        "auto", "The cost of errors; auto scales it to the features' spread.", above=0, at_most=1e6
    )
    knots: int = parameter(
        8,
        "The points at which each feature's function is exact. A scan's time grows with them.",
        at_least=2,
        at_most=256,
    )

    def fit(self, examples: TrainingSet) -> Additive:
        some = examples.rows[:: max(1, len(examples.rows) // 1000)]
        mean = some.mean(axis=0)
        cost = 2 / (float(np.abs(some - mean).sum(axis=1).mean()) or 1.0)
        machine = solve(
            examples,
            LinearSvm().fit(examples),
            cost if self.C == "auto" else self.C,
            lambda vectors: Intersections(vectors, mean).at,
        )
        return _tabulated(machine, self.knots)

    def restore(self, arrays: Mapping[str, Array], width: int) -> Additive:
        return Additive.restore(arrays, width)


class Intersections:
    """The kernel for many rows and vectors, less the sum of `origin`.

    An SVM's coefficients add up to 0, so no constant matters, and small sums lose less precision.
    """

    def __init__(self, vectors: Floats, origin: Floats) -> None:
        self._count, self._origin = len(vectors), origin
        padded = np.pad(vectors - origin, [(0, -len(vectors) % BLOCK), (0, 0)])
        self._blocks = padded.reshape(-1, BLOCK, len(origin)).transpose(0, 2, 1).copy()

    def at(self, rows: Floats) -> Floats:
        sums = np.empty((len(rows), len(self._blocks) * BLOCK), np.float32)
        _intersect(rows - self._origin, self._blocks, sums)
        return sums[:, : self._count]


@kernel
def _intersect(rows: Floats, blocks: Floats, out: Floats) -> None:
    """`blocks` is (blocks, features, BLOCK), so that one stays in the cache for all the rows."""
    width, step = rows.shape[1], lanes.COUNT
    for block in range(len(blocks)):
        for row in range(len(rows)):
            sum_a = sum_b = sum_c = sum_d = lanes.full(0)
            for feature in range(width):
                value, at = rows[row, feature], (block * width + feature) * BLOCK
                a, b = lanes.load(blocks, at), lanes.load(blocks, at + step)
                c, d = lanes.load(blocks, at + 2 * step), lanes.load(blocks, at + 3 * step)
                sum_a += lanes.where(a < value, a, value)
                sum_b += lanes.where(b < value, b, value)
                sum_c += lanes.where(c < value, c, value)
                sum_d += lanes.where(d < value, d, value)
            for own, total in enumerate((sum_a, sum_b, sum_c, sum_d)):
                lanes.store(out, row * out.shape[1] + block * BLOCK + own * step, total)


def _tabulated(machine: SupportVectors, count: int) -> Additive:
    """Each feature's function, exact at `count` points over the support vectors' range."""
    vectors, coefficients = machine.vectors, machine.coefficients
    low, high = vectors.min(axis=0), vectors.max(axis=0)
    # The function bends at each vector, so knots go where those are dense, yet leave no wide gap.
    dense = np.quantile(vectors, np.linspace(0, 1, count), axis=0)
    knots = ((dense + np.linspace(low, high, count)) / 2).astype(np.float32)
    values = [coefficients @ (np.minimum(vectors, each) - low) for each in knots]
    return Additive.through(knots.T.copy(), np.column_stack(values), machine.intercept)
