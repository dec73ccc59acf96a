import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from slidebox import Classifier, Rows, TrainingSet, structure
from slidebox_plugins.classifiers.perceptron import Layers


def crossed(seed, count=2000):
    """Positive where two features have the same sign, which no line separates."""
    rows = np.random.default_rng(seed).normal(size=(count, 6)).astype(np.float32)
    return TrainingSet(rows * 0.01 + 5, rows[:, 0] * rows[:, 1] > 0, np.arange(count))


def test_it_learns_what_a_line_cannot_at_any_scale_of_the_features():
    scorer = structure({"name": "perceptron", "dropout": 0, "epochs": 40}, Classifier).fit(
        crossed(0)
    )
    fresh = crossed(1)
    assert ((scorer.score(Rows(fresh.rows)) > 0) == fresh.positive).mean() > 0.9


def test_a_small_set_leaves_little_of_the_random_start():
    """Features that never varied in training can move a score only through that start."""
    rows = np.random.default_rng(0).standard_normal((4400, 100), np.float32)
    seen = np.where(np.arange(100) < 10, rows, 0)
    examples = TrainingSet(seen, seen.sum(axis=1) > 4, np.arange(len(seen)))
    scorer = structure("perceptron", Classifier).fit(examples)
    assert (scorer.score(Rows(rows)) - scorer.score(Rows(seen))).std() < 2


@pytest.mark.parametrize(("count", "units"), [(1, 1), (3, 24), (5, 40), (6, 50), (64, 64), (65, 7)])
def test_few_rows_and_many_equal_the_formula(count, units):
    rng = np.random.default_rng(0)
    rows, weights, offsets, votes = (
        rng.standard_normal(shape, np.float32)
        for shape in ((count, 250), (250, units), units, units)
    )
    rows = rows.clip(min=0)
    expected = (rows.astype(float) @ weights + offsets).clip(min=0) @ votes + 2
    scores = Layers(weights, offsets, votes, 2.0).score(Rows(rows))
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_scores_are_log_odds():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(8000, 2)).astype(np.float32)
    positive = rng.random(8000) < 1 / (1 + np.exp(1 - 2 * rows[:, 0]))
    table = {"name": "perceptron", "dropout": 0, "epochs": 30}
    scorer = structure(table, Classifier).fit(TrainingSet(rows, positive, np.arange(8000)))
    probes = np.array([[-0.5, 0], [0.5, 0], [1, 0]], np.float32)
    np.testing.assert_allclose(scorer.score(Rows(probes)), [-2, 0, 1], atol=0.35)


def test_ctrl_c_is_not_swallowed(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        structure("perceptron", Classifier).fit(crossed(0))
