from importlib import resources

import numpy as np
import pytest
import skimage.data

import slidebox
from slidebox import SlideboxError, iou

EMPTY = ["coffee", "rocket", "brick", "gravel", "grass", "page", "hubble_deep_field", "moon"]


@pytest.mark.parametrize("name", ["person", "face"])
def test_each_is_small_and_quiet_on_photos_from_elsewhere(name):
    assert (
        len((resources.files("slidebox_plugins.models") / f"{name}.slidebox").read_bytes()) < 10**6
    )
    detector = slidebox.load(name)
    assert detector.label == name
    assert (
        sum(len(detector.detect(getattr(skimage.data, photo)())) for photo in EMPTY)
        < len(EMPTY) / 2
    )


@pytest.mark.parametrize("grey", [False, True])
def test_face_finds_the_astronaut(grey):
    image = skimage.data.astronaut()
    found = slidebox.load("face").detect(image[..., 1] if grey else image)
    assert iou(found.boxes[:1], np.array([[172.0, 62, 278, 176]])) > 0.5


@pytest.mark.parametrize("grey", [False, True])
def test_person_finds_people_in_held_out_photos(data, grey):
    samples = slidebox.read_sources([slidebox.Source("INRIAPerson/Test/annotations")], data)[::8]
    detector, hits, found = slidebox.load("person"), 0, 0
    for sample in samples:
        pixels = slidebox.images.read_image(sample.image)
        boxes = detector.detect(pixels[..., 1] if grey else pixels).boxes
        hits, found = hits + (iou(sample.boxes, boxes) > 0.5).any(axis=1).sum(), found + len(boxes)
    assert hits > 0.7 * sum(len(sample.boxes) for sample in samples) and hits > 0.85 * found


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(SlideboxError, match="Did you mean 'person'"):
        slidebox.load("persons")


def test_a_scan_takes_and_gives_the_models_own_scores():
    face, photo = slidebox.load("face"), skimage.data.astronaut()
    boxes, scores = face.scan(photo)
    assert len(face.scan(photo, face.threshold)[0]) == len(boxes) > len(face.detect(photo)) > 0
    assert scores.min() >= face.threshold
