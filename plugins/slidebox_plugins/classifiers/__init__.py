"""Classifiers: from features to scores."""

from slidebox import Component, hookimpl
from slidebox_plugins.classifiers.best_shift import BestShift
from slidebox_plugins.classifiers.boosted_trees import BoostedTrees
from slidebox_plugins.classifiers.intersection_svm import IntersectionSvm
from slidebox_plugins.classifiers.lda import Lda
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.perceptron import Perceptron
from slidebox_plugins.classifiers.pooled_views import PooledViews
from slidebox_plugins.classifiers.rbf_svm import RbfSvm
from slidebox_plugins.classifiers.view_ensemble import ViewEnsemble
from slidebox_plugins.classifiers.viola_jones.classifier import ViolaJones


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [
        BestShift,
        IntersectionSvm,
        Lda,
        LinearSvm,
        Perceptron,
        PooledViews,
        RbfSvm,
        BoostedTrees,
        ViewEnsemble,
        ViolaJones,
    ]
