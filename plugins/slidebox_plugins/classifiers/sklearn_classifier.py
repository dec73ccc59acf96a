"""Any of scikit-learn's classifiers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import Factory, frozen

from slidebox import (
    Array,
    Classifier,
    Component,
    Features,
    Floats,
    LinearScorer,
    Scorer,
    SlideboxError,
    TrainingSet,
    hookimpl,
    parameter,
)
from slidebox_plugins.estimators.catalogue import blaming, build, fitted
from slidebox_plugins.estimators.storage import from_arrays, to_arrays


@frozen(kw_only=True)
class SklearnClassifier(Classifier):
    """A scikit-learn classifier, by its class name.

    The score is its decision function, or else the log-odds of its probability. A linear one
    scans as one filter; any other gets a copy of each window, which is much slower.
    """

    name = "sklearn"

    estimator: str = parameter("LogisticRegression", "The name of the class.")
    options: dict[str, Any] = parameter(
        Factory(dict),
        "The class's arguments. If left out, random_state is the spec's seed, and a logistic "
        "regression's max_iter is 1000.",
    )

    def __attrs_post_init__(self) -> None:
        build("classifier", self.estimator, self.options)

    def fit(self, examples: TrainingSet) -> Scorer:
        from sklearn.linear_model._base import LinearClassifierMixin

        model = fitted("classifier", self.estimator, self.options, examples)
        if isinstance(model, LinearClassifierMixin):
            bias = float(np.ravel(model.intercept_)[0])
            return LinearScorer(np.ravel(model.coef_).astype(np.float32), bias)
        # Through the checks of loading now, so that no run ends in a model that cannot be loaded.
        return self.restore(to_arrays(model), examples.rows.shape[1])

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        if "weights" in arrays:
            return LinearScorer.restore(arrays, width)
        model, scores = from_arrays(arrays, self.estimator, width, _scores)
        if scores.shape != (1,):
            raise SlideboxError(f"{self.estimator} does not give one score for a window")
        return EstimatorScorer(model, dict(arrays))


@frozen(eq=False)
class EstimatorScorer(Scorer):
    model: Any
    stored: dict[str, Array]

    @property
    def floor(self) -> float:
        """A margin's edge, or odds of about 1 to 7."""
        return -2.0 if hasattr(self.model, "predict_proba") else -1.0

    def score(self, features: Features) -> Floats:
        if not len(features):
            return np.empty(0, np.float32)
        return np.concatenate([_scores(self.model, batch) for batch in features.batches()])

    def arrays(self) -> dict[str, Array]:
        return self.stored


def _scores(model: Any, rows: Array) -> Floats:
    with blaming(model, "score windows"):
        if hasattr(model, "decision_function"):
            return np.asarray(model.decision_function(rows), np.float32)
        if not hasattr(model, "predict_proba"):
            return np.where(model.predict(rows), np.float32(2), np.float32(-2))
        chances = np.log(model.predict_proba(rows).astype(np.float64) + 1e-6)
        return np.asarray(chances[:, 1] - chances[:, 0], np.float32)


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [SklearnClassifier]
