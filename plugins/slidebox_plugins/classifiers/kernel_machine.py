"""What the kernel SVMs share: scikit-learn's solver, on a growing set of rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, LinearScorer, TrainingSet
from slidebox.components import ordered_map

BATCH = 512
FIRST_WORKING_SET = 2000

type Kernel = Callable[[Floats], Callable[[Floats], Floats]]
"""Given vectors, a function from rows to the kernel's values, as (rows, vectors)."""


class SupportVectors(NamedTuple):
    vectors: Floats
    coefficients: Array
    intercept: float


def solve(
    examples: TrainingSet, guess: LinearScorer, cost: float, kernel: Kernel
) -> SupportVectors:
    """Start with the rows that `guess` finds hardest, and add rows until none is in the margin.

    The solver's own kernel evaluations go one pair at a time, so it is handed a matrix.
    """
    from sklearn.svm import SVC

    rows, signs = examples.rows, np.where(examples.positive, 1, -1)
    order = np.argsort(signs * (rows @ guess.weights + guess.bias), kind="stable")
    new = np.concatenate([order[signs[order] == s][: FIRST_WORKING_SET // 2] for s in (1, -1)])
    working, columns = np.empty(0, np.int64), np.empty((len(rows), 0), np.float32)
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    while len(new):
        more = np.vstack(list(ordered_map(kernel(rows[new]), batches, examples.jobs)))
        working, columns = np.append(working, new), np.hstack([columns, more])
        svc = SVC(C=cost, kernel="precomputed").fit(columns[working], signs[working])
        coefficients = np.zeros(len(working), np.float32)
        coefficients[svc.support_] = svc.dual_coef_[0]
        margins = signs * (columns @ coefficients + svc.intercept_[0])
        margins[working] = np.inf
        new = np.argsort(margins, kind="stable")[: min((margins < 0.999).sum(), len(working))]
    vectors = rows[working[svc.support_]]
    return SupportVectors(vectors, svc.dual_coef_[0].copy(), float(svc.intercept_[0]))
