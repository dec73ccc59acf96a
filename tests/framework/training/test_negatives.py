import numpy as np
from attrs import evolve

import slidebox
from slidebox import iou
from slidebox.training.negatives import hard_negatives
from toys import scene, toy_data


def test_spaced_negatives_do_not_overlap(detector):
    lenient = slidebox.LinearScorer(detector.scorer.weights, detector.scorer.bias + 1)
    known = np.empty(0, np.int64), np.empty((0, 4))
    (found,) = hard_negatives(toy_data([scene(100)], training__spacing=0.4), lenient, known, 50)
    assert len(found.boxes) > 10 and np.triu(iou(found.boxes, found.boxes), 1).max() <= 0.4


def test_where_objects_are_unlabelled_only_their_parts_are_mined(detector):
    lenient = slidebox.LinearScorer(detector.scorer.weights, detector.scorer.bias + 5)
    sample = evolve(scene(0, [(10, 5, 95, 90)]), background=False)
    known = np.empty(0, np.int64), np.empty((0, 4))
    assert not hard_negatives(toy_data([sample]), lenient, known, 50)
    (found,) = hard_negatives(toy_data([sample], training__parts=True), lenient, known, 50)
    assert slidebox.boxes.share_inside(found.boxes, sample.boxes).min() >= 0.8
    assert iou(found.boxes, sample.boxes).max() < 0.3


def test_a_later_stage_mines_only_the_boxes_that_it_is_given(detector):
    lenient = slidebox.LinearScorer(detector.scorer.weights, detector.scorer.bias + 9)
    sample, known = scene(0, [(10, 10, 40, 40)]), (np.empty(0, np.int64), np.empty((0, 4)))
    given = np.array([[60.0, 50, 90, 80], [11, 11, 41, 41], [50, 10, 75, 35]])
    (found,) = hard_negatives(toy_data([sample]), lenient, known, 50, {0: given})
    assert sorted(found.boxes.tolist()) == sorted(given[[0, 2]].tolist())
