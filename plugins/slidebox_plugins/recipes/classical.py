"""The specs that are worth trying on one class of one shape."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from slidebox import Sample, Spec, load_spec
from slidebox.components import Recipe, are_few
from slidebox_plugins.recipes.geometry import CELL, crop_window, size_range, window_for
from slidebox_plugins.recipes.symmetry import mirrors_well

POSITIVES, NEGATIVES = 3000, 6000
"""These caps set the memory, however many images there are."""


@frozen(kw_only=True)
class LinearFilter(Recipe):
    """`fhog` with `linear-svm`: one filter learns an outline from a handful of objects."""

    name = "linear-filter"
    cost = 0.5

    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        suits = are_few(samples) or any(sample.crop for sample in samples)
        return load_spec(_outline(samples)) if suits else None


@frozen(kw_only=True)
class ChannelTrees(Recipe):
    """`channels` with `boosted-trees`, which win where colour tells or images are many."""

    name = "channel-trees"

    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        if any(sample.crop for sample in samples):  # trees would learn their made-up context
            return None
        trees = _outline(samples) | {"descriptor": {"name": "channels", "cell": CELL}}
        if are_few(samples):
            return load_spec(trees | {"classifier": {"name": "boosted-trees", "trees": 256}})
        large = {"name": "boosted-trees", "trees": 1024, "shrinkage": 0.1}
        tables = trees | {"classifier": large, "stages": ["box-regression"]}
        return load_spec(tables, {"scanner.scale_step": 1.08})


def _outline(samples: Sequence[Sample]) -> dict[str, Any]:
    boxes = np.vstack([sample.objects for sample in samples])
    scanner: dict[str, Any] = {"name": "pyramid", "scale_step": 1.12}
    if any(sample.crop for sample in samples):  # they say nothing of sizes in a scene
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
    return outline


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
