import numpy as np
import pytest

import slidebox
from slidebox import SlideboxError, iou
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


@pytest.mark.parametrize("negatives", ["scanned", "survivors"])
def test_a_later_stage_mends_a_weak_scan_and_is_saved(tmp_path, negatives):
    weak = {"descriptor": {"name": "hog", "cell": 16, "bins": 2}, "scanner__stride": 4}
    stage = {
        "window": {"size": [36, 36], "object": [30, 30]},
        "descriptor": "fhog",
        "reducer": "pls",
        "classifier": "linear-svm",
        "survivors": 30,
        "negatives": negatives,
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
