"""Whether an object's mirror image is that object too: so for a face, and not for an arrow."""

import math
from collections.abc import Sequence

import numpy as np

from slidebox import Array, Pipeline, Sample
from slidebox.boxes import UPRIGHT
from slidebox.components import in_context

IMAGES, BOXES_EACH = 40, 20
ALIKE = 0.6


def mirrors_well(pipeline: Pipeline, samples: Sequence[Sample]) -> bool:
    """Whether the mean object differs from its surroundings as its mirror image does."""
    return mirror_likeness(pipeline, samples) > ALIKE


def mirror_likeness(pipeline: Pipeline, samples: Sequence[Sample]) -> float:
    shown = [sample for sample in samples if len(sample.objects)]
    rng, rows = np.random.default_rng(0), []
    for sample in shown[:: math.ceil(len(shown) / IMAGES)]:
        sample = in_context(sample, pipeline.window)
        scene, boxes = pipeline.open(sample.image), sample.objects[:BOXES_EACH]
        around = UPRIGHT.jitter(np.resize(boxes, (8, 4)), 1, 0, rng)
        usual = np.vstack([scene.rows(around), scene.rows(around, True)]).mean(axis=0)
        rows.append(np.stack([scene.rows(boxes), scene.rows(boxes, True)]) - usual)
    plain, mirrored = np.concatenate(rows, axis=1).astype(np.float64)

    def between_objects(first: Array, second: Array) -> float:
        """An object is not compared with itself, which would favour the plain ones."""
        return float(first.sum(axis=0) @ second.sum(axis=0) - (first * second).sum())

    alike = between_objects(plain, plain)
    return between_objects(plain, mirrored) / alike if alike > 0 else 1.0
