"""Classifier: from features to scores."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from attrs import evolve, frozen

from slidebox.core.component import Component
from slidebox.core.features import Features
from slidebox.support.arrays import Array, Floats, Indices, Mask, stored_array
from slidebox.support.errors import SlideboxError


@frozen(eq=False)
class TrainingSet:
    """What a reducer or a classifier learns from."""

    rows: Floats
    positive: Mask
    groups: Indices
    """The image that each row is from. Cross-validation must keep a group in one fold."""
    seed: int = 0
    rounds_left: int = 0
    """How many more fits may follow, for classifiers that start small."""
    jobs: int = 1
    """Threads to use. The result must not depend on it."""
    views: int = 1
    """A row is this many equal parts, one from each camera."""
    aspects: Array | None = None
    """(rows, views): how an object faces each view, from 1 (front) to -1 (rear), or NaN."""

    def subset(self, chosen: Indices | Mask) -> "TrainingSet":
        rows, positive, groups = self.rows[chosen], self.positive[chosen], self.groups[chosen]
        aspects = None if self.aspects is None else self.aspects[chosen]
        return evolve(self, rows=rows, positive=positive, groups=groups, aspects=aspects)

    def reduced(self, rows: Floats) -> "TrainingSet":
        """The same examples after a reducer, which mixes the views into one."""
        aspects = None if self.aspects is None else self.aspects[:, :1]
        return evolve(self, rows=rows, views=1, aspects=aspects)

    def folds(self, count: int) -> list[tuple[Indices, Indices]]:
        """Rows to fit and rows to hold out. Copies of one object are never on both sides."""
        from sklearn.model_selection import StratifiedGroupKFold

        positive, groups, folds = self.positive, self.groups, []
        images = min(len(np.unique(groups[side])) for side in (positive, ~positive))
        if images > 1:
            splitter = StratifiedGroupKFold(
                min(count, images), shuffle=True, random_state=self.seed
            )
            folds = [
                (fitted, held)
                for fitted, held in splitter.split(self.rows, positive, groups)
                if 0 < positive[held].sum() < positive.sum() and not positive[fitted].all()
            ]
        if not folds:
            raise SlideboxError("Cross-validation needs objects, and background, from two images.")
        return folds


class Scorer(ABC):
    """A fitted classifier. It never changes, so threads can share it."""

    @property
    def floor(self) -> float:
        """Windows below this are surely background: they are neither mined nor evaluated."""
        return -1.0

    @property
    def boundary(self) -> float:
        """The classifier's own threshold, for when there is no validation data."""
        return 0.0

    @abstractmethod
    def score(self, features: Features) -> Floats:
        """One score per window, higher for the object."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """What the model file keeps, for `Classifier.restore`."""

    def fold(self, matrix: Floats, offset: Floats) -> "Scorer | None":
        """A scorer of `rows` that equals this one on `rows @ matrix + offset`, if there is one."""
        return None

    def template(self) -> Floats | None:
        """A weight per feature that shows what was learned, if there is one."""
        return None


class Classifier(Component, ABC):
    """Learns to tell the object from the background."""

    kind = "classifier"

    @abstractmethod
    def fit(self, examples: TrainingSet) -> Scorer:
        """The same examples must give the same scorer."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        """Rebuild a scorer of `width` features. Check the arrays with `stored_array`."""


@frozen(eq=False)
class LinearScorer(Scorer):
    """One filter over the features; no window is ever copied."""

    weights: Floats
    bias: float

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], width: int) -> "LinearScorer":
        bias = stored_array(arrays, "bias", (), np.float64)
        return cls(stored_array(arrays, "weights", (width,)), float(bias))

    def score(self, features: Features) -> Floats:
        return features.dot(self.weights) + np.float32(self.bias)

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "bias": np.array(self.bias, np.float64)}

    def fold(self, matrix: Floats, offset: Floats) -> "LinearScorer":
        weights = self.weights.astype(np.float64)
        bias = self.bias + float(offset @ weights)
        return LinearScorer((matrix @ weights).astype(np.float32), bias)

    def template(self) -> Floats:
        return self.weights
