"""Objects at any angle: `turning.py [faces] [aerial] [screws] [cards] [bundled]`, on one thread."""

import logging
import sys
import time

import numpy as np
from PIL import Image
from timing import data_folder, header, row

import slidebox
from slidebox.boxes import TURNED, centres, rotate, sizes, turned_boxes, wrap_angles
from slidebox.evaluation import Predictions, Protocol
from slidebox.images import read_image

COPIES = 8


def turned(sample, angle):
    """The photo turned by Pillow, with its labels."""
    photo = Image.fromarray(read_image(sample.image))
    copy = photo.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    middles = rotate(centres(sample.boxes) - np.divide(photo.size, 2), angle)
    boxes = turned_boxes(middles + np.divide(copy.size, 2), sizes(sample.boxes), angle)
    bounds = TURNED.bounds(boxes)
    return slidebox.Sample(
        sample.name, np.asarray(copy), bounds, ignored=sample.ignored, turned=boxes
    )


def measured(detector, samples, iou):
    """AP, and for each object of each sample the angle that it was found at, or NaN."""
    voc = slidebox.structure({"name": "voc", "iou": iou}, Protocol)
    found = [detector.detect(s.image, detector.score_floor, threads=1) for s in samples]
    angles = [np.full(len(sample.objects), np.nan) for sample in samples]
    for sample, detections, own in zip(samples, found, angles, strict=True):
        if detections.angles is not None:
            matches = voc.judge(sample, detections)
            own[matches.truth[matches.hits]] = detections.angles[matches.hits]
    return voc.counts(Predictions(samples, found)).average_precision, np.concatenate(angles)


def cost(upright, turning, samples):
    """The processor time of both on the same images, taken in turns."""
    images, seconds = [read_image(sample.image) for sample in samples[:10]], np.zeros((4, 2))
    for lap, side in np.ndindex(seconds.shape):
        started = time.process_time()
        for image in images:
            (upright, turning)[side].detect(image, threads=1)
        seconds[lap, side] = (time.process_time() - started) / len(images)
    plain, whole = np.median(seconds[1:], axis=0)
    return f"{1000 * plain:.0f} ms", f"{1000 * whole:.0f} ms", f"{whole / plain:.1f}x"


def on_turned_photos(name, upright, turning, samples, copies=COPIES, iou=0.5):
    turns = np.random.default_rng(0).uniform(-180, 180, copies * len(samples))
    photos = [turned(sample, angle) for sample, angle in zip(samples * copies, turns, strict=True)]
    (plain, _), (ap, angles) = measured(upright, samples, iou), measured(turning, photos, iou)
    errors = angles - np.concatenate([photo.outlines[:, 4] for photo in photos])
    # Heads are tilted in the photos as they were taken, and the labels do not say by how much.
    tilts = np.tile(measured(turning, samples, iou)[1], copies)
    medians = (np.nanmedian(abs(wrap_angles(each))) for each in (errors, errors - tilts))
    row(
        name,
        f"{plain:.3f}",
        f"{ap:.3f}",
        *cost(upright, turning, samples),
        *map("{:.1f}".format, medians),
    )


def both(labels, **options):
    return (slidebox.train(labels, jobs=1, turn=turn, **options).detector for turn in (0, 180))


def suite(name, folder, classes=()):
    upright, turning = both(folder, split="train", classes=classes)
    figures = (
        slidebox.evaluate(d, folder, "test", label=classes, jobs=1) for d in (upright, turning)
    )
    times = cost(upright, turning, slidebox.read_labels(folder, "test"))
    row(name, *(f"{each['ap']:.3f}" for each in figures), *times, "", "")


def faces(data):
    test = slidebox.read_labels(data / "dlib-faces/testing.xml")
    on_turned_photos("dlib-faces, `train`", *both(data / "dlib-faces/training.xml"), test)


def bundled(data):
    # `face` draws larger boxes than dlib's labels.
    for name, labels, every, copies, iou in (
        ("face-classical", "dlib-faces/testing.xml", 1, COPIES, 0.35),
        ("person-classical", "INRIAPerson/Test/annotations", 4, 1, 0.5),
    ):
        model, test = slidebox.load(name), slidebox.read_labels(data / labels)[::every]
        on_turned_photos(
            f"`{name}`, `detect --turn 180`", model, model.turning(180), test, copies, iou
        )


PARTS = {
    "faces": faces,
    "aerial": lambda data: suite("aerial-obb", data / "suite/aerial-obb", ["tennis court"]),
    "screws": lambda data: suite("screws", data / "suite/screws"),
    "cards": lambda data: suite("cards", data / "suite/cards"),
    "bundled": bundled,
}

logging.disable(logging.WARNING)
header(
    "Set",
    "AP upright",
    "AP turning",
    "Upright",
    "Whole circle",
    "Ratio",
    "Off the turn",
    "Off its own angle",
)
for part in sys.argv[1:] or PARTS:
    PARTS[part](data_folder())
