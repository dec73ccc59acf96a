"""Whether an object's mirror image, or the object on its side, is such an object too.

So it is for a face in a mirror and a cell on its side, and not for an arrow. Each changed object is
compared with its nearest neighbour among the others.
"""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen

from slidebox import Array, Sample, Window
from slidebox.components import in_context
from slidebox_plugins.stages.classify import Classify
from slidebox_plugins.stages.crops.examples import MIRRORED, PLAIN, TURNED, Views, jittered

IMAGES, OBJECTS = 200, 400
ALIKE = 0.75
"""A changed object is at least this share as like its neighbour as the plain one is."""
CONFUSED = 0.4
"""The share of a class's changed objects that look like another class, from which they are one."""


@frozen
class Symmetry:
    """What one change does to the objects."""

    keeps_objects: bool
    keeps_classes: bool
    """Not so if, say, a mirror makes a left turn a right turn."""


def symmetries(samples: Sequence[Sample], window: Window) -> tuple[Symmetry, Symmetry]:
    """Of a mirroring and of a quarter turn."""
    (plain, mirrored, turned), labels = _features(samples, window)
    return _judge(plain, mirrored, labels), _judge(plain, turned, labels)


def _features(samples: Sequence[Sample], window: Window) -> tuple[Array, Array]:
    """(changes, objects, features): how each differs from the surroundings, at unit length."""
    shown = [sample for sample in samples if len(sample.objects)]
    shown = shown[:: math.ceil(len(shown) / IMAGES)]
    stage, rng, each = Classify(context=1.15), np.random.default_rng(0), OBJECTS // len(shown)
    objects, around, labels = [], [], []
    for sample in shown:
        sample = in_context(sample, window)
        picture, boxes = stage.open(sample.image), sample.objects[:each]
        views = [Views.alike(change, len(boxes)) for change in (PLAIN, MIRRORED, TURNED)]
        objects.append(np.stack([stage.rows(picture, boxes, view) for view in views]))
        around.append(
            stage.rows(picture, jittered(np.resize(boxes, (each // 10 + 2, 4)), 0.7, rng))
        )
        labels += sample.object_labels[:each].tolist()
    rows = np.vstack([*np.concatenate(objects, axis=1), *around])
    stage.standardise(rows)
    rows = rows[: 3 * len(labels)] - rows[3 * len(labels) :].mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    return rows.reshape(3, len(labels), -1), np.array(labels)


def _judge(plain: Array, changed: Array, labels: Array) -> Symmetry:
    before, after = plain @ plain.T, changed @ plain.T
    if len(labels) == 1:
        return Symmetry(alike := bool(after[0, 0] > ALIKE), alike)
    # An object is not compared with itself, which would favour the plain ones.
    np.fill_diagonal(before, -1)
    np.fill_diagonal(after, -1)
    nearest = before.max(axis=1)
    if np.median(after.max(axis=1) - ALIKE * nearest) < 0:
        return Symmetry(False, False)
    same = labels[:, None] == labels
    rival = after.max(axis=1, where=~same, initial=-1)
    was_right = labels[before.argmax(axis=1)] == labels
    confused = was_right & (labels[after.argmax(axis=1)] != labels) & (rival > 0.9 * nearest)
    # With few of a class, only a clear likeness to another tells.
    confused = np.where(same.sum(axis=1) < 4, rival > nearest + 0.15, confused)
    return Symmetry(True, bool((same @ confused.astype(float) < CONFUSED * same.sum(axis=1)).all()))
