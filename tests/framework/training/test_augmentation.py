import numpy as np
import pytest
from attrs import evolve

import slidebox
from slidebox import Picture, Sample, Window
from slidebox.boxes import centres
from slidebox.components import Augmentation, in_context
from slidebox.training.augment import varied
from toys import scene, toy_spec, toy_training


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
    assert len(x) == pytest.approx(slidebox.boxes.volumes(box)[0], rel=0.25)


def test_augmentation_does_not_depend_on_the_jobs():
    augment = {"rotation": 10, "blur": 1, "lighting": 0.5, "noise": 0.2, "grey": 0.5}
    one, two = (
        toy_training(8, jobs, training__augment=augment, training__spacing=0.4) for jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.examples.rows, two.examples.rows)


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


def test_nothing_is_learned_from_the_marks_of_augmentation():
    """These objects are as much background as the rest, so noise must not raise a score."""
    box = np.array([[40.0, 30, 72, 62]])
    samples = [
        evolve(scene(seed, []), boxes=box, labels=[""], ignored=[False]) for seed in range(150)
    ]
    spec = toy_spec(
        training__rounds=0,
        training__random_negatives=1500,
        training__jitter=1,
        training__augment={"noise": 1},
    )
    detector, rng = slidebox.fit(spec, samples).detector, np.random.default_rng(0)
    fresh = [scene(seed, []).image for seed in range(500, 560)]
    noisy = [
        (image + rng.normal(0, 12, image.shape)).clip(0, 255).astype(np.uint8) for image in fresh
    ]
    clean, marked = (
        np.concatenate([detector.score_boxes(image, box) for image in images])
        for images in (fresh, noisy)
    )
    assert marked.mean() - clean.mean() < 0.5 * clean.std()
