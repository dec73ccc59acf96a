import numpy as np
import pytest

from slidebox import boxes_around, iou
from slidebox.boxes import centres, share_inside, sizes
from slidebox_plugins.suppressors.distance import Distance
from slidebox_plugins.suppressors.greedy import Greedy
from slidebox_plugins.suppressors.mean_shift import MeanShift
from slidebox_plugins.suppressors.neighbours import Neighbours
from slidebox_plugins.suppressors.soft import Soft


def distances(boxes):
    return np.linalg.norm(centres(boxes)[:, None] - centres(boxes), axis=2)


RULES = [
    (Greedy(overlap=0.3, measure="union"), lambda b: iou(b, b) > 0.3),
    (Greedy(overlap=0.6), lambda b: np.maximum(share_inside(b, b), share_inside(b, b).T) > 0.6),
    (Distance(radius=0.7), lambda b: distances(b) < 0.7 * sizes(b).min(axis=1, keepdims=True)),
    (Distance(radius=12, relative=False), lambda b: distances(b) < 12),
]


@pytest.mark.parametrize(("suppressor", "rivals"), RULES)
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("count", [1, 16, 17, 700])
def test_against_trying_every_pair(suppressor, rivals, dimensions, count):
    rng = np.random.default_rng(count)
    boxes = boxes_around(
        rng.uniform(-80, 80, (count, dimensions)), rng.uniform(5, 40, (count, dimensions))
    )
    scores, clash, kept = rng.normal(size=count), rivals(boxes), []
    for index in np.argsort(-scores):
        if not clash[kept, index].any():
            kept.append(index)
    ours, our_scores = suppressor.suppress(boxes, scores)
    np.testing.assert_array_equal(ours, boxes[kept])
    np.testing.assert_array_equal(our_scores, scores[kept])


def test_soft_drops_a_duplicate_and_lowers_a_part():
    whole, duplicate, part, apart = (
        (0, 0, 40, 100),
        (2, 0, 42, 100),
        (0, 50, 20, 100),
        (90, 0, 130, 100),
    )
    boxes, scores = Soft().suppress(
        np.array([whole, duplicate, part, apart], float), np.array([5.0, 4, 3, 2])
    )
    assert (list(map(tuple, boxes)), list(scores)) == ([whole, apart, part], [5, 2, 1])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_mean_shift_finds_each_clusters_weighted_mean(dimensions):
    rng = np.random.default_rng(0)
    middles = np.array([0, 100, 200])[:, None, None] + rng.uniform(-3, 3, (3, 40, dimensions))
    boxes = boxes_around(middles.reshape(-1, dimensions), rng.uniform(38, 42, (120, 1)))
    scores = rng.normal(size=120) - 5
    modes, mode_scores = MeanShift(sharpness=1).suppress(boxes, scores)
    clusters = zip(np.split(boxes, 3), np.split(scores, 3), strict=True)
    expected = [np.average(b, axis=0, weights=np.exp(s)) for b, s in clusters]
    np.testing.assert_allclose(modes[np.argsort(modes[:, 0])], expected)
    assert sorted(mode_scores) == sorted(part.max() for part in np.split(scores, 3))


def test_weak_neighbours_neither_move_nor_drop_a_strong_box():
    chain = np.array([0, 0, 40, 40.0]) + np.outer(np.arange(12), [5, 0, 5, 0])
    around = np.tile([-20, -20, 120, 120.0], (30, 1))
    boxes, scores = Neighbours().suppress(np.vstack([chain, around]), np.append(1, [-0.9] * 41))
    np.testing.assert_allclose(boxes[scores.argmax()], chain[0], atol=0.1)
    assert scores.max() == 1


@pytest.mark.parametrize(("between", "expected"), [(-0.9, [1, 2]), (0.5, [2])])
def test_weak_neighbours_do_not_join_two_strong_boxes(between, expected):
    chain = np.array([0, 0, 40, 40.0]) + np.outer(np.arange(12), [5, 0, 5, 0])
    scores = np.array([1, *[between] * 10, 2])
    assert sorted(Neighbours().suppress(chain, scores)[1]) == expected
    assert Neighbours(score="count").suppress(chain, scores)[1].tolist() == [12]
