"""Any of scikit-learn's transformers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import Factory, frozen

from slidebox import (
    Array,
    Component,
    Floats,
    Projection,
    Reducer,
    Scorer,
    SlideboxError,
    TrainingSet,
    hookimpl,
    parameter,
)
from slidebox_plugins.estimators.catalogue import blaming, build, fitted
from slidebox_plugins.estimators.storage import from_arrays, to_arrays
from slidebox_plugins.reducers.scaling import Scaling

SCALERS = {"StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"}


@frozen(kw_only=True)
class SklearnReducer(Reducer):
    """A scikit-learn transformer, by its class name.

    StandardScaler, RobustScaler, MinMaxScaler and MaxAbsScaler fold into a linear classifier's
    filter, as pca and pls do. Any other gets a copy of each window, and scans much more slowly.
    """

    name = "sklearn"

    estimator: str = parameter("StandardScaler", "The name of the class.")
    options: dict[str, Any] = parameter(
        Factory(dict), "Its arguments, such as n_components; random_state is the seed if left out."
    )

    def __attrs_post_init__(self) -> None:
        if not hasattr(build("transformer", self.estimator, self.options), "transform"):
            raise ValueError(f"{self.estimator} cannot transform rows that it was not fitted on.")

    def fit(self, examples: TrainingSet) -> Projection:
        model = fitted("transformer", self.estimator, self.options, examples)
        # Through the checks of loading now, so that no run ends in a model that cannot be loaded.
        return self.restore(to_arrays(model), examples.rows.shape[1])

    def restore(self, arrays: Mapping[str, Array], width: int) -> Projection:
        model, reduced = from_arrays(arrays, self.estimator, width, _transform)
        if reduced.ndim != 2 or not reduced.size:
            raise SlideboxError(f"{self.estimator} gives no features for a window")
        return EstimatorProjection(model, reduced.shape[1], dict(arrays))


@frozen(eq=False)
class EstimatorProjection(Projection):
    model: Any
    outputs: int
    stored: dict[str, Array]

    @property
    def width(self) -> int:
        return self.outputs

    def apply(self, rows: Floats) -> Floats:
        return _transform(self.model, rows) if len(rows) else np.empty((0, self.width), np.float32)

    def arrays(self) -> dict[str, Array]:
        return self.stored

    def then(self, scorer: Scorer) -> Scorer:
        linear = type(self.model).__name__ in SCALERS and not getattr(self.model, "clip", False)
        scaling = Scaling.of(self.model.transform, self.width, scorer) if linear else None
        return scaling or super().then(scorer)


def _transform(model: Any, rows: Array) -> Floats:
    with blaming(model, "transform windows"):
        reduced = model.transform(rows.copy())  # with copy=false, it would overwrite the caller's
    dense = reduced.toarray() if hasattr(reduced, "toarray") else reduced
    return np.ascontiguousarray(dense, np.float32)


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [SklearnReducer]
