import numpy as np
import pytest
from attrs import evolve
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from slidebox import AffineMap, Classifier, LinearScorer, Rows, TrainingSet, structure
from slidebox.components import fit_scorer, joined_scorer
from slidebox_plugins.classifiers.boosted_trees import BoostedTrees
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.reducers.pca import Pca
from slidebox_plugins.reducers.pls import Pls
from slidebox_plugins.reducers.sklearn_reducer import SCALERS, SklearnReducer
from toys import blobs

EXAMPLES = blobs()


class NeverCopied(Rows):
    def rows(self, indices):
        raise AssertionError("A filter copies no window.")


def assert_equal_but_for_signs(ours, theirs):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=2e-3)


@pytest.mark.parametrize("components", [2, 12, 0.8])
@pytest.mark.parametrize("shape", [(300, 40), (40, 300)], ids=["many rows", "many features"])
def test_pca_equals_scikit_learn(components, shape):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(shape[0], 40)) * 0.85 ** np.arange(40)
    rows = factors @ rng.normal(size=(40, shape[1])) / 5 + 3
    examples = TrainingSet(rows.astype(np.float32), rows[:, 0] > 3, np.arange(len(rows)))
    ours = Pca(components=components).fit(examples).apply(examples.rows)
    theirs = PCA(components, svd_solver="full").fit_transform(rows)
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


@pytest.mark.parametrize("directions", ["weights", "rotations"])
def test_pls_equals_scikit_learn(directions):
    rows = EXAMPLES.rows
    theirs = getattr(PLSRegression(8).fit(rows, EXAMPLES.positive), f"x_{directions}_")
    ours = Pls(components=8, directions=directions).fit(EXAMPLES).apply(rows)
    assert_equal_but_for_signs(ours, zscore(rows.astype(float), ddof=1) @ theirs)


def hidden_signal(nuisances, seed=0):
    """The classes differ along one direction, to which strong nuisances add their own."""
    shared, rng = np.random.default_rng(0), np.random.default_rng(seed + 1)
    positive, mixing = np.arange(3000) % 3 == 0, shared.normal(size=(nuisances + 1, 60))
    factors = rng.normal(size=(3000, nuisances)) * np.geomspace(0.5, 4, nuisances)
    rows = np.column_stack([0.7 * positive, factors]) @ mixing + rng.normal(size=(3000, 60))
    return TrainingSet(rows.astype(np.float32), positive, np.arange(3000) // 2)


def test_auto_keeps_few_variables_only_where_few_detect_as_well():
    assert Pls().fit(hidden_signal(0)).width <= 2
    examples, unseen = hidden_signal(12), hidden_signal(12, seed=1)

    def recall(components):
        scorer = joined_scorer(*fit_scorer(Pls(components=components), LinearSvm(), examples))
        scores = scorer.score(Rows(unseen.rows))
        return (scores[unseen.positive] > np.quantile(scores[~unseen.positive], 0.99)).mean()

    assert recall("auto") > recall(40) - 0.02 > recall(4) + 0.2


def test_press_keeps_variables_while_press_is_under_ress():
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
    assert 1 < kept == Pls(components="press").fit(examples).width < 20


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


@pytest.mark.parametrize("name", ["best-shift", "pooled-views", "view-ensemble"])
def test_a_classifier_of_views_folds_too(name):
    projection, scorer = fit_scorer(Pca(components=5), structure(name, Classifier), EXAMPLES)
    folded = projection.then(scorer)
    expected = scorer.score(Rows(projection.apply(EXAMPLES.rows)))
    np.testing.assert_allclose(folded.score(NeverCopied(EXAMPLES.rows)), expected, atol=1e-4)
    assert (folded.floor, folded.boundary) == (scorer.floor, scorer.boundary)


@pytest.mark.parametrize("estimator", sorted(SCALERS))
def test_a_scaler_folds_into_a_filter(estimator):
    projection, scorer = fit_scorer(SklearnReducer(estimator=estimator), LinearSvm(), EXAMPLES)
    expected = scorer.score(Rows(projection.apply(EXAMPLES.rows)))
    scores = projection.then(scorer).score(NeverCopied(EXAMPLES.rows))
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("estimator", "options", "spread"),
    [("MinMaxScaler", {"clip": True}, 1), ("StandardScaler", {}, 1e-6)],
    ids=["it clips", "nearly constant features"],
)
def test_a_scaler_that_no_filter_equals_is_not_folded(estimator, options, spread):
    examples = evolve(EXAMPLES, rows=1 + spread * EXAMPLES.rows)
    reducer = SklearnReducer(estimator=estimator, options=options)
    projection, scorer = fit_scorer(reducer, LinearSvm(), examples)
    rows = 1 + 2 * spread * EXAMPLES.rows
    expected = scorer.score(Rows(projection.apply(rows)))
    np.testing.assert_allclose(projection.then(scorer).score(Rows(rows)), expected, atol=1e-4)


@pytest.mark.parametrize("ramp", [1, 50])
def test_trees_behind_a_reducer_screen_windows_and_keep_their_scores(ramp):
    values = np.random.default_rng(0).standard_normal((EXAMPLES.rows.shape[1] + 1, 300), np.float32)
    onto = AffineMap(values[1:], values[0])
    forest = BoostedTrees(trees=64, ramp=ramp).fit(EXAMPLES.reduced(onto.apply(EXAMPLES.rows)))
    joined, rows = onto.then(forest), blobs(seed=1).rows
    expected = forest.score(Rows(onto.apply(rows)))
    assert joined.few.width < 100 and expected.min() < forest.floor < expected.max()
    np.testing.assert_allclose(joined.score(Rows(rows)), expected, atol=1e-5)
    assert not len(joined.score(Rows(rows[:0])))
