"""Linear discriminant analysis: whitened HOG, when the descriptor is HOG."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Classifier, Floats, LinearScorer, TrainingSet, parameter
from slidebox_plugins.classifiers.linear_svm import LinearSvm


@frozen(kw_only=True)
class Lda(Classifier):
    """The mean object less the mean background, whitened by the background's covariance.

    On HOG it is the whitened HOG of Hariharan, Malik and Ramanan (2012), but the covariance comes
    from the training windows, mined ones too, and is not made stationary. It scans as one filter.
    """

    name = "lda"

    shrinkage: float | Literal["auto"] = parameter(
        "auto",
        "Added to each feature's variance, as a share of their mean variance. auto is the number "
        "of features over that of negatives.",
        at_least=1e-4,
        at_most=1e6,
    )

    def fit(self, examples: TrainingSet) -> LinearScorer:
        rows, background = examples.rows, examples.rows[~examples.positive]
        mean = background.mean(axis=0, dtype=np.float64)
        background -= mean
        difference = rows[examples.positive].mean(axis=0, dtype=np.float64) - mean
        shrinkage = len(mean) / len(background) if self.shrinkage == "auto" else self.shrinkage
        direction = _whitened(difference, background, shrinkage)[:, None]
        # LDA gives a direction only. Mining needs a boundary and a margin along it.
        scale = LinearSvm().fit(examples.reduced(rows @ direction))
        return scale.fold(direction, np.zeros(1, np.float32))

    def restore(self, arrays: Mapping[str, Array], width: int) -> LinearScorer:
        return LinearScorer.restore(arrays, width)


def _whitened(difference: Array, centred: Floats, shrinkage: float) -> Floats:
    """By conjugate gradients, since the covariance of a long row would fill the memory."""
    from scipy.sparse.linalg import LinearOperator, cg

    width = len(difference)
    squares = float(np.einsum("ij,ij->i", centred, centred).sum(dtype=np.float64)) / width or 1.0

    def times_covariance(vector: Array) -> Array:
        return np.asarray(
            centred @ vector.astype(np.float32) @ centred / squares + shrinkage * vector
        )

    covariance = LinearOperator((width, width), times_covariance, dtype=np.float64)
    return np.asarray(cg(covariance, difference, rtol=1e-4, maxiter=1000)[0], np.float32)
