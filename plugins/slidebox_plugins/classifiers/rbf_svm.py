"""A support vector machine with a Gaussian kernel."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Classifier,
    Features,
    Floats,
    LinearScorer,
    Scorer,
    SlideboxError,
    TrainingSet,
    parameter,
)
from slidebox.components import stored_array
from slidebox_plugins.classifiers.cascade import Cascade
from slidebox_plugins.classifiers.kernel_machine import BATCH, solve
from slidebox_plugins.classifiers.linear_svm import LinearSvm, total_variance

MINING_CUT = -0.25
"""An unmined first stage passes much of every image, and mining wants only the hardest of it."""


@frozen(kw_only=True)
class RbfSvm(Classifier):
    """An SVM with a Gaussian kernel, behind a linear one that prunes windows for it."""

    name = "rbf-svm"

    C: float = parameter(4.0, "The cost of errors.", above=0, at_most=1e6)
    gamma: float | Literal["scale"] = parameter(
        "scale",
        "The kernel's sharpness; scale is one over the features' total variance.",
        above=0,
        at_most=1e6,
    )
    first_stage: bool = parameter(True, "Prune with a linear SVM; without it, images take seconds.")
    first_stage_cut: float = parameter(
        -1.0, "The linear score that a window needs to go on.", at_least=-100, at_most=100
    )

    def fit(self, examples: TrainingSet) -> Scorer:
        linear = LinearSvm().fit(examples)
        gamma = 1 / total_variance(examples.rows) if self.gamma == "scale" else self.gamma
        vectors, coefficients, intercept = solve(
            examples, linear, self.C, lambda vectors: Gaussians(vectors, gamma).at
        )
        expansion = KernelExpansion(Gaussians(vectors, gamma), coefficients, intercept)
        if not self.first_stage:
            return expansion
        mining = examples.rounds_left > 0
        cut = max(self.first_stage_cut, MINING_CUT) if mining else self.first_stage_cut
        return Cascade(linear, cut, expansion)

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        vectors = stored_array(arrays, "vectors", (None, width))
        gamma, intercept = stored_array(arrays, "gamma_and_intercept", (2,), np.float64).tolist()
        if gamma <= 0 or not len(vectors):
            raise SlideboxError("the kernel needs a gamma above 0 and some support vectors")
        coefficients = stored_array(arrays, "coefficients", (len(vectors),), np.float64)
        expansion = KernelExpansion(Gaussians(vectors, gamma), coefficients, intercept)
        if not self.first_stage:
            return expansion
        cut = float(stored_array(arrays, "cut", (), np.float64))
        return Cascade(LinearScorer.restore(arrays, width), cut, expansion)


class Gaussians:
    """exp(-gamma |row - vector|^2) for many rows and vectors, by one matrix product."""

    def __init__(self, vectors: Floats, gamma: float) -> None:
        self.vectors, self.gamma = vectors, gamma
        # Around their mean, single precision loses little when the square is multiplied out.
        self._mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._centred = vectors - self._mean
        self._squares = np.einsum("ij,ij->i", self._centred, self._centred)

    def at(self, rows: Floats) -> Floats:
        rows = rows - self._mean
        exponents: Floats = rows @ self._centred.T
        exponents *= 2
        exponents -= self._squares
        exponents -= np.einsum("ij,ij->i", rows, rows)[:, None]
        exponents *= np.float32(self.gamma)
        # The lower end keeps clear of denormal numbers, which are slow.
        return np.exp(exponents.clip(-60, 0, out=exponents), out=exponents)


@frozen(eq=False)
class KernelExpansion(Scorer):
    gaussians: Gaussians
    coefficients: Array
    intercept: float

    def score(self, features: Features) -> Floats:
        sums = [
            self.gaussians.at(batch[start : start + BATCH]) @ self.coefficients
            for batch in features.batches()
            for start in range(0, max(len(batch), 1), BATCH)
        ]
        return (np.concatenate(sums) + self.intercept).astype(np.float32)

    def arrays(self) -> dict[str, Array]:
        return {
            "vectors": self.gaussians.vectors,
            "coefficients": self.coefficients,
            "gamma_and_intercept": np.array([self.gaussians.gamma, self.intercept]),
        }
