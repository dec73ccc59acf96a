"""Classifiers: from features to scores."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "best-shift": ".best_shift:BestShift",
    "boosted-trees": ".boosted_trees:BoostedTrees",
    "intersection-svm": ".intersection_svm:IntersectionSvm",
    "lda": ".lda:Lda",
    "linear-svm": ".linear_svm:LinearSvm",
    "perceptron": ".perceptron:Perceptron",
    "pooled-views": ".pooled_views:PooledViews",
    "rbf-svm": ".rbf_svm:RbfSvm",
    "view-ensemble": ".view_ensemble:ViewEnsemble",
    "viola-jones": ".viola_jones.classifier:ViolaJones",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("classifier", __name__, CLASSES)
