import numpy as np
import pytest

import slidebox
from slidebox import Classifier, Rows, TrainingSet

VIEWS = 2
POSITIVE = np.arange(200) < 100
ROWS = np.random.default_rng(0).normal(4 * POSITIVE[:, None], 1, (200, 8 * VIEWS))
EXAMPLES = TrainingSet(
    ROWS.astype(np.float32),
    POSITIVE,
    np.arange(200) % 10,
    shape={"view": VIEWS, "feature": ROWS.shape[1] // VIEWS},
)
BACKGROUND = Rows(np.full((1, 8 * VIEWS), -3, np.float32))
TREES = {"name": "boosted-trees", "trees": 32}


def fitted(**table):
    return slidebox.structure(table, Classifier).fit(EXAMPLES)


@pytest.mark.parametrize("first", [TREES, {"name": "rbf-svm"}, {"name": "perceptron"}], ids=str)
def test_the_second_layer_gets_the_floor_for_a_window_that_was_given_up(first):
    scorer = fitted(name="view-ensemble", first=first)
    (single,) = scorer.first
    score = max(single.score(Rows(BACKGROUND.matrix()[:, :8]))[0], single.floor)
    assert first != TREES or score == -1.5
    expected = scorer.second.score(Rows(np.array([[1, score] * VIEWS], np.float32)))
    assert scorer.score(BACKGROUND) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["pooled-views", "best-shift"])
def test_a_volume_that_trees_give_up_in_every_view_is_under_the_floor(name):
    scorer = fitted(name=name, classifier=TREES)
    assert scorer.score(BACKGROUND)[0] < scorer.floor
