"""The specs that are worth trying on one class of one shape."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from slidebox.core.boxes import sizes
from slidebox.core.window import Window
from slidebox.data.sample import Sample
from slidebox.planning.geometry import size_range, window_for
from slidebox.planning.symmetry import mirrors_well
from slidebox.specs.files import load_spec
from slidebox.specs.spec import Spec

FEW_IMAGES = 40
"""With fewer that show the object, none can be spared for good."""
POSITIVES, NEGATIVES = 3000, 6000
"""These caps set the memory, however many images there are."""


class Recipe(NamedTuple):
    descriptor: str
    classifier: dict[str, Any]
    cell: int
    cells_across: int


# One filter learns an outline from a handful of objects. Trees need more, unless colour tells.
OUTLINE = Recipe("fhog", {"name": "linear-svm"}, 6, 6)
TREES = Recipe("channels", {"name": "boosted-trees", "trees": 1024, "shrinkage": 0.1}, 4, 8)


def are_few(samples: Sequence[Sample]) -> bool:
    return sum(bool(len(sample.objects)) for sample in samples) < FEW_IMAGES


def candidates(samples: Sequence[Sample]) -> list[Spec]:
    """For samples of one class. The first is the one to take if nothing tells them apart."""
    if any(sample.crop for sample in samples):
        recipes = [OUTLINE]  # trees would learn the made-up context
    else:
        recipes = [OUTLINE, TREES] if are_few(samples) else [TREES]
    outline = _spec(OUTLINE, samples, mirror=True)
    mirror = mirrors_well(outline, samples)
    return [_spec(recipe, samples, mirror) for recipe in recipes]


def _spec(recipe: Recipe, samples: Sequence[Sample], mirror: bool) -> Spec:
    boxes = np.vstack([sample.objects for sample in samples])
    cell = recipe.cell
    window = window_for(boxes, cell, recipe.cells_across)
    least, most = size_range(boxes, window)
    scanner = {"name": "pyramid", "scale_step": 1.12, "min_size": least, "max_size": most}
    if crops := any(sample.crop for sample in samples):
        # A crop is the whole window, and says nothing of how large the object is in a scene.
        columns, rows = (max(2, round(1.3 * side / recipe.cell)) for side in window.object)
        cell = int(np.clip(np.median(sizes(boxes)[:, 1]) // rows, 2, cell))  # never enlarged
        window = Window((columns * cell, rows * cell))
        del scanner["min_size"], scanner["max_size"]
    negatives = min(NEGATIVES, 1000 + 30 * len(boxes))
    backgrounds = max(1, sum(sample.background for sample in samples))
    # Turning a long object moves its ends far, and out of its box.
    rotation = round(10 * min(1, 2 * min(window.object) / max(window.object)), 1)
    training = {
        "mirror": mirror,
        "jitter": min(10 if mirror else 20, POSITIVES // len(boxes) // (1 + mirror)),
        "augment": {"rotation": rotation, "stretch": 0.1, "lighting": 0.2},
        "max_positives": POSITIVES,
        "random_negatives": negatives // 3,
        "rounds": 2,
        "per_round": negatives // 3,
        "per_image": max(25, math.ceil(negatives / 3 / backgrounds)),
        "max_negatives": negatives,
        "spacing": 0.5,
    }
    tables = {
        "window": window,
        "descriptor": {"name": recipe.descriptor, "cell": cell},
        "classifier": recipe.classifier,
        "scanner": scanner,
        "training": training,
        "refine": not (crops or are_few(samples)),
    }
    return load_spec(tables)
