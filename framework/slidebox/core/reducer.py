"""Reducer: from many features to few."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import frozen

from slidebox.core.classifier import Scorer, TrainingSet
from slidebox.core.component import Component
from slidebox.core.features import Features, Rows
from slidebox.support.arrays import Array, Floats, stored_array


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
        return _Chain(self, scorer)


class Reducer(Component, ABC):
    """Learns a smaller set of features."""

    kind = "reducer"

    @abstractmethod
    def fit(self, examples: TrainingSet) -> Projection:
        """The same examples must give the same projection."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array], width: int) -> Projection:
        """Rebuild a projection of `width` features. Check the arrays with `stored_array`."""


def joined_scorer(fitted: Any) -> Scorer:
    """The `projection`, if there is one, and the `scorer` of something fitted, in one."""
    scorer: Scorer = fitted.projection.then(fitted.scorer) if fitted.projection else fitted.scorer
    return scorer


@frozen(eq=False)
class AffineMap(Projection):
    """`rows @ matrix + offset`, which a linear classifier folds into its filter."""

    matrix: Floats
    offset: Floats

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], width: int) -> "AffineMap":
        matrix = stored_array(arrays, "matrix", (width, None))
        return cls(matrix, stored_array(arrays, "offset", (matrix.shape[1],)))

    @property
    def width(self) -> int:
        return len(self.offset)

    def apply(self, rows: Floats) -> Floats:
        return rows @ self.matrix + self.offset

    def arrays(self) -> dict[str, Array]:
        return {"matrix": self.matrix, "offset": self.offset}

    def then(self, scorer: Scorer) -> Scorer:
        return scorer.fold(self.matrix, self.offset) or _Chain(self, scorer)


@frozen(eq=False)
class _Chain(Scorer):
    projection: Projection
    scorer: Scorer

    @property
    def floor(self) -> float:
        return self.scorer.floor

    @property
    def boundary(self) -> float:
        return self.scorer.boundary

    def score(self, features: Features) -> Floats:
        reduced = (Rows(self.projection.apply(batch)) for batch in features.batches())
        return np.concatenate([self.scorer.score(batch) for batch in reduced])

    def arrays(self) -> dict[str, Array]:
        raise TypeError("A model keeps the projection and the scorer apart.")
