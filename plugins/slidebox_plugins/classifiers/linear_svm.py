"""A linear support vector machine."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Classifier, Floats, LinearScorer, TrainingSet, parameter

FIRST_WORKING_SET = 2000
NEAR_MARGIN = 1.2


@frozen(kw_only=True)
class LinearSvm(Classifier):
    """A linear SVM with the squared hinge loss and a free bias. It scans as one filter."""

    name = "linear-svm"

    C: float | Literal["auto"] = parameter(
        "auto", "The cost of errors; auto scales it to the features' spread.", above=0, at_most=1e6
    )
    positive_weight: float = parameter(
        1.0, "How much more an error on a positive costs.", at_least=0.001, at_most=1000
    )

    def fit(self, examples: TrainingSet) -> LinearScorer:
        rows, positive = examples.rows, examples.positive
        cost = 0.3 / total_variance(rows) if self.C == "auto" else self.C
        costs = cost * np.where(positive, self.positive_weight, 1.0)
        return _solve(rows, np.where(positive, 1.0, -1.0), costs)

    def restore(self, arrays: Mapping[str, Array], width: int) -> LinearScorer:
        return LinearScorer.restore(arrays, width)


def total_variance(rows: Floats) -> float:
    """The mean squared distance of a row from the mean row."""
    some = rows[:: max(1, len(rows) // 1000)]
    return float(some.var(axis=0, dtype=np.float64).sum()) or 1.0


def _solve(rows: Floats, signs: Array, costs: Array) -> LinearScorer:
    """Rows beyond the margin have no say, so solve on those near it until no other one is."""
    working = np.zeros(len(rows), np.bool_)
    for side in (signs > 0, signs < 0):
        members = np.flatnonzero(side)
        working[members[:: max(1, 2 * len(members) // FIRST_WORKING_SET)]] = True
    scorer = LinearScorer(np.zeros(rows.shape[1], np.float32), 0.0)
    for attempt in range(100):
        scorer = _minimise(rows[working], signs[working], costs[working], scorer)
        margins = signs * (rows @ scorer.weights + scorer.bias)
        if margins[~working].min(initial=1) > 0.999:
            break
        # Growing only, after the first attempts, rules out going in circles.
        working = (margins < NEAR_MARGIN) | (working & (attempt >= 3))
    return scorer


def _minimise(rows: Floats, signs: Array, costs: Array, start: LinearScorer) -> LinearScorer:
    """Overwrites `rows`. LinearSVC would copy them to six times the size, and take longer."""
    from scipy.optimize import minimize

    # Centring and scaling change nothing about the optimum, but make it far quicker to reach.
    mean = rows.mean(axis=0)
    rows -= mean
    spread = np.sqrt(total_variance(rows))
    bias_unit = 0.1

    def objective(point: Array) -> tuple[float, Array]:
        weights, bias = point[:-1] / spread, point[-1] * bias_unit
        shortfall = (1 - signs * (rows @ weights.astype(np.float32) + bias)).clip(min=0)
        pull = -2 * costs * signs * shortfall
        value = weights @ weights / 2 + costs @ shortfall**2
        slope = np.append(
            (weights + pull.astype(np.float32) @ rows) / spread, pull.sum() * bias_unit
        )
        return value / costs.mean(), slope / costs.mean()

    point = np.append(start.weights * spread, (start.bias + mean @ start.weights) / bias_unit)
    point = minimize(
        objective, point, jac=True, method="L-BFGS-B", options={"ftol": 1e-7, "maxiter": 1000}
    ).x
    weights = (point[:-1] / spread).astype(np.float32)
    return LinearScorer(weights, float(point[-1] * bias_unit - mean.astype(np.float64) @ weights))
