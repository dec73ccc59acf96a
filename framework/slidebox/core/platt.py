"""Scores as probabilities."""

import numpy as np
from attrs import frozen

from slidebox.core.component import parameter
from slidebox.support.arrays import Array, Mask

PENALTY = np.array([1e-4, 1e-12])
"""On the squares of the slope and the offset."""


@frozen
class PlattScaling:
    """Platt's sigmoid: the chance that a detection with some score is a true object."""

    slope: float = parameter(above=0)
    offset: float = parameter()

    @classmethod
    def fit(cls, scores: Array, true: Mask, prior: float = 0) -> PlattScaling:
        """From scores, and which of them are of true objects.

        A `prior` counts as so many more detections whose scores are their log-odds already.
        """
        # Platt's soft targets keep the slope finite when the two classes do not overlap.
        hits, others = true.sum(), (~true).sum()
        targets = np.where(true, (hits + 1) / (hits + 2), 1 / (others + 2))
        weights, known = np.ones(len(scores)), np.array([-3.0, -1, 1, 3])
        if prior:  # which does the same, and does not call a few false alarms half true
            scores, targets = np.append(scores, known), np.append(true, 1 / (1 + np.exp(-known)))
            weights = np.append(weights, np.full(len(known), prior / len(known)))
        # Heavy samples make the penalty negligible. Its own parameter differs between versions.
        slope, offset = _logistic_regression(scores, targets, weights)
        # A flat or falling sigmoid would lose the order of the scores.
        return cls(max(float(slope), 0.01), float(offset))

    def probability(self, scores: Array | float) -> Array:
        """The chance that detections with these scores are true."""
        logits = self.slope * np.asarray(scores, np.float64) + self.offset
        return np.exp(-np.logaddexp(0, -logits))

    def score(self, probability: float) -> float:
        """The inverse. Probabilities outside 0 to 1 stand for the ends."""
        if not 0 < probability < 1:
            return np.inf if probability >= 1 else -np.inf
        return float(np.log(probability / (1 - probability)) - self.offset) / self.slope


def _logistic_regression(scores: Array, targets: Array, weights: Array) -> Array:
    """By Newton's method. Importing scikit-learn's would take a tenth of a short training."""
    inputs = np.column_stack([scores, np.ones(len(scores))])

    def loss(line: Array) -> float:
        logits = inputs @ line
        return float(weights @ (np.logaddexp(0, logits) - targets * logits) + PENALTY @ line**2 / 2)

    line = np.zeros(2)
    for _ in range(100):
        chances = np.exp(-np.logaddexp(0, -inputs @ line))
        gradient = (weights * (chances - targets)) @ inputs + PENALTY * line
        hessian = inputs.T * (weights * chances * (1 - chances)) @ inputs + np.diag(PENALTY)
        step, before = np.linalg.solve(hessian, gradient), loss(line)
        tries = (line - step / 2**halvings for halvings in range(30))
        if (better := next((each for each in tries if loss(each) < before), None)) is None:
            break
        line = better
    return line
