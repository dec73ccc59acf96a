import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from slidebox.components import PlattScaling


@pytest.mark.parametrize(
    ("count", "gap", "scale", "shift"),
    [(4, 9, 1, 0), (30, 2, 1, 0), (5000, 3, 0.02, 0), (5000, 20, 1, 0), (300, 2, 100, 4000)],
)
def test_it_finds_the_sigmoid_that_scikit_learn_does(count, gap, scale, shift):
    true = np.arange(count) % 4 == 0
    scores = scale * (np.random.default_rng(0).normal(size=count) + gap * true) + shift
    hits, others = true.sum(), (~true).sum()
    targets = np.where(true, (hits + 1) / (hits + 2), 1 / (others + 2))
    theirs = LogisticRegression(alpha=1e-4, solver="newton-cholesky", tol=1e-12).fit(
        np.tile(scores, 2)[:, None], np.repeat([True, False], count), [*targets, *(1 - targets)]
    )
    ours = PlattScaling.fit(scores, true).probability(scores)
    np.testing.assert_allclose(ours, theirs.predict_proba(scores[:, None])[:, 1], atol=1e-5)


@pytest.mark.parametrize("true", [[True, True], [False, False], [True, False]])
def test_scores_that_tell_nothing_still_give_a_rising_sigmoid(true):
    fitted = PlattScaling.fit(np.ones(2), np.array(true))
    assert fitted.slope > 0
    assert fitted.probability(1.0) == pytest.approx((sum(true) + 1) / 4, abs=0.01)
