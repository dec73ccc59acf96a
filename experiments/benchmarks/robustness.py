"""Accuracy on the validation photos of a spec, as they are and made harder.

    python experiments/benchmarks/robustness.py face|person [MODEL]...

SLIDEBOX_DATA must hold `wider-labelled`. These photos were not trained on, but they chose the
settings and threshold of the model. Each cell has the AP, and at the model's own threshold the
recall and the false alarms a photo. Objects below the model's smallest size are ignored.
"""

import sys
from functools import cache, partial
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
from attrs import evolve
from peers import FastestDet, YuNet
from timing import data_folder, header, row

import slidebox
from slidebox.boxes import centres, sizes, volumes
from slidebox.evaluation import Predictions, Protocol
from slidebox.training.groups import grouped, held_out

LEAST = {"face": 26, "person": 100}


def relit(change):
    def changed(sample):
        return evolve(sample, image=np.uint8(change(sample.image).round()))

    return changed


def striped_shadow(image):
    """Stripes as wide as a face or a person, so that most objects lie across an edge."""
    return image * np.where(np.arange(image.shape[1]) // 40 % 2, 0.35, 1)[:, None]


def tilted(sample):
    height, width = sample.image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 30, 1)
    size = np.abs(matrix[:, :2]) @ (width, height)
    matrix[:, 2] += (size - (width, height)) / 2
    image = cv2.warpAffine(sample.image, matrix, size.astype(int), borderValue=(128,) * 3)
    middles = centres(sample.boxes) @ matrix[:, :2].T + matrix[:, 2]
    return evolve(sample, image=image, boxes=slidebox.boxes_around(middles, sizes(sample.boxes)))


@cache
def landmarks_network():
    return YuNet(0.3).network


def in_profile(sample):
    """All other faces are ignored. In profile, YuNet puts the nose to one side of both eyes."""
    network = landmarks_network()
    network.setInputSize(sample.image.shape[1::-1])
    rows = network.detect(np.ascontiguousarray(sample.image[..., ::-1]))[1]
    rows = np.empty((0, 15)) if rows is None else rows
    turned = rows[(rows[:, 8] - rows[:, 4]) * (rows[:, 8] - rows[:, 6]) > 0]
    boxes = np.hstack([turned[:, :2], turned[:, :2] + turned[:, 2:4]])
    ignored = sample.ignored | ~(slidebox.iou(sample.boxes, boxes) > 0.35).any(axis=1)
    return evolve(sample, ignored=ignored, difficult=ignored)


def legs_hidden(sample):
    """The lowest third of each object, behind a piece from elsewhere in the photo."""
    image, other = sample.image.copy(), sample.image[::-1, ::-1]
    for x1, y1, x2, y2 in sample.objects.clip(min=0).astype(int):
        covered = np.s_[y2 - (y2 - y1) // 3 : y2 + 4, x1:x2]
        image[covered] = other[covered]
    return evolve(sample, image=image)


CHANGES = {
    "As they are": lambda sample: sample,
    "Grey": relit(lambda image: image @ (0.299, 0.587, 0.114)),
    "15% of the light": relit(lambda image: 0.15 * image),
    "Haze": relit(lambda image: 0.4 * image + 130),
    "Half shadow": relit(striped_shadow),
}
OWN_CHANGES = {
    "face": {"Tilted by 30°": tilted, "In profile": in_profile},
    "person": {"Legs hidden": legs_hidden},
}


def validation_photos(name):
    """Of WIDER alone, and for faces only those that YuNet did not label."""
    spec = slidebox.load_spec(Path(__file__).parents[1] / f"{name}.toml")
    samples = slidebox.read_sources(spec.data.train, data_folder())
    held = held_out(grouped(samples, 1, 2, 1), spec.data.validation, spec.seed)
    for sample in compress(samples, held):
        if {"face": "wider-face", "person": "wider-labelled"}[name] in str(sample.image):
            ignored = sample.ignored | (sizes(sample.boxes)[:, 1] < LEAST[name])
            pixels = np.atleast_3d(slidebox.images.read_image(sample.image))
            image = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
            yield evolve(sample, image=image, ignored=ignored, difficult=ignored)


def peer(name):
    """With a low threshold, and the one to count at. YuNet's boxes are framed as ours are."""
    network = YuNet(0.1) if name == "face" else FastestDet(0.1)

    def detect(image):
        boxes, scores = network(image)
        if name == "face":
            sides = 1.28 * np.sqrt(volumes(boxes))[:, None]
            boxes = slidebox.boxes_around(centres(boxes), sides * (1, 1))
        return slidebox.Detections(boxes, scores, [name] * len(scores)).ranked()

    return type(network).__name__, detect, type(network)().threshold


def main(name, *models):
    samples, changes = list(validation_photos(name)), CHANGES | OWN_CHANGES[name]
    table = {"name": "voc", "iou": 0.3} if name == "face" else "miss-rate"
    protocol, sides = slidebox.structure(table, Protocol), [] if models else [peer(name)]
    for model in models or (name, f"{name}-classical"):
        detector = slidebox.load(model)
        detect = partial(detector.detect, threshold=detector.score_floor, threads=1)
        sides.append((f"`{model}`", detect, detector.threshold))
    print(f"{len(samples)} photos, {sum(len(sample.objects) for sample in samples)} objects")
    header("Model", *changes)
    for title, detect, threshold in sides:
        cells = []
        for change in changes.values():
            changed = list(map(change, samples))
            counts = protocol.counts(Predictions(changed, [detect(each.image) for each in changed]))
            last = np.count_nonzero(counts.scores >= threshold) - 1
            figures = (
                counts.average_precision,
                counts.recall[last],
                counts.false_alarms_per_image[last],
            )
            cells.append("{:.3f}; {:.2f}, {:.2f}".format(*figures))
        row(title, *cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
