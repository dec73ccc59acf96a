"""What `train` does with its built-in recipes."""

import numpy as np
import pytest
from attrs import evolve
from PIL import Image, ImageDraw

import slidebox
from slidebox import Sample, SlideboxError, Window, iou
from slidebox_plugins.networks import pretrained
from slidebox_plugins.recipes.staged import Classical
from slidebox_plugins.recipes.symmetry import Symmetry, symmetries
from toys import scene, write_voc

ARROW = np.array([(0, 14), (22, 14), (22, 0), (40, 20), (22, 40), (22, 26), (0, 26)])
FOUR = [(10, 10, 54, 54), (90, 16, 134, 60), (20, 84, 64, 128), (96, 90, 140, 134)]


def four(seed):
    return scene(seed, FOUR, (150, 150))


def recall(detector, samples):
    found = [iou(s.boxes, detector.detect(s.image).boxes).max(axis=1, initial=0) for s in samples]
    return np.mean(np.concatenate(found) > 0.5)


def arrow(seed, label):
    image = Image.fromarray(scene(seed, []).image)
    outline = ARROW if label == "right" else np.array([40, 40]) - ARROW
    ImageDraw.Draw(image).polygon((outline + 30).ravel().tolist(), 250, 0, 2)
    return Sample(str(seed), np.array(image), [(30, 30, 70, 70)], [label])


@pytest.mark.parametrize("count", [2, 12])
def test_only_what_is_symmetric_is_mirrored_or_turned(count):
    window, yes, no = Window((32, 32)), Symmetry(True, True), Symmetry(False, False)
    assert symmetries([scene(seed) for seed in range(count)], window) == (yes, no)
    assert symmetries([arrow(seed, "right") for seed in range(count)], window) == (no, no)
    both = [arrow(seed, ("left", "right")[seed % 2]) for seed in range(count)]
    assert symmetries(both, window)[0] == Symmetry(True, False)


def test_the_memory_that_a_spec_asks_for_stops_growing():
    few, many = (Classical().spec([four(0), four(1)] * copies) for copies in (60, 600))
    assert few.stages == many.stages and few.training.max_negatives == many.training.max_negatives


def test_one_image_is_enough_also_for_dim_hazy_and_half_size_copies(tmp_path):
    detector = slidebox.train(write_voc(tmp_path, [four(0)]), classical=True).detector
    unseen = [four(seed) for seed in range(100, 104)]
    assert detector.threshold == 0.5 and recall(detector, unseen) == 1
    for gain, offset in (0.3, 0), (0.35, 140):
        faded = [evolve(s, image=(gain * s.image + offset).astype(np.uint8)) for s in unseen]
        assert recall(detector, faded) > 0.9
    halved = [
        evolve(s, image=Image.fromarray(s.image).reduce(2), boxes=s.boxes / 2) for s in unseen
    ]
    assert recall(detector, halved) > 0.9


def test_partial_labels(tmp_path):
    labels = write_voc(tmp_path, [four(seed).select([seed]) for seed in range(4)])
    detector, unseen = slidebox.train(labels, classical=True, partial=True).detector, four(100)
    assert recall(detector, [unseen]) == 1 and len(detector.detect(unseen.image)) == 4


def test_one_crop_as_a_template(tmp_path):
    Image.fromarray(four(0).image).crop(FOUR[0]).save(crop := tmp_path / "ring.png")
    trained, unseen = slidebox.train(crop, classical=True), four(100)
    assert trained.validation is None and recall(trained.detector, [unseen]) == 1
    # One crop shows no background, so some scenes have a false alarm, weaker than the objects.
    found = [trained.detector.detect(four(seed).image) for seed in range(100, 110)]
    assert all((iou(unseen.boxes, each.boxes[:4]).max(axis=1) > 0.5).all() for each in found)
    assert sum(map(len, found)) <= 45 and set(found[0].labels) == {"ring"}
    with pytest.raises(SlideboxError, match="none of these formats"):
        slidebox.evaluate(trained.detector, crop)


@pytest.mark.parametrize("stated", [None, (3000, 4020)])
def test_a_deep_crop_keeps_its_units(stated, tmp_path):
    def deep(sample):
        return evolve(sample, image=sample.image.astype(np.uint16) * 4 + 3000)

    Image.fromarray(deep(four(0)).image).crop(FOUR[0]).save(crop := tmp_path / "ring.png")
    detector = slidebox.train(crop, classical=True, range=stated).detector
    assert recall(detector, [deep(four(100))]) == 1


def test_a_blank_crop_is_refused(tmp_path):
    Image.new("L", (30, 30), 9).save(crop := tmp_path / "blank.png")
    with pytest.raises(SlideboxError, match="shows no object"):
        slidebox.train(crop, classical=True)


def test_without_weights_it_says_so_once_and_trains_classically(tmp_path, cli, monkeypatch):
    def refuse(name, folder):
        raise pretrained.NoWeightsError("Cannot download.")

    command = "train", write_voc(tmp_path / "labels", [four(0)]), "-o", tmp_path / "model"
    assert "pretrained:" in cli(*command)[1]
    monkeypatch.setattr(pretrained, "weights_file", refuse)
    assert len(slidebox.load(tmp_path / "model").detect(four(0).image))
    status, output, errors = cli(*command)
    assert status == 0 and "classical:" in output and errors.count("Cannot download") == 1
    assert "Cannot download" not in cli(*command, "--classical")[2]
