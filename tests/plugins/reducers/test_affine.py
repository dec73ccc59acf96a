import numpy as np
import pytest
from attrs import evolve
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from slidebox import LinearScorer, Rows
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.reducers.pca import Pca
from slidebox_plugins.reducers.pls import Pls
from toys import blobs

EXAMPLES = blobs()


def assert_equal_but_for_signs(ours, theirs):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=2e-3)


@pytest.mark.parametrize("components", [5, 0.8])
def test_pca_equals_scikit_learn(components):
    ours = Pca(components=components).fit(EXAMPLES).apply(EXAMPLES.rows)
    assert_equal_but_for_signs(ours, PCA(components).fit_transform(EXAMPLES.rows.astype(float)))


def test_pls_equals_scikit_learn():
    theirs = PLSRegression(8).fit(EXAMPLES.rows, EXAMPLES.positive).transform(EXAMPLES.rows)
    assert_equal_but_for_signs(Pls(components=8).fit(EXAMPLES).apply(EXAMPLES.rows), theirs)


def test_auto_keeps_variables_while_press_is_under_ress():
    examples = blobs(1500, 30)
    rows, target = examples.rows, examples.positive

    def error(count, fitted, held):
        if not count:
            return ((target[held] - target[fitted].mean()) ** 2).sum()
        model = PLSRegression(count).fit(rows[fitted], target[fitted])
        return ((target[held] - model.predict(rows[held])) ** 2).sum()

    kept, everything = 0, np.arange(1500)
    while sum(error(kept + 1, *fold) for fold in examples.folds(3)) < error(
        kept, everything, everything
    ):
        kept += 1
    assert 1 < kept == Pls().fit(examples).width < 20


@pytest.mark.parametrize("reducer", [Pca(components=5), Pls(components=5)])
def test_a_linear_classifier_folds_into_one_filter(reducer):
    projection = reducer.fit(EXAMPLES)
    reduced = projection.apply(EXAMPLES.rows)
    scorer = LinearSvm().fit(evolve(EXAMPLES, rows=reduced))
    folded = projection.then(scorer)
    assert isinstance(folded, LinearScorer)
    np.testing.assert_allclose(
        folded.score(Rows(EXAMPLES.rows)), scorer.score(Rows(reduced)), atol=1e-4
    )
