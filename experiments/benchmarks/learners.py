"""Classifiers and reducers against scikit-learn, on HOG rows of 3,780 features."""

from functools import partial
from pathlib import Path

import numpy as np
from attrs import evolve
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits
from timing import cell, header, photo, race, row, versus

import slidebox
from slidebox import Classifier, Reducer, Rows
from slidebox_plugins.classifiers.rbf_svm import Gaussians, KernelExpansion

CLASSIFIERS = [
    ({"name": "linear-svm", "C": 0.01}, LinearSVC(C=0.01)),
    # Ridge regression on the class gives a regularised LDA's direction, and far sooner than
    # LinearDiscriminantAnalysis does.
    ({"name": "lda"}, RidgeClassifier(100)),
    ({"name": "intersection-svm"}, None),  # its peer is too slow for these sets; see `additive`
    ({"name": "rbf-svm", "first_stage": False}, SVC(C=4)),
    (
        {"name": "boosted-trees", "trees": 128, "depth": 3},
        HistGradientBoostingClassifier(
            max_iter=128, max_depth=3, max_features=1 / 16, early_stopping=False
        ),
    ),
    ({"name": "perceptron"}, None),  # scikit-learn's own solver
]
REDUCERS = [
    ({"name": "pls", "components": 12}, PLSRegression(12)),
    ({"name": "pca", "components": 100}, None),  # likewise
]


def trained(negatives, **overrides):
    spec = slidebox.load_spec(
        {
            "window": {"size": [64, 128], "object": [64, 64]},
            "data": {"train": [{"format": "composed-faces", "split": "train"}]},
            "training": {"random_negatives": negatives, "jitter": negatives // 3000, "rounds": 0},
        },
        overrides,
    )
    return slidebox.fit(spec, slidebox.read_sources(spec.data.train, Path()), jobs=1)


def fit_and_apply(table, kind, peer, examples):
    """The two cells of one learner on one training set."""
    ours, rows = slidebox.structure(table, kind), examples.rows
    fits = [partial(ours.fit, examples)]
    fits += [partial(peer.fit, rows, examples.positive)] if peer else []
    fitting, fitted = cell(*race(*fits, seconds=0.5, least=1)), ours.fit(examples)
    uses = [
        partial(fitted.score, Rows(rows)) if kind is Classifier else partial(fitted.apply, rows)
    ]
    if peer:
        uses.append(partial(peer.decision_function if kind is Classifier else peer.transform, rows))
    return fitting, cell(*race(*uses, seconds=0.5, least=1))


def same_support_vectors(examples):
    svc, rows = SVC(C=4).fit(examples.rows, examples.positive), examples.rows
    gaussians = Gaussians(svc.support_vectors_.astype(np.float32), svc._gamma)
    ours = KernelExpansion(gaussians, svc.dual_coef_[0], svc.intercept_[0])
    difference = np.abs(ours.score(Rows(rows)) - svc.decision_function(rows)).max()
    times = race(lambda: ours.score(Rows(rows)), lambda: svc.decision_function(rows))
    versus(f"`rbf-svm` with `SVC`'s vectors: scores within {difference:.0e}", *times)


def intersections(rows, vectors):
    sums = rows.sum(axis=1)[:, None] + vectors.sum(axis=1)
    return (sums - manhattan_distances(rows, vectors)) / 2


def additive(small):
    examples = small.examples.subset(np.arange(0, len(small.examples.rows), 4))
    rows, svc = examples.rows, SVC(C=0.01, kernel=intersections)
    ours = slidebox.structure({"name": "intersection-svm", "C": 0.01}, Classifier)
    times = race(partial(ours.fit, examples), partial(svc.fit, rows, examples.positive), least=1)
    versus(f"Fit `intersection-svm` to {len(rows)} rows, against `SVC` with that kernel", *times)
    detector = evolve(small.detector, scorer=ours.fit(examples), projection=None)
    scans = [
        partial(each.scan, photo(640, 480), np.inf, threads=1)
        for each in (detector, small.detector)
    ]
    versus("A scan of 640x480 with `intersection-svm`, against our `linear-svm`", *race(*scans))


def folded(plain):
    for name in ("pls", "pca"):
        reduced = evolve(trained(1500, reducer=name).detector, threshold=plain.threshold)
        scans = [
            partial(each.scan, photo(640, 480), np.inf, threads=1) for each in (reduced, plain)
        ]
        versus(f"A scan of 640x480 with `{name}`, against ours without it", *race(*scans))


def main():
    small, large = trained(1500), trained(5000)
    sets = small.examples, large.examples
    titles = [f"{verb} {len(each.rows):,} rows" for each in sets for verb in ("Fit", "Apply to")]
    header("Learner", "Peer", *titles)
    for kind, entries in ((Classifier, CLASSIFIERS), (Reducer, REDUCERS)):
        for table, peer in entries:
            cells = [text for each in sets for text in fit_and_apply(table, kind, peer, each)]
            row(f"`{table['name']}`", f"`{type(peer).__name__}`" if peer else "none", *cells)
    header("Task", "slidebox", "Peer", "Ratio")
    same_support_vectors(small.examples)
    additive(small)
    folded(small.detector)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
