"""Scores as probabilities."""

import numpy as np
from attrs import frozen

from slidebox.core.component import parameter
from slidebox.support.arrays import Array, Mask


@frozen
class PlattScaling:
    """Platt's sigmoid: the chance that a detection with some score is a true object."""

    slope: float = parameter(above=0)
    offset: float = parameter()

    @classmethod
    def fit(cls, scores: Array, true: Mask, prior: float = 0) -> "PlattScaling":
        """From scores, and which of them are of true objects.

        A `prior` counts as so many more detections whose scores are their log-odds already.
        """
        from sklearn.linear_model import LogisticRegression

        # Platt's soft targets keep the slope finite when the two classes do not overlap.
        hits, others = true.sum(), (~true).sum()
        targets = np.where(true, (hits + 1) / (hits + 2), 1 / (others + 2))
        weights, known = np.ones(len(scores)), np.array([-3.0, -1, 1, 3])
        if prior:  # which does the same, and does not call a few false alarms half true
            scores, targets = np.append(scores, known), np.append(true, 1 / (1 + np.exp(-known)))
            weights = np.append(weights, np.full(len(known), prior / len(known)))
        # Heavy samples make the penalty negligible. Its own parameter differs between versions.
        model = LogisticRegression().fit(
            np.tile(scores, 2)[:, None],
            np.repeat([True, False], len(scores)),
            sample_weight=1e4 * np.concatenate([weights * targets, weights * (1 - targets)]),
        )
        # A flat or falling sigmoid would lose the order of the scores.
        return cls(max(float(model.coef_[0, 0]), 0.01), float(model.intercept_[0]))

    def probability(self, scores: Array | float) -> Array:
        """The chance that detections with these scores are true."""
        logits = self.slope * np.asarray(scores, np.float64) + self.offset
        return np.exp(-np.logaddexp(0, -logits))

    def score(self, probability: float) -> float:
        """The inverse. Probabilities outside 0 to 1 stand for the ends."""
        if not 0 < probability < 1:
            return np.inf if probability >= 1 else -np.inf
        return float(np.log(probability / (1 - probability)) - self.offset) / self.slope
