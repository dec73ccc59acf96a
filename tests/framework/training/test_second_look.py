import numpy as np
import pytest
from attrs import evolve

import slidebox
from slidebox import Picture, Sample, SlideboxError, Window, centres, in_context, iou
from slidebox.specs.spec import Augmentation
from slidebox.training.augment import varied
from slidebox.training.negatives import hard_negatives
from toys import scene, toy_spec, toy_training

SCENES = [scene(seed) for seed in range(100, 130)]
COARSE = {
    "scanner__stride": 8,
    "scanner__scale_step": 1.3,
    "training__shift": 0.15,
    "training__jitter": 3,
}


def best_overlaps(detector):
    found = [detector.detect(sample.image, detector.score_floor) for sample in SCENES]
    return np.array([iou(f.boxes[:1], s.boxes).sum() for f, s in zip(found, SCENES, strict=True)])


def test_refinement_moves_boxes_onto_the_object():
    plain, refined = (toy_training(refine=on, **COARSE).detector for on in (False, True))
    assert best_overlaps(refined).mean() > best_overlaps(plain).mean() + 0.08


def test_a_later_stage_mends_a_weak_scan_and_is_saved(tmp_path):
    weak = {"descriptor": {"name": "hog", "cell": 16, "bins": 2}, "scanner__stride": 4}
    stage = {
        "window": {"size": [36, 36], "object": [30, 30]},
        "descriptor": "fhog",
        "reducer": "pls",
        "classifier": "linear-svm",
        "survivors": 30,
    }
    alone = toy_training(30, **weak).detector
    both = toy_training(30, **weak, rescoring=stage, refine=True).detector
    assert (best_overlaps(both) > 0.5).mean() > (best_overlaps(alone) > 0.5).mean() + 0.15
    both.save(tmp_path / "model")
    loaded, image = slidebox.load(tmp_path / "model"), SCENES[0].image
    assert loaded.detect(image, -30).records() == both.detect(image, -30).records() != []


def test_a_later_stage_is_checked_with_the_spec():
    with pytest.raises(SlideboxError, match=r"rescoring\.descriptor: blocks of 14 px"):
        toy_spec(rescoring={"descriptor": {"name": "hog", "cell": 7}, "classifier": "linear-svm"})


@pytest.mark.parametrize("seed", range(4))
def test_an_augmented_object_stays_in_its_box(seed):
    image = np.zeros((200, 200), np.uint8)
    image[60:120, 90:130] = 255
    settings, window = Augmentation(rotation=20, stretch=0.2, blur=1), Window((32, 48), (20, 30))
    patch, box = varied(
        Picture(image),
        np.array([90.0, 60, 130, 120]),
        window,
        settings,
        np.random.default_rng(seed),
    )
    y, x = np.nonzero(np.asarray(patch) > 127)
    np.testing.assert_allclose([x.mean() + 0.5, y.mean() + 0.5], centres(box)[0], atol=0.5)
    assert len(x) == pytest.approx(slidebox.volumes(box)[0], rel=0.25)


def test_augmentation_does_not_depend_on_the_jobs():
    augment = {"rotation": 10, "blur": 1, "lighting": 0.5, "grey": 0.5}
    one, two = (
        toy_training(8, jobs, training__augment=augment, training__spacing=0.4) for jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.examples.rows, two.examples.rows)


def test_spaced_negatives_do_not_overlap(detector):
    lenient = slidebox.LinearScorer(detector.scorer.weights, detector.scorer.bias + 1)
    known = np.empty(0, np.int64), np.empty((0, 4))
    (found,) = hard_negatives(toy_spec(training__spacing=0.4), SCENES[:1], lenient, known, 50, 1)
    assert len(found.boxes) > 10 and np.triu(iou(found.boxes, found.boxes), 1).max() <= 0.4


def test_where_objects_are_unlabelled_only_their_parts_are_mined(detector):
    lenient = slidebox.LinearScorer(detector.scorer.weights, detector.scorer.bias + 5)
    sample = evolve(scene(0, [(10, 5, 95, 90)]), background=False)
    known = np.empty(0, np.int64), np.empty((0, 4))
    assert not hard_negatives(toy_spec(), [sample], lenient, known, 50, 1)
    (found,) = hard_negatives(toy_spec(training__parts=True), [sample], lenient, known, 50, 1)
    assert slidebox.share_inside(found.boxes, sample.boxes).min() >= 0.8
    assert iou(found.boxes, sample.boxes).max() < 0.3


def test_nothing_is_learned_from_the_seam_of_a_crop():
    """These crops are as much background as the scenes, so held-back ones must score like it."""
    crops = [
        Sample(
            "", scene(seed, []).image[30:62, 40:72], [(0, 0, 32, 32)], background=False, crop=True
        )
        for seed in range(200, 500)
    ]
    spec = toy_spec(window={"size": [32, 32]}, training__rounds=0, training__random_negatives=1000)
    detector = slidebox.fit(spec, crops + [scene(seed, []) for seed in range(300)]).detector
    fresh, box = [scene(seed, []).image for seed in range(500, 600)], np.array([[40.0, 30, 72, 62]])
    in_place = np.concatenate([detector.score_boxes(image, box) for image in fresh])
    padded = [
        in_context(Sample("", image[30:62, 40:72], [(0, 0, 32, 32)], crop=True), spec.window)
        for image in fresh
    ]
    cut_out = np.concatenate(
        [detector.score_boxes(sample.image, sample.boxes) for sample in padded]
    )
    assert abs(cut_out.mean() - in_place.mean()) < 0.5 * in_place.std()
