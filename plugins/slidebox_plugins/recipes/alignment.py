"""Which way of turning the objects makes them lie alike, and in how many ways they then can."""

import math
from collections.abc import Sequence

import numpy as np

from slidebox import Array, Sample, Window
from slidebox.boxes import split_turned
from slidebox_plugins.descriptors.fhog import Fhog
from slidebox_plugins.scanners.pyramid import Pyramid
from slidebox_plugins.scanners.turning import Pose, Turning

WINDOW, IMAGES, OBJECTS = Window((48, 48), (30, 30)), 60, 240
CLEARLY = 1.3
"""Another pose replaces the labelled one if the objects are so many times as alike in it."""
ALIGNED = 0.2
"""The least likeness that shows angles which were told from edges to be real."""
DIRECTED = 0.025
"""An object differs from its turned copy if the differences of all objects are so alike."""


def pose_and_symmetry(samples: Sequence[Sample]) -> tuple[Pose, int]:
    """The parameters of the `turning` scanner that suit these objects."""
    shown = [sample for sample in samples if len(sample.objects)]
    shown = shown[:: math.ceil(len(shown) / IMAGES)]
    if any(sample.crop for sample in shown) or sum(len(sample.objects) for sample in shown) < 4:
        return "labelled", 1
    other: Pose = "edges" if shown[0].turned is None else "long-side"
    rows, labels, square = _features(shown, "labelled")
    pose: Pose = "labelled"
    its_rows, _, its_square = _features(shown, other)
    alike, its_alike = (_likeness(each[0] - each.mean(axis=0), labels) for each in (rows, its_rows))
    if its_alike > max(CLEARLY * alike, ALIGNED if other == "edges" else 0):
        pose, rows, square = other, its_rows, its_square
    if pose == "labelled" and _likeness(rows[0] - rows[4], labels) > DIRECTED:
        return pose, 1
    return pose, 4 if square and _likeness(rows[0] - rows[2], labels) <= DIRECTED else 2


def _features(samples: Sequence[Sample], pose: Pose) -> tuple[Array, Array, bool]:
    """(eighths of a turn, objects, features), the classes, and whether the boxes are squarish."""
    scanner, each = Turning(scanner=Pyramid(), pose=pose, degrees=0), OBJECTS // len(samples)
    rows, labels, sides = [], [], []
    for sample in scanner.posed(samples):
        scene, boxes = scanner.open(sample.image, WINDOW, Fhog(cell=8)), sample.objects[:each]
        rows.append([scene.rows(boxes + np.eye(5)[4] * 45 * eighth) for eighth in range(8)])
        labels.append(sample.object_labels[:each])
        sides.append(np.sort(split_turned(boxes)[1]))
    short, long = np.vstack(sides).T
    return np.concatenate(rows, axis=1), np.concatenate(labels), bool(np.median(long / short) < 1.2)


def _likeness(rows: Array, labels: Array) -> float:
    """The mean cosine between two objects of one class."""
    rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
    pairs = (labels[:, None] == labels) & ~np.eye(len(labels), dtype=np.bool_)
    return float((rows @ rows.T)[pairs].mean()) if pairs.any() else 0.0
