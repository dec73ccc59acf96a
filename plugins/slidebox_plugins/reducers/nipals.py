"""Partial least squares regression of the class on standardised features."""

from typing import Literal, NamedTuple

import numpy as np

from slidebox import AffineMap, Array, TrainingSet
from slidebox_plugins.reducers.standardise import mean_and_deviation, standardised_map

type Directions = Literal["weights", "rotations"]


class PlsRegression(NamedTuple):
    """Both sets of directions span one space, and so do the first few of each."""

    weights: AffineMap
    """Onto orthonormal directions."""
    rotations: AffineMap
    """Onto the uncorrelated latent variables."""
    slopes: Array
    intercept: float

    @property
    def width(self) -> int:
        return len(self.slopes)

    def first(self, count: int, directions: Directions) -> AffineMap:
        whole = self.weights if directions == "weights" else self.rotations
        return AffineMap(np.ascontiguousarray(whole.matrix[:, :count]), whole.offset[:count])

    def squared_errors(self, examples: TrainingSet) -> Array:
        """With no variable, with one, and so on."""
        parts = self.rotations.apply(examples.rows) * self.slopes
        predictions = np.column_stack([np.full(len(parts), self.intercept), parts]).cumsum(axis=1)
        return np.asarray(np.square(examples.positive[:, None] - predictions).sum(axis=0))


def nipals(examples: TrainingSet, count: int) -> PlsRegression:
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
    weights, rotations, loadings = np.zeros((3, count, rows.shape[1]))
    slopes, found = np.zeros(count), 0
    while found < min(count, *rows.shape) and np.linalg.norm(covariance) > negligible:
        weights[found] = covariance / np.linalg.norm(covariance)
        rotations[found] = weights[found] - (loadings @ weights[found]) @ rotations
        scores = forward(rotations[found])
        if (energy := scores @ scores) < 1e-9:
            break
        loadings[found] = backward(scores) / energy
        slopes[found] = scores @ examples.positive / energy
        covariance -= loadings[found] * slopes[found] * energy
        found += 1
    found = max(found, 1)
    onto_weights, onto_rotations = (
        standardised_map(each[:found].T, mean, deviation) for each in (weights, rotations)
    )
    return PlsRegression(onto_weights, onto_rotations, slopes[:found], intercept)
