from importlib import resources

import numpy as np
import pytest
import skimage.data
from PIL import Image

import slidebox
from slidebox import SlideboxError, iou

EMPTY = ["coffee", "rocket", "brick", "gravel", "grass", "page", "hubble_deep_field", "moon"]
FACE = np.array([[172.0, 62, 278, 176]])


@pytest.mark.parametrize("name", ["person", "person-classical", "face", "face-classical"])
def test_each_is_small_and_quiet_on_photos_from_elsewhere(name):
    assert (
        len((resources.files("slidebox_plugins.models") / f"{name}.slidebox").read_bytes()) < 10**6
    )
    detector = slidebox.load(name)
    assert detector.label == name.removesuffix("-classical")
    assert (
        sum(len(detector.detect(getattr(skimage.data, photo)())) for photo in EMPTY)
        < len(EMPTY) / 2
    )


@pytest.mark.parametrize("name", ["face", "face-classical"])
@pytest.mark.parametrize("grey", [False, True])
def test_face_finds_the_astronaut(name, grey):
    image = skimage.data.astronaut()
    found = slidebox.load(name).detect(image[..., 1] if grey else image)
    assert iou(found.boxes[:1], FACE) > 0.5


@pytest.mark.parametrize(
    "change",
    [
        lambda image: 0.15 * image,
        lambda image: 0.4 * image + 130,
        lambda image: image * np.where(np.arange(512) < 225, 0.35, 1)[:, None],
        lambda image: Image.fromarray(image).rotate(30, center=(225, 119)),
        lambda image: Image.fromarray(image).rotate(-30, center=(225, 119)),
    ],
    ids=["dim", "haze", "half-shadow", "tilted-left", "tilted-right"],
)
def test_face_holds_up(change):
    found = slidebox.load("face").detect(np.uint8(change(skimage.data.astronaut())))
    assert iou(found.boxes[:1], FACE) > 0.5


@pytest.mark.parametrize("side", [20, 28, 39, 41, 75, 200])
def test_face_gives_a_square_at_any_size_even_in_a_tight_crop(side):
    portrait = Image.fromarray(skimage.data.astronaut()).crop((155, 49, 295, 189))
    zoom = side / 110
    found = slidebox.load("face").detect(portrait.resize((round(140 * zoom),) * 2))
    assert len(found) == 1 and iou(found.boxes, (FACE - (155, 49) * 2) * zoom) > 0.5
    width, height = slidebox.boxes.sizes(found.boxes)[0]
    assert width == pytest.approx(height)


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
