"""`locate` and `classify`, and what they are built from."""

import numpy as np
import pytest
from attrs import evolve
from PIL import Image, ImageDraw
from sklearn.kernel_ridge import KernelRidge as Reference

import slidebox
from slidebox import Picture, Sample, iou
from slidebox_plugins.stages.crops import cutting
from slidebox_plugins.stages.crops.examples import Views, jittered, moved
from slidebox_plugins.stages.crops.kernel_ridge import GAMMA, KernelRidge
from toys import draw_target, scene, toy_spec

LENIENT = {"name": "greedy", "measure": "union", "overlap": 0.45}


def trained(samples, *stages):
    spec = toy_spec(stages=list(stages), suppressor=LENIENT, data__validation=0)
    return slidebox.fit(spec, samples, quiet=True).detector


def test_a_crops_moves_lead_to_the_object_as_that_crop_shows_it():
    image, rng = Image.new("L", (300, 300)), np.random.default_rng(0)
    ImageDraw.Draw(image).ellipse((120, 130, 179, 169), 255)
    targets = np.tile([120.0, 130, 180, 170], (30, 1))
    boxes = jittered(targets, 0.1, rng)
    views = Views.draw(boxes, 30, True, True, rng)
    crops = cutting.cut_warped(Picture(image), boxes, 120, 2, views.warps(boxes))
    seen = [Image.fromarray(crop[0] > 127).getbbox() for crop in crops]
    expected = moved(np.tile([30.0, 30, 90, 90], (30, 1)), views.moves(boxes, targets))
    np.testing.assert_allclose(seen, expected, atol=1.6)


def test_a_hazy_crop_is_normalised_to_nearly_the_same():
    plain = scene(0).image[None, None].copy()
    hazy = (0.4 * plain + 130).astype(np.uint8)
    for crops in plain, hazy:
        cutting.normalise(crops)
    assert np.abs(plain.astype(int) - hazy).mean() < 4


def test_with_all_components_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(0, 0.3, (90, 10)).astype(np.float32), rng.random((70, 3))
    ours = KernelRidge.fit(rows[:70], targets, 10, 0.05, rng).predict(rows[70:])
    theirs = Reference(0.05, kernel="rbf", gamma=GAMMA).fit(rows[:70], targets).predict(rows[70:])
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_locate_gives_each_box_its_objects_own_shape():
    shapes = [(20, 20, 68, 46), (40, 20, 66, 68)]
    samples = [scene(seed, [np.add(shapes[seed % 2], seed % 7).tolist()]) for seed in range(30)]
    detector = trained(samples[:20], "locate")
    best = [iou(detector.detect(s.image).boxes[:1], s.boxes).sum() for s in samples[20:]]
    assert min(best) > 0.75  # a square's is at most 0.6


def marked(seed, labels):
    """A plain target, and one with a white spot in it that has these labels."""
    sample = scene(seed, [(8, 20, 48, 60), (62, 30, 102, 70)])
    image = Image.fromarray(sample.image)
    draw_target(image, sample.boxes[1].tolist())
    ImageDraw.Draw(image).rectangle((70, 46, 94, 54), 128)
    boxes = sample.boxes[[0] + [1] * len(labels)]
    return Sample(sample.name, np.array(image), boxes, ["target", *labels])


@pytest.mark.parametrize("labels", [["barred"], ["barred", "target"]])
def test_an_object_gets_two_labels_only_if_the_training_labels_do_that(labels):
    detector = trained([marked(seed, labels) for seed in range(8)], "locate", "classify")
    found, sample = detector.detect(marked(50, labels).image), marked(50, ["barred"])
    on_each = (iou(found.boxes, sample.boxes) > 0.5).T
    assert [sorted(found.labels[own]) for own in on_each] == [["target"], labels]


def test_what_is_ignored_is_not_learned_as_background():
    def with_ignored(seed):
        sample = scene(seed, [(4, 4, 36, 36), (44, 50, 76, 82), (76, 8, 108, 40)])
        return evolve(sample, ignored=[False, True, True])

    detector = trained([with_ignored(seed) for seed in range(8)], "locate", "classify")
    sample = with_ignored(50)
    assert (iou(detector.detect(sample.image).boxes, sample.boxes).max(axis=0) > 0.5).all()
