"""A perceptron with one hidden layer."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Classifier,
    Features,
    Floats,
    Scorer,
    TrainingSet,
    kernel,
    lanes,
    parameter,
)
from slidebox.components import Mask, for_kernel, stored_array
from slidebox.kernels import SPAN, round_up, scratch, weighted_sums

BATCH = 256
CHUNK = 16 * BATCH
"""Rows for one call of the solver, all with fresh dropout."""
LEAST_CHUNKS = 36
"""With fewer, much of the random start stays in the weights, and gives false alarms."""
ENOUGH_ROWS, MOST_DECAY = 30_000, 10
"""With fewer rows the decay grows in proportion, up to so many times."""
FEW_ROWS = 64
"""For so few, as in a stage, BLAS spends most of its time on rearranging the weights."""
BAND = 96
"""The weights of so many features stay in the nearest cache while all the rows read them."""


@frozen(kw_only=True)
class Perceptron(Classifier):
    """One hidden layer of rectified units. Scores are log-odds on the training rows.

    It gains from many varied examples, where a linear SVM cannot. A scan with it costs as much as
    a filter for each unit, so it suits `rescoring`.
    """

    name = "perceptron"

    units: int = parameter(64, "Hidden units.", at_least=1, at_most=1024)
    epochs: int = parameter(12, "Passes over the rows in the last round.", at_least=1, at_most=1000)
    dropout: float = parameter(
        0.3, "The share of the features that each step leaves out.", at_least=0, at_most=0.9
    )
    decay: float = parameter(
        0.002,
        "The penalty on squared weights; up to ten times as much under 30,000 rows.",
        at_least=0,
        at_most=1,
    )

    def fit(self, examples: TrainingSet) -> Layers:
        from sklearn.neural_network import MLPClassifier

        rows, rng = examples.rows, np.random.default_rng(examples.seed)
        mean = rows.mean(axis=0)
        spread = np.sqrt(rows[:: len(rows) // 1000 + 1].var(axis=0).mean()) or np.float32(1)
        size, count = min(CHUNK, len(rows)), len(rows)
        batch = min(BATCH, count // 8 + 1)
        decay = self.decay * min(max(ENOUGH_ROWS / count, 1), MOST_DECAY)
        solver = MLPClassifier(
            (self.units,),
            solver="sgd",
            alpha=decay * batch,  # which it divides by the batch's size
            batch_size=batch,
            learning_rate_init=0.01,
            nesterovs_momentum=False,
            shuffle=False,
            random_state=examples.seed,
        )
        haste = 3 if examples.rounds_left else 1  # a model that only mines can be rough
        chunks = max(-(-self.epochs // haste) * count // size, LEAST_CHUNKS // haste)
        order = np.concatenate([rng.permutation(count) for _ in range(chunks * size // count + 1)])
        # Slices of one stock of masks, since drawing them anew would take longer than the fit.
        masks = rng.integers(250, size=(2 * size, len(mean)), dtype=np.uint8) >= 250 * self.dropout
        sums: list[Array] = [np.zeros((), np.float32)] * 4
        for index, chosen in enumerate(order[: chunks * size].reshape(chunks, size)):
            chunk = rows[chosen]
            chunk -= mean
            chunk *= masks[rng.integers(size) :][:size]
            chunk /= spread * (1 - self.dropout)
            _learn(solver, chunk, examples.positive[chosen])
            if index >= chunks // 2:  # the mean of the later states is steadier than the last
                state = *solver.coefs_, *solver.intercepts_
                sums = [total + values for total, values in zip(sums, state, strict=True)]
        means: list[Array] = [total / (chunks - chunks // 2) for total in sums]
        weights, votes, offsets, bias = means
        weights /= spread
        return Layers(weights, offsets - mean @ weights, votes[:, 0].copy(), float(bias[0]))

    def restore(self, arrays: Mapping[str, Array], width: int) -> Layers:
        return Layers(
            stored_array(arrays, "weights", (width, self.units)),
            stored_array(arrays, "offsets", (self.units,)),
            stored_array(arrays, "votes", (self.units,)),
            float(stored_array(arrays, "bias", (), np.float64)),
        )


def _learn(solver: Any, rows: Floats, positive: Mask) -> None:
    """One pass. The solver would turn Ctrl-C into a warning, and go on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Training interrupted", UserWarning)
        try:
            solver.partial_fit(rows, positive, classes=[False, True])
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise


@frozen(eq=False)
class Layers(Scorer):
    weights: Floats
    offsets: Floats
    votes: Floats
    bias: float

    @property
    def floor(self) -> float:
        return -5.0

    def score(self, features: Features) -> Floats:
        units = (np.maximum(self._sums(batch) + self.offsets, 0) for batch in features.batches())
        return np.concatenate([each @ self.votes + np.float32(self.bias) for each in units])

    def _sums(self, rows: Floats) -> Floats:
        if len(rows) > FEW_ROWS or rows.shape[1] != len(self.weights):
            return rows @ self.weights
        return _few_rows_times(for_kernel(rows, np.float32), self._padded)[:, : len(self.votes)]

    @cached_property
    def _padded(self) -> Floats:
        width, units = self.weights.shape
        padded = scratch(width * max(round_up(units, lanes.COUNT), SPAN)).reshape(width, -1)
        padded[:, :units] = self.weights
        return padded

    def to_onnx(self, features: Features) -> Floats:
        sums = np.column_stack([features.dot(unit) for unit in self.weights.T])
        scores: Floats = np.maximum(sums + self.offsets, 0) @ self.votes + self.bias
        return scores

    def arrays(self) -> dict[str, Array]:
        bias = np.array(self.bias, np.float64)
        return {"weights": self.weights, "offsets": self.offsets, "votes": self.votes, "bias": bias}

    def fold(self, matrix: Floats, offset: Floats) -> Layers:
        offsets = self.offsets + offset @ self.weights
        return Layers(matrix @ self.weights, offsets, self.votes, self.bias)

    def template(self) -> Floats:
        return self.weights @ self.votes


@kernel
def _few_rows_times(rows: Floats, weights: Floats) -> Floats:
    """`rows @ weights`, four rows at a time. It passes over zeros, as most features of LBP are."""
    (width, units), last = weights.shape, len(rows) - 1
    sums, parts = np.zeros((len(rows), units), np.float32), np.empty((4, units), np.float32)
    offsets, values = np.empty(BAND, np.int64), np.empty((BAND, 4), np.float32)
    row_bits, value_bits = rows.view(np.int32), values.view(np.int32)
    for first in range(0, width, BAND):
        for top in range(0, len(rows), 4):
            count = 0
            for feature in range(first, min(first + BAND, width)):
                any_bits = np.int32(0)
                for row in range(4):  # as integers, which are quicker to test
                    bits = row_bits[np.uint64(min(top + row, last)), np.uint64(feature)]
                    value_bits[np.uint64(count), row] = bits
                    any_bits |= bits
                offsets[np.uint64(count)] = feature * units
                count += any_bits != 0
            if last - top >= 2:
                weighted_sums(weights, offsets[:count], values, 4, parts)
            else:
                weighted_sums(weights, offsets[:count], values, 2, parts)
            for row in range(min(4, len(rows) - top)):
                total, part = sums[top + row], parts[row]
                for unit in range(units):
                    total[unit] += part[unit]
    return sums
