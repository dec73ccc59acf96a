"""Reducer: from many features to few."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from attrs import frozen

from slidebox.core.classifier import Classifier, Scorer, TrainingSet
from slidebox.core.component import Component
from slidebox.core.features import Features, Rows
from slidebox.support.arrays import Array, Floats, from_folder, in_folder, stored_array

FEW_COLUMNS = 4
"""For so few, as in box regression, BLAS is quicker with one column at a time."""


class Projection(ABC):
    """A fitted reducer. It never changes, so threads can share it."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of features that come out."""

    @abstractmethod
    def apply(self, rows: Floats) -> Floats:
        """Reduce each row, independently of the others."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """What the model file keeps, for `Reducer.restore`."""

    def then(self, scorer: Scorer) -> Scorer:
        """One scorer that reduces and then scores."""
        return _Chain(scorer, self)


class Reducer(Component, ABC):
    """Learns a smaller set of features."""

    kind = "reducer"

    @abstractmethod
    def fit(self, examples: TrainingSet) -> Projection:
        """The same examples must give the same projection."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array], width: int) -> Projection:
        """Rebuild a projection of `width` features. Check the arrays with `stored_array`."""


def fit_scorer(
    reducer: Reducer | None, classifier: Classifier, examples: TrainingSet
) -> tuple[Projection | None, Scorer]:
    """Fit a reducer, if there is one, and a classifier on what it gives."""
    projection = reducer.fit(examples) if reducer else None
    reduced = examples.reduced(projection.apply(examples.rows)) if projection else examples
    return projection, classifier.fit(reduced)


def scorer_arrays(projection: Projection | None, scorer: Scorer) -> dict[str, Array]:
    """What a model file keeps of `fit_scorer`."""
    reduction = in_folder(projection.arrays(), "reducer") if projection else {}
    return reduction | in_folder(scorer.arrays(), "classifier")


def restore_scorer(
    reducer: Reducer | None, classifier: Classifier, arrays: Mapping[str, Array], width: int
) -> tuple[Projection | None, Scorer]:
    """The inverse of `scorer_arrays`, for rows of `width` features."""
    projection = reducer.restore(from_folder(arrays, "reducer"), width) if reducer else None
    width = projection.width if projection else width
    return projection, classifier.restore(from_folder(arrays, "classifier"), width)


def joined_scorer(projection: Projection | None, scorer: Scorer) -> Scorer:
    """One scorer of rows that are not yet reduced."""
    return projection.then(scorer) if projection else scorer


@frozen(eq=False)
class AffineMap(Projection):
    """`rows @ matrix + offset`, which a linear classifier folds into its filter."""

    matrix: Floats
    offset: Floats

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], width: int) -> AffineMap:
        """From its arrays, checked against rows of `width` features."""
        matrix = stored_array(arrays, "matrix", (width, None))
        return cls(matrix, stored_array(arrays, "offset", (matrix.shape[1],)))

    @property
    def width(self) -> int:
        return len(self.offset)

    def apply(self, rows: Floats) -> Floats:
        if self.width <= FEW_COLUMNS and isinstance(rows, np.ndarray):
            products: Floats = np.matmul(rows, self._columns)
            return products[..., 0].T + self.offset
        return rows @ self.matrix + self.offset

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.matrix.T)[..., None]

    def arrays(self) -> dict[str, Array]:
        return {"matrix": self.matrix, "offset": self.offset}

    def then(self, scorer: Scorer) -> Scorer:
        return scorer.fold(self.matrix, self.offset) or _Chain(scorer, self)


@frozen(eq=False)
class JoinedScorer(Scorer, ABC):
    """What `Projection.then` gives: `scorer`, with a way to it from rows that are not reduced."""

    scorer: Scorer

    @property
    def floor(self) -> float:
        return self.scorer.floor

    @property
    def boundary(self) -> float:
        return self.scorer.boundary

    def arrays(self) -> dict[str, Array]:
        raise TypeError("A model keeps the projection and the scorer apart.")


@frozen(eq=False)
class _Chain(JoinedScorer):
    projection: Projection

    def score(self, features: Features) -> Floats:
        reduced = (Rows(self.projection.apply(batch)) for batch in features.batches())
        return np.concatenate([self.scorer.score(batch) for batch in reduced])
