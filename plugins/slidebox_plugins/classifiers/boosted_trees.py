"""Real AdaBoost over small trees (Friedman, Hastie and Tibshirani, 2000)."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from slidebox import Array, Classifier, Floats, TrainingSet, inner_kernel, kernel, parameter
from slidebox.components import Mask, for_kernel
from slidebox_plugins.classifiers.forest import MAX_DEPTH, Forest

BINS = 256
FIRST_TREES = 32
TRIMMED = 0.02
"""A split is chosen without the rows that weigh less than this share of their class's mean."""


@frozen(kw_only=True)
class BoostedTrees(Classifier):
    """Boosted decision trees with a soft cascade, which gives most windows up after a few trees.

    Each round of mining has a quarter of the trees of the next.
    """

    name = "boosted-trees"

    trees: int = parameter(1024, "Trees in the last round.", at_least=1, at_most=20_000)
    depth: int = parameter(2, "Splits on the way to a leaf.", at_least=1, at_most=MAX_DEPTH)
    shrinkage: float = parameter(
        0.3, "The share of each tree's step that is taken.", above=0, at_most=1
    )
    feature_share: float = parameter(
        1 / 16, "The share of the features that a split chooses from.", above=0, at_most=1
    )
    reject: float = parameter(
        -1.5, "A window is given up when its sum falls under this.", at_least=-1000, below=0
    )
    ramp: int = parameter(
        1, "That bar starts higher, which is faster, and sinks over so many trees.", at_least=1
    )

    def fit(self, examples: TrainingSet) -> Forest:
        rows, positive, rng = examples.rows, examples.positive, np.random.default_rng(examples.seed)
        width, leaves = rows.shape[1], 2**self.depth
        low = rows.min(axis=0)
        unit = np.maximum((rows.max(axis=0) - low) / np.float32(BINS), np.float32(1e-12))
        binned = _quantise(for_kernel(rows, np.float32), low, unit)

        count = max(self.trees >> 2 * examples.rounds_left, min(self.trees, FIRST_TREES))
        tried = max(round(width * self.feature_share), min(width, 16))
        features = np.zeros((count, leaves), np.uint32)
        values = np.zeros((count, 2 * leaves), np.float32)
        weights = 0.5 / np.where(positive, positive.sum(), (~positive).sum())
        for tree in range(count):
            candidates = (
                rng.integers(width, size=(leaves, tried))
                if tried < width
                else np.tile(np.arange(width), (leaves, 1))
            )
            _grow(
                binned, positive, weights, candidates, self.shrinkage, features[tree], values[tree]
            )
        values[:, :leaves] = low[features] + unit[features] * values[:, :leaves]
        return Forest(features, values, self.reject, width, self.ramp)

    def restore(self, arrays: Mapping[str, Array], width: int) -> Forest:
        return Forest.restore(arrays, width, self.reject, self.ramp)


@kernel
def _quantise(rows: Floats, low: Floats, unit: Floats) -> Array:
    """(features, rows), since a split reads one feature of many rows."""
    binned = np.empty((rows.shape[1], len(rows)), np.uint8)
    for first in range(0, len(rows), 64):  # a cache line of the result at a time
        for feature in range(rows.shape[1]):
            for row in range(first, min(first + 64, len(rows))):
                level = int((rows[row, feature] - low[feature]) / unit[feature])
                binned[feature, row] = min(level, BINS - 1)
    return binned


@inner_kernel
def _best_cut(histogram: Floats) -> tuple[float, int]:
    """The least exponential loss and the bin to cut before, from each class's weights by bin."""
    negative, positive, losses = histogram[0], histogram[1], histogram[2]
    for level in range(1, BINS):
        negative[level] += negative[level - 1]
        positive[level] += positive[level - 1]
    negatives, positives = negative[BINS - 1], positive[BINS - 1]
    for level in range(BINS):
        above = (negatives - negative[level]) * (positives - positive[level])
        losses[level] = np.sqrt(negative[level] * positive[level]) + np.sqrt(above)
    first = last = 0
    least = losses[0]
    for level in range(1, BINS - 1):
        if losses[level] < least:
            least, first, last = losses[level], level, level
        elif losses[level] == least and last == level - 1:
            last = level
    return least, (first + last) // 2 + 1  # the middle of a gap between the rows


@kernel
def _best_split(
    binned: Array, members: Array, positive: Mask, weights: Array, candidates: Array
) -> tuple[int, int]:
    histogram = np.empty((3, BINS), np.float32)
    flat, shares = histogram.reshape(-1), np.empty(len(members), np.float32)
    sides = np.empty(len(members), np.uint32)
    for i, row in enumerate(members):
        shares[i], sides[i] = weights[row], BINS * positive[row]
    least, best_feature, best_cut = np.inf, 0, 0
    for feature in candidates:
        histogram.fill(0)
        levels = binned[feature]
        for i in range(len(members)):
            flat[np.uint64(sides[i] + levels[members[i]])] += shares[i]
        loss, cut = _best_cut(histogram)
        if loss < least:
            least, best_feature, best_cut = loss, feature, cut
    return best_feature, best_cut


@kernel
def _grow(
    binned: Array,
    positive: Mask,
    weights: Array,
    candidates: Array,
    shrinkage: float,
    features: Array,
    values: Floats,
) -> None:
    """Fit one tree, with its thresholds as bins, and reweight the rows by it."""
    count, leaves = len(weights), len(features)
    nodes, members = np.ones(count, np.uint8), np.empty(count, np.uint32)
    class_sizes = np.array([count - positive.sum(), positive.sum()])
    for node in range(1, leaves):
        found = 0
        for row in range(count):
            members[found] = row
            heavy = 2 * weights[row] * class_sizes[int(positive[row])] > TRIMMED
            found += (nodes[row] == node) & heavy
        feature, cut = _best_split(binned, members[:found], positive, weights, candidates[node])
        features[node], values[node] = feature, cut
        for row in range(count):
            child = 2 * node + (binned[feature, row] >= cut)
            nodes[row] = child if nodes[row] == node else nodes[row]

    # Half a row of each class in every leaf keeps a pure leaf's output finite.
    sums, factors = np.full((2 * leaves, 2), 0.5 / count), np.empty((2 * leaves, 2))
    for row in range(count):
        sums[nodes[row], int(positive[row])] += weights[row]
    for leaf in range(leaves, 2 * leaves):
        values[leaf] = shrinkage * 0.5 * np.log(sums[leaf, 1] / sums[leaf, 0])
        factors[leaf, 0], factors[leaf, 1] = np.exp(values[leaf]), np.exp(-values[leaf])
    total = 0.0
    for row in range(count):
        weights[row] *= factors[nodes[row], int(positive[row])]
        total += weights[row]
    for row in range(count):
        weights[row] = max(weights[row] / total, 1e-200)
