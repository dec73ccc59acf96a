"""Partial least squares."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Array, Pipeline, Reducer, TrainingSet, parameter
from slidebox.components import ordered_map
from slidebox_plugins.reducers.standardise import (
    mean_and_deviation,
    require_enough_features,
    standardised_map,
)


@frozen(kw_only=True)
class Pls(Reducer):
    """The directions that covary most with the class, of standardised features.

    With "auto", variable l is kept while PRESS(l), the cross-validated squared error, is under
    RESS(l - 1), the error on the training set with one variable fewer (Abdi's rule).
    """

    name = "pls"

    components: int | Literal["auto"] = parameter("auto", "How many latent variables.", at_least=1)
    max_components: int = parameter(20, "auto: the most to try.", at_least=1, at_most=1000)
    folds: int = parameter(3, "auto: parts for cross-validation.", at_least=2, at_most=20)

    def check(self, pipeline: Pipeline) -> None:
        require_enough_features(1 if self.components == "auto" else self.components, pipeline)

    def fit(self, examples: TrainingSet) -> AffineMap:
        count = self.max_components if self.components == "auto" else self.components
        model = _nipals(examples, count)
        if self.components == "auto":
            count = self._useful(model, examples)
        matrix, offset = model.latent.matrix[:, :count], model.latent.offset[:count]
        return AffineMap(np.ascontiguousarray(matrix), offset)

    def restore(self, arrays: Mapping[str, Array], width: int) -> AffineMap:
        return AffineMap.restore(arrays, width)

    def _useful(self, model: "_Regression", examples: TrainingSet) -> int:
        def held_out_errors(fold: tuple[Array, Array]) -> Array:
            partial = _nipals(examples.subset(fold[0]), model.latent.width)
            errors = partial.squared_errors(examples.subset(fold[1]))
            return np.pad(errors, (0, model.latent.width + 1 - len(errors)), "edge")

        press = np.sum(
            list(ordered_map(held_out_errors, examples.folds(self.folds), examples.jobs)), axis=0
        )
        helps = press[1:] < model.squared_errors(examples)[:-1]
        return max(1, int(np.argmin(np.append(helps, False))))


class _Regression(NamedTuple):
    latent: AffineMap
    slopes: Array
    intercept: float

    def squared_errors(self, examples: TrainingSet) -> Array:
        """With no variable, with one, and so on."""
        parts = self.latent.apply(examples.rows) * self.slopes
        predictions = np.column_stack([np.full(len(parts), self.intercept), parts]).cumsum(axis=1)
        return np.asarray(np.square(examples.positive[:, None] - predictions).sum(axis=0))


def _nipals(examples: TrainingSet, count: int) -> _Regression:
    """NIPALS for one response, deflating the response alone (Dayal and MacGregor, 1997).

    The rows are only multiplied by vectors. scikit-learn's PLSRegression gives the same, but
    rewrites a double-precision copy of them for each variable.
    """
    rows, (mean, deviation) = examples.rows, mean_and_deviation(examples.rows)

    def forward(direction: Array) -> Array:
        scores = (rows @ (direction / deviation).astype(np.float32)).astype(np.float64)
        return np.asarray(scores - scores.mean())

    def backward(centred: Array) -> Array:
        return np.asarray((centred.astype(np.float32) @ rows - centred.sum() * mean) / deviation)

    intercept = float(examples.positive.mean())
    covariance = backward(examples.positive - intercept)
    negligible = 1e-5 * np.linalg.norm(covariance)
    rotations, loadings = np.zeros((2, count, rows.shape[1]))
    slopes, found = np.zeros(count), 0
    while found < min(count, *rows.shape) and np.linalg.norm(covariance) > negligible:
        weight = covariance / np.linalg.norm(covariance)
        rotations[found] = weight - (loadings @ weight) @ rotations
        scores = forward(rotations[found])
        if (energy := scores @ scores) < 1e-9:
            break
        loadings[found] = backward(scores) / energy
        slopes[found] = scores @ examples.positive / energy
        covariance -= loadings[found] * slopes[found] * energy
        found += 1
    found = max(found, 1)
    return _Regression(
        standardised_map(rotations[:found].T, mean, deviation), slopes[:found], intercept
    )
