"""Classifier: from features to scores."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from attrs import Factory, evolve, frozen

from slidebox.core.component import Component
from slidebox.core.features import Features, Shape
from slidebox.core.splits import folds
from slidebox.support.arrays import Array, Floats, Indices, Mask, stored_array
from slidebox.support.errors import SlideboxError


@frozen(eq=False)
class TrainingSet:
    """What a reducer or a classifier learns from."""

    rows: Floats
    positive: Mask
    groups: Indices
    """Rows of one image, or of near copies, share a group, which stays in one fold."""
    seed: int = 0
    rounds_left: int = 0
    """How many more fits may follow, for classifiers that start small."""
    jobs: int = 1
    """Threads to use. The result must not depend on it."""
    shape: Shape = Factory(lambda self: {"feature": self.rows.shape[1]}, takes_self=True)
    """The axes that a row was flattened from."""
    poses: Array = Factory(lambda self: np.empty((len(self.rows), 0)), takes_self=True)
    """For each row, what `Geometry.poses` knows of how its object is seen."""

    def subset(self, chosen: Indices | Mask) -> TrainingSet:
        """Only these rows."""
        columns = ("rows", "positive", "groups", "poses")
        return evolve(self, **{name: getattr(self, name)[chosen] for name in columns})

    def reduced(self, rows: Floats) -> TrainingSet:
        """The same examples after a reducer, which leaves no axes."""
        return evolve(self, rows=rows, shape={"feature": rows.shape[1]})

    def folds(self, count: int) -> list[tuple[Indices, Indices]]:
        """Rows to fit and rows to hold out."""
        parts = folds(self.groups, self.positive, count)
        if usable := [held for held in parts if not self.positive[~held].all()]:
            return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in usable]
        raise SlideboxError("Cross-validation needs objects, and background, from two images.")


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

    def fold(self, matrix: Floats, offset: Floats) -> Scorer | None:
        """A scorer of `rows` that equals this one on `rows @ matrix + offset`, if there is one."""
        return None

    def to_onnx(self, features: Features) -> Floats:
        """`score` for traced features."""
        raise NotImplementedError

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
    def restore(cls, arrays: Mapping[str, Array], width: int) -> LinearScorer:
        """From its arrays, checked against rows of `width` features."""
        bias = stored_array(arrays, "bias", (), np.float64)
        return cls(stored_array(arrays, "weights", (width,)), float(bias))

    def score(self, features: Features) -> Floats:
        return features.dot(self.weights) + np.float32(self.bias)

    def to_onnx(self, features: Features) -> Floats:
        return self.score(features)

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "bias": np.array(self.bias, np.float64)}

    def fold(self, matrix: Floats, offset: Floats) -> LinearScorer:
        weights = self.weights.astype(np.float64)
        bias = self.bias + float(offset @ weights)
        return LinearScorer((matrix @ weights).astype(np.float32), bias)

    def template(self) -> Floats:
        return self.weights
