"""Kernel ridge regression that does not have to keep its training rows.

The kernel is Gaussian on the first principal components, and linear on what they leave, where a
Gaussian is nearly linear anyway. So a model keeps only the components of each row.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Array, Floats
from slidebox.components import stored_array

GAMMA, LINEAR_WEIGHT = 0.25, 0.35
"""For rows whose variances sum to 1."""


@frozen(eq=False)
class KernelRidge:
    """`first` gives a row's principal components, and then the linear part of the outputs."""

    first: AffineMap
    centres: Floats
    weights: Floats

    @classmethod
    def fit(
        cls, rows: Floats, targets: Array, components: int, ridge: float, rng: np.random.Generator
    ) -> KernelRidge:
        """From rows that are centred, and whose variances sum to 1."""
        from scipy.linalg import cho_factor, cho_solve

        axes = _principal_axes(rows, components, rng)
        centres = rows @ axes
        kernel = rows @ rows.T
        kernel -= centres @ centres.T
        kernel *= np.float32(LINEAR_WEIGHT)
        kernel += _gaussian(centres, centres, (centres**2).sum(axis=1))
        kernel.flat[:: len(rows) + 1] += ridge
        factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
        weights = np.ascontiguousarray(cho_solve(factor, targets.astype(np.float32)))
        linear = np.float32(LINEAR_WEIGHT) * (rows.T @ weights - axes @ (centres.T @ weights))
        matrix = np.hstack([axes, linear])
        return cls(AffineMap(matrix, np.zeros(matrix.shape[1], np.float32)), centres, weights)

    def predict(self, rows: Floats) -> Floats:
        """The outputs. They fall towards 0 for rows unlike all that were learned."""
        components, linear = np.hsplit(self.first.apply(rows), [self.centres.shape[1]])
        return linear + _gaussian(components, self.centres, self._squares) @ self.weights

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray((self.centres**2).sum(axis=1))

    def arrays(self) -> dict[str, Array]:
        """What a model file keeps."""
        return self.first.arrays() | {"centres": self.centres, "weights": self.weights}

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], width: int, outputs: int) -> KernelRidge:
        """From `arrays`, checked."""
        first = AffineMap.restore(arrays, width)
        centres = stored_array(arrays, "centres", (None, first.width - outputs))
        return cls(first, centres, stored_array(arrays, "weights", (len(centres), outputs)))


def _gaussian(points: Floats, centres: Floats, squares: Floats) -> Floats:
    values = (points * np.float32(2 * GAMMA)) @ centres.T
    values -= np.float32(GAMMA) * squares
    values -= np.float32(GAMMA) * (points**2).sum(axis=1, keepdims=True)
    return np.exp(values, out=values)


def _principal_axes(rows: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A basis of about their span, by two steps of subspace iteration."""
    some = rows[:: len(rows) // 2000 + 1]
    axes = some.T @ rng.standard_normal((len(some), min(count, *some.shape)), np.float32)
    return np.asarray(np.linalg.qr(some.T @ (some @ axes))[0], np.float32)
