"""The specs that are worth trying on one class of one shape."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from slidebox.data.sample import Sample
from slidebox.planning.geometry import CELL, crop_window, size_range, window_for
from slidebox.planning.symmetry import mirrors_well
from slidebox.specs.files import load_spec
from slidebox.specs.spec import Spec

FEW_IMAGES = 40
"""With fewer that show the object, none can be spared for good."""
POSITIVES, NEGATIVES = 3000, 6000
"""These caps set the memory, however many images there are."""


def are_few(samples: Sequence[Sample]) -> bool:
    return sum(bool(len(sample.objects)) for sample in samples) < FEW_IMAGES


def candidates(samples: Sequence[Sample]) -> list[Spec]:
    """For samples of one class. The first is the one to take if nothing tells them apart."""
    boxes = np.vstack([sample.objects for sample in samples])
    scanner: dict[str, Any] = {"name": "pyramid", "scale_step": 1.12}
    if crops := any(sample.crop for sample in samples):  # they say nothing of sizes in a scene
        window, cell = crop_window(boxes)
    else:
        window, cell = window_for(boxes), CELL
        scanner["min_size"], scanner["max_size"] = size_range(boxes, window)
    outline = {
        "window": window,
        "descriptor": {"name": "fhog", "cell": cell},
        "classifier": {"name": "linear-svm"},
        "scanner": scanner,
    }
    mirror = mirrors_well(load_spec(outline), samples)
    outline["training"] = _training(samples, window.object, mirror)
    if crops:  # trees would learn the context that is made up for them
        return [load_spec(outline)]
    trees = outline | {"descriptor": {"name": "channels", "cell": cell}}
    if are_few(samples):
        # One filter learns an outline from a handful of objects. Trees win where colour tells.
        small = {"name": "boosted-trees", "trees": 256}
        return [load_spec(outline), load_spec(trees | {"classifier": small})]
    large = {"name": "boosted-trees", "trees": 1024, "shrinkage": 0.1}
    return [load_spec(trees | {"classifier": large, "refine": True}, {"scanner.scale_step": 1.08})]


def _training(samples: Sequence[Sample], size: tuple[float, float], mirror: bool) -> dict[str, Any]:
    objects = sum(len(sample.objects) for sample in samples)
    negatives = min(NEGATIVES, 1000 + 30 * objects)
    backgrounds = max(1, sum(sample.background for sample in samples))
    per_image = max(25, math.ceil(negatives / 3 / backgrounds))
    # Turning a long object moves its ends far, and out of its box.
    rotation = round(10 * min(1, 2 * min(size) / max(size)), 1)
    jitter = min(20, POSITIVES // objects) // (1 + mirror)
    # Changes so mild leave no mark to learn, and the negatives would take a third of the time.
    augment = {"rotation": rotation, "stretch": 0.1, "lighting": 0.2, "negatives": 0}
    return {
        "mirror": mirror,
        "jitter": jitter,
        "augment": augment if jitter else {},
        "max_positives": POSITIVES,
        "random_negatives": negatives // 3,
        "rounds": 2,
        "per_round": negatives // 3,
        "per_image": per_image,
        "max_negatives": negatives,
        "spacing": 0.5 if per_image <= 50 else 1.0,  # its cost grows with the square of the count
    }
