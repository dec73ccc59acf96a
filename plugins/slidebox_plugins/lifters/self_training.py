"""A sliding box that learns from a lifted model's results, which are model-labelled."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from slidebox import Detector, Sample, SlideboxError, fit, load_spec
from slidebox.components import counted, log, ordered_map, track
from slidebox.images import with_range
from slidebox.multiview import LiftedDetector, Rig, Views, Volumes, read_views

CONFIDENT = 1.2
"""Of the lifted model's threshold. What scores less is neither an object nor background."""
LEAST_OBJECTS = 20
THRESHOLD = -1.0
"""Under even odds, since the labels lack the hardest objects and so make it too strict."""


def self_trained(
    lifted: LiftedDetector, search: dict[str, Any], instants: Sequence[Views], jobs: int | None
) -> Detector:
    """`search` has further keys for the scanner."""
    if len(lifted.labels) > 1:
        raise SlideboxError("A sliding box learns one class. Lift `model.only(label)` to train it.")
    rig = Rig(read_views(instants[0])[1], lifted.rig.region)  # at the size of the frames

    def labelled(views: Views) -> Sample:
        found, name = lifted.detect(views, lifted.score_floor, threads=1), str(views.images[0])
        doubtful = found.scores < CONFIDENT * lifted.threshold
        frames = tuple(with_range(frame, lifted.pixel_range) for frame in views.images)
        return Sample(
            name,
            Views(frames, rig),
            found.boxes,
            found.labels,
            doubtful,
            group="footage",
            geometry=Volumes(rig),
        )

    samples = list(track(ordered_map(labelled, instants, jobs), "Labelling", len(instants)))
    objects = sum(len(sample.objects) for sample in samples)
    summary = f"{counted(objects, 'confident position')} in {counted(len(samples), 'instant')}"
    if objects < LEAST_OBJECTS:
        raise SlideboxError(
            f"The footage gave {summary}, too few to learn from: {LEAST_OBJECTS} are needed. Check "
            "the cameras' order and the offsets, or lift the model without footage."
        )
    log.info("Training on %s, model-labelled.", summary)
    trained = fit(
        load_spec(_tables(lifted.size, search)), samples, lifted.labels[0], jobs, quiet=True
    )
    return evolve(trained.detector, threshold=THRESHOLD, pixel_range=lifted.pixel_range)


def _tables(size: Sequence[float], search: dict[str, Any]) -> dict[str, Any]:
    """The object takes about 50 cells, whatever its shape, with 2 cells of context round it."""
    aspect = float(np.clip(np.mean(size[:2]) / size[2], 1 / 4, 4))
    sides = [round(28.5 * math.sqrt(aspect)), round(28.5 / math.sqrt(aspect))]
    return {
        "window": {"size": [4 * math.ceil(side / 4) + 16 for side in sides], "object": sides},
        "descriptor": {"name": "fhog", "cell": 4},
        "classifier": {"name": "view-ensemble"},
        "scanner": {"name": "sliding-box", "size": list(size), "visible": 0.15, **search},
        "suppressor": {"name": "distance", "radius": 0.1},
        "stages": ["explain-away"],
        "data": {"validation": 0, "held_together": 3},
        "training": {
            "random_negatives": 1500,
            "rounds": 2,
            "per_round": 1500,
            "per_image": 40,
            "negative_overlap": 0.05,
        },
        "evaluation": {"protocols": ["moda"]},
    }
