"""Checks on a loaded estimator, for the state that scikit-learn hands to native code unchecked.

An attribute that is missing or of the wrong type raises, which also refuses the model.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from slidebox import Array, SlideboxError

type Check = Callable[[Any, int], object]


def check_bounds(estimator: Any, width: int) -> None:
    from scipy.sparse import issparse
    from sklearn.base import BaseEstimator

    waiting, seen = [(estimator, width)], set()
    while waiting:
        part, width = waiting.pop()
        if (id(part), width) in seen:
            continue
        seen.add((id(part), width))
        # Those with a property for it, such as a vote, leave the width to their members.
        if isinstance(part, BaseEstimator) and not hasattr(type(part), "n_features_in_"):
            # An estimator refuses rows of any other width than this. Ensembles then skip the
            # check of their members, so the narrowest on the way down is the one that holds.
            own = vars(part).get("n_features_in_")
            width = min(width, own if isinstance(own, int) else 0)
        if issparse(part):
            _require(part.format == "csr", part)
            part.check_format(full_check=True)
            continue
        for kind, check in _checks():
            if isinstance(part, kind):
                _require(check(part, width), part)
        waiting.extend((inner, width) for inner in _contents(part))


def _require(holds: object, part: object) -> None:
    if not holds:
        raise SlideboxError(f"the estimator has a {type(part).__name__} that is not safe to run")


def _contents(part: Any) -> Iterable[Any]:
    if isinstance(part, np.ndarray):
        return part.flat if part.dtype == object else ()
    if isinstance(part, dict):
        return part.values()
    if isinstance(part, list | tuple):
        return part
    return () if isinstance(part, type) else getattr(part, "__dict__", {}).values()


@cache
def _checks() -> list[tuple[Any, Check]]:
    from sklearn import cluster, ensemble
    from sklearn.base import BaseEstimator
    from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
    from sklearn.neighbors._base import NeighborsBase
    from sklearn.svm._base import BaseLibSVM
    from sklearn.tree._tree import Tree

    return [
        (BaseEstimator, _keeps_its_methods),
        (Tree, _tree),
        (TreePredictor, _histogram_tree),
        (ensemble.GradientBoostingClassifier, _boosting),
        (ensemble.HistGradientBoostingClassifier, _histogram_boosting),
        ((ensemble.StackingClassifier, ensemble.StackingRegressor), _stacking),
        (BaseLibSVM, _libsvm),
        (NeighborsBase, _neighbours),
        ((cluster.KMeans, cluster.MiniBatchKMeans), _k_means),
    ]


def _unfitted(estimator: Any, *state: str) -> bool:
    """An ensemble also keeps the blank estimator that its members were copied from."""
    return not vars(estimator).keys() & set(state)


def _keeps_its_methods(estimator: Any, width: int) -> bool:
    return not any(hasattr(type(estimator), key) for key in vars(estimator))


def _within(values: Array, low: Any, high: int) -> bool:
    return values.dtype.kind in "iu" and bool(((low <= values) & (values < high)).all())


def _splits(inner: Array, left: Array, right: Array, feature: Array, width: int) -> bool:
    """Children come after their parent, so every walk ends at a leaf."""
    parents, count = np.flatnonzero(inner), len(inner)
    children = all(_within(side[inner], parents + 1, count) for side in (left, right))
    return count > 0 and children and _within(feature[inner], 0, width)


def _tree(tree: Any, width: int) -> bool:
    # The properties below are views of `node_count` nodes, so that comes first.
    if not (0 < tree.node_count == tree.capacity and tree.n_outputs == 1 <= tree.max_n_classes):
        return False
    left, width = tree.children_left, min(width, tree.n_features)
    return _splits(left != -1, left, tree.children_right, tree.feature, width)


def _histogram_tree(tree: Any, width: int) -> bool:
    nodes = tree.nodes
    if nodes.ndim != 1 or nodes["is_categorical"].any():
        return False
    inner = nodes["is_leaf"] == 0
    return _splits(inner, nodes["left"], nodes["right"], nodes["feature_idx"], width)


def _boosting(model: Any, width: int) -> bool:
    """Each stage adds to one column of the first guess, which must have that column."""
    from sklearn.dummy import DummyClassifier
    from sklearn.tree._tree import Tree

    if _unfitted(model, "estimators_"):
        return True
    first = model.init_
    guesses = first == "zero" or (
        type(first) is DummyClassifier
        and (first._strategy, first.n_outputs_, first.class_prior_.shape) == ("prior", 1, (2,))
    )
    return bool(
        guesses
        and model._loss.is_multiclass is False
        and type(model._loss.link).__name__ in ("LogitLink", "HalfLogitLink")
        and model.estimators_.shape[1:] == (model.n_trees_per_iteration_,) == (1,)
        and all(type(stage.tree_) is Tree for stage in model.estimators_.flat)
    )


def _histogram_boosting(model: Any, width: int) -> bool:
    """Categories bring bit sets and a preprocessor, and `_in_fit` skips the check of the width."""
    from sklearn.ensemble._hist_gradient_boosting.binning import _BinMapper

    return _unfitted(model, "_predictors", "_bin_mapper") or (
        model._preprocessor is None
        and not getattr(model, "_in_fit", False)
        and type(model._bin_mapper) is _BinMapper
        and not model._bin_mapper.is_categorical_.any()
    )


def _stacking(model: Any, width: int) -> bool:
    methods = set(getattr(model, "stack_method_", ()))
    return methods <= {"predict", "predict_proba", "decision_function"}


def _libsvm(model: Any, width: int) -> bool:
    if _unfitted(model, "support_", "support_vectors_"):
        return True
    count, per_class = len(model.support_), model._n_support
    return bool(
        model._sparse is False
        and model.kernel in ("linear", "poly", "rbf", "sigmoid")
        and model.support_vectors_.shape == (count, model.n_features_in_)
        and (model._dual_coef_.shape, model._intercept_.shape) == ((1, count), (1,))
        and per_class.shape == (2,)
        and _within(per_class, 0, count + 1)
        and per_class.sum() == count > 0
        and model._probA.shape == model._probB.shape in ((0,), (1,))
    )


def _neighbours(model: Any, width: int) -> bool:
    if _unfitted(model, "_fit_X"):
        return True
    rows, count = model._fit_X, model.n_samples_fit_
    labelled = not hasattr(model, "_y") or (
        model._y.shape == (count,)
        and model.classes_.ndim == 1
        and _within(model._y, 0, len(model.classes_))
    )
    return bool(
        labelled
        and model._fit_method == "brute"
        and isinstance(rows, np.ndarray)
        and rows.shape == (count, model.n_features_in_)
        and (model.n_neighbors is None or 0 < model.n_neighbors <= count)
        and all(np.ndim(value) == 0 for value in model.effective_metric_params_.values())
        and not model.metric_params
    )


def _k_means(model: Any, width: int) -> bool:
    if _unfitted(model, "cluster_centers_"):
        return True
    count, length = model.cluster_centers_.shape
    return bool(count > 0 and length == model.n_features_in_)
