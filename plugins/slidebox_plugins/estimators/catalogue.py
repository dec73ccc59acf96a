"""The estimators that a spec may name."""

import inspect
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import numpy as np

from slidebox import SlideboxError, TrainingSet
from slidebox.components import ParameterError, suggest
from slidebox_plugins.estimators.migration import upgraded_options

type Role = Literal["classifier", "transformer"]

# These read text or files, call what their state names, or keep native structures that
# bounds.py does not check.
LEFT_OUT_PACKAGES = {"compose", "feature_extraction", "model_selection", "multioutput", "pipeline"}
LEFT_OUT = {
    "Birch",
    "BisectingKMeans",
    "FunctionTransformer",
    "IterativeImputer",
    "SplineTransformer",
}

# liblinear and libsvm draw from one generator per process, so concurrent fits would differ.
_fitting = threading.Lock()


@cache
def estimators(role: Role) -> dict[str, type]:
    from sklearn.utils import all_estimators

    return {
        name: estimator
        for name, estimator in all_estimators(role)
        if name not in LEFT_OUT and _package(estimator) not in LEFT_OUT_PACKAGES
    }


def build(role: Role, name: str, options: Mapping[str, Any], seed: int = 0) -> Any:
    """An unfitted estimator, or a `ParameterError` for the key `estimator` or `options`."""
    known = estimators(role)
    name, options = upgraded_options(name, options)
    if name not in known:
        raise ParameterError(
            "estimator", f"'{name}' is no {role} that a model can hold. {suggest(name, known)}"
        )
    accepted = inspect.signature(known[name]).parameters
    for key in options:
        if key not in accepted:
            raise ParameterError(f"options.{key}", f"unknown key. {suggest(key, accepted)}")
    ours: dict[str, Any] = {"random_state": seed}
    if _package(known[name]) in ("neighbors", "manifold"):
        ours |= {"algorithm": "brute", "neighbors_algorithm": "brute"}  # k-d trees are unchecked
    if name.startswith("LogisticRegression"):
        ours["max_iter"] = 1000  # its own 100 stop short on features of unlike scales
    values = {key: value for key, value in ours.items() if key in accepted}
    values |= {key: _argument(value, seed) for key, value in options.items()}
    try:
        estimator = known[name](**values)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()  # which would otherwise wait until the first fit
    except (TypeError, ValueError) as error:
        raise ParameterError("options", str(error)) from None
    return estimator


def fitted(role: Role, name: str, options: Mapping[str, Any], examples: TrainingSet) -> Any:
    estimator = build(role, name, options, examples.seed)
    # With an option such as copy=false, the estimator would overwrite the rows.
    rows = examples.rows.copy() if _overwrites(estimator) else examples.rows
    with _fitting, blaming(estimator, "be fitted"):
        return estimator.fit(rows, examples.positive.astype(np.int64))


@contextmanager
def blaming(estimator: Any, action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # scikit-learn refuses options and data with many kinds
        raise SlideboxError(f"{type(estimator).__name__} cannot {action}: {error}") from None


def _overwrites(estimator: Any) -> bool:
    return any("copy" in key and value is False for key, value in estimator.get_params().items())


def _argument(value: Any, seed: int) -> Any:
    """TOML has neither tuples nor estimators: a table with the key `estimator` stands for one."""
    if isinstance(value, Mapping) and isinstance(value.get("estimator"), str):
        options = value.get("options", {})
        if value.keys() - {"estimator", "options"} or not isinstance(options, Mapping):
            raise ParameterError("options", "an inner estimator is { estimator, options = {} }.")
        try:
            return build("classifier", value["estimator"], options, seed)
        except ParameterError as error:
            raise ParameterError("options", str(error)) from None
    if isinstance(value, list | tuple):
        items = [_argument(item, seed) for item in value]
        return items if any(isinstance(item, tuple) for item in items) else tuple(items)
    return value


def _package(estimator: type) -> str:
    return estimator.__module__.split(".")[1]
