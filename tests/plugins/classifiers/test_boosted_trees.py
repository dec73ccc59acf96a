import numpy as np
import pytest
from attrs import evolve
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from slidebox import Grid, Lattice, Rows, SideBySide, SlideboxError, TrainingSet, Window
from slidebox.components import Subset
from slidebox_plugins.classifiers.boosted_trees import BoostedTrees
from slidebox_plugins.classifiers.forest import Forest
from toys import blobs


def walk(forest, row):
    total, leaves = np.float32(0), forest.features.shape[1]
    for done, (features, values) in enumerate(zip(forest.features, forest.values, strict=True), 1):
        node = 1
        while node < leaves:
            node = 2 * node + (row[features[node]] >= values[node])
        total += values[node]
        if total < forest.reject * (0.15 + 0.85 * min(done / forest.ramp, 1) ** 0.5):
            return forest.reject - 1
    return total


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
@pytest.mark.parametrize("count", [1, 16, 50])
@pytest.mark.parametrize("ramp", [1, 20])
def test_scores_equal_walking_each_tree(depth, count, ramp):
    forest = BoostedTrees(trees=40, depth=depth, reject=-0.5, ramp=ramp).fit(blobs())
    rows = blobs(seed=1).rows[:count]
    expected = [walk(forest, row) for row in rows]
    assert count < 50 or min(expected) == -1.5 < max(expected)
    np.testing.assert_allclose(forest.score(Rows(rows)), expected, atol=1e-5)


@pytest.mark.parametrize("columns", [3, 21])
def test_so_they_do_on_unlike_grids_and_on_some_of_their_windows(columns):
    rng, lattice = np.random.default_rng(0), Lattice(Window((8, 8)), 4, columns, rows=5)
    grids = [
        Grid(rng.random((2, 6, columns + spare), np.float32), 4, (2, 2), lattice)
        for spare in (1, 6)
    ]
    values = rng.random((60, 16), np.float32) - np.float32([0] * 8 + [0.5] * 8)
    for whole in (grids[0], SideBySide(grids)):
        forest = Forest(
            rng.integers(whole.width, size=(60, 8), dtype=np.uint32), values, -1, whole.width
        )
        for features in (whole, Subset(whole, rng.permutation(len(whole))[:12])):
            expected = [walk(forest, row) for row in features.matrix()]
            np.testing.assert_allclose(forest.score(features), expected, atol=1e-5)


def test_it_learns_a_disc_as_well_as_scikit_learn():
    rows = np.random.default_rng(0).normal(size=(6000, 12)).astype(np.float32)
    inside = np.linalg.norm(rows[:, :4], axis=1) < 1.5
    forest = BoostedTrees(trees=200, reject=-100).fit(
        TrainingSet(rows[:3000], inside[:3000], np.arange(3000))
    )
    peer = HistGradientBoostingClassifier(max_depth=2, max_iter=200).fit(rows[:3000], inside[:3000])
    theirs = roc_auc_score(inside[3000:], peer.decision_function(rows[3000:]))
    assert roc_auc_score(inside[3000:], forest.score(Rows(rows[3000:]))) > theirs - 0.003 > 0.98


def test_each_round_has_four_times_the_trees():
    fits = [
        BoostedTrees(trees=512).fit(evolve(blobs(60), rounds_left=left)) for left in (3, 2, 1, 0)
    ]
    assert [len(forest.features) for forest in fits] == [32, 32, 128, 512]


def test_a_stored_index_cannot_leave_the_features():
    arrays = BoostedTrees(trees=4).fit(blobs()).arrays()
    arrays["features"][2, 1] = 20
    with pytest.raises(SlideboxError, match="do not fit"):
        BoostedTrees().restore(arrays, 20)
