"""The recipe for crops, which show nothing of the objects' surroundings or sizes in a scene."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen

from slidebox import Sample, Spec, load_spec
from slidebox.components import Recipe
from slidebox_plugins.recipes.geometry import crop_window
from slidebox_plugins.recipes.symmetry import symmetries

POSITIVES, NEGATIVES = 3000, 6000
"""These caps set the memory, however many images there are."""


@frozen(kw_only=True)
class LinearFilter(Recipe):
    """`fhog` with `linear-svm`, for crops. Other methods would learn their made-up context."""

    name = "linear-filter"

    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        if not any(sample.crop for sample in samples):
            return None
        boxes = np.vstack([sample.objects for sample in samples])
        window, cell = crop_window(boxes)
        mirror = symmetries(samples, window)[0].keeps_objects
        negatives = min(NEGATIVES, 1000 + 30 * len(boxes))
        backgrounds = max(1, sum(sample.background for sample in samples))
        per_image = max(25, math.ceil(negatives / 3 / backgrounds))
        # Turning a long object moves its ends far, and out of its box.
        rotation = round(10 * min(1, 2 * min(window.size) / max(window.size)), 1)
        jitter = min(20, POSITIVES // len(boxes)) // (1 + mirror)
        # Changes so mild leave no mark to learn, and the negatives would take a third of the time.
        augment = {"rotation": rotation, "stretch": 0.1, "lighting": 0.2, "negatives": 0}
        training = {
            "mirror": mirror,
            "jitter": jitter,
            "augment": augment if jitter else {},
            "max_positives": POSITIVES,
            "random_negatives": negatives // 3,
            "rounds": 2,
            "per_round": negatives // 3,
            "per_image": per_image,
            "max_negatives": negatives,
            "spacing": 0.5 if per_image <= 50 else 1.0,  # its cost grows with the count squared
        }
        return load_spec(
            {
                "window": window,
                "descriptor": {"name": "fhog", "cell": cell},
                "classifier": {"name": "linear-svm"},
                "scanner": {"name": "pyramid", "scale_step": 1.12},
                "training": training,
            }
        )
