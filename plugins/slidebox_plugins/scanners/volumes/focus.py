"""Focus of attention: where a permissive 2D detector's hits in two views agree."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import Factory, frozen

from slidebox import (
    Array,
    Boxes,
    Detector,
    Sample,
    SlideboxError,
    boxes_around,
    fit,
    load,
    load_spec,
    parameter,
)
from slidebox.boxes import centres, sizes
from slidebox.components import TrainingData, log
from slidebox.multiview import Camera, in_frame, outlines, read_views, set_upright, triangulate

MOST_HITS = 100
"""In one view. Pairs grow with the square of this."""
SIZE_SLACK = 1.4


@frozen(kw_only=True)
class Focus:
    """Scores only the volumes near points that a 2D model finds in two views."""

    model: str | None = parameter(
        None, "Any 2D model. If left out, one is trained on the labels as the views show them."
    )
    spec: dict[str, Any] = parameter(Factory(dict), "Tables for the spec of that training.")
    threshold: float | None = parameter(
        None, "For the 2D model; if left out, halfway from its own down to its floor."
    )
    tolerance: float = parameter(
        0.25, "How far two rays may pass their meeting point, in widths of the volume.", above=0
    )
    reach: float = parameter(
        0.6, "Volumes this near a meeting point are scored, in their own sizes.", above=0
    )

    def finder(self, data: TrainingData, size: Array, rolls: Sequence[float]) -> Detector:
        if self.model:
            finder = load(self.model)
            if not finder.geometry.planar:
                raise SlideboxError(f"The focus needs a 2D model, which {self.model} is not.")
            return finder
        log.info("Training the 2D model of the focus")
        ratio = float(size[:2].mean() / size[2])
        window = {"size": [24, 24], "object": [18, 18]}
        if ratio < 2 / 3:
            window = {"size": [24, 48], "object": [max(1, round(42 * ratio)), 42]}
        tables = {
            "seed": data.seed,
            "window": window,
            "descriptor": {"name": "hog", "cell": 4},
            "scanner": {"name": "pyramid", "scale_step": 1.15},
            "training": {"rounds": 1, "random_negatives": 2000, "per_round": 2000},
        }
        pictures = [view for sample in data.samples for view in view_samples(sample, rolls)]
        return fit(load_spec(tables | self.spec), pictures, jobs=data.jobs).detector

    def cut(self, finder: Detector) -> float:
        halfway = (finder.threshold + finder.score_floor) / 2
        return halfway if self.threshold is None else self.threshold

    def points(self, cameras: Sequence[Camera], hits: Sequence[Boxes], size: Array) -> Array:
        """Where pairs of hits meet.

        Two rays meet exactly if each hit is on the other's epipolar line. Measured in the world,
        the tolerance needs no fundamental matrix and holds under lens distortion.
        """
        met = [np.empty((0, 3))]
        for views in itertools.combinations(range(len(cameras)), 2):
            first, second = (hits[view][:MOST_HITS] for view in views)
            pairs = np.repeat(first, len(second), axis=0), np.tile(second, (len(first), 1))
            pixels = np.stack([centres(boxes) for boxes in pairs], axis=1)
            points, misses = triangulate([cameras[view] for view in views], pixels)
            (near,) = (misses <= self.tolerance * size.min()).nonzero()
            # A chance meeting is mostly at a depth that does not suit the size of the hits.
            for view, boxes in zip(views, pairs, strict=True):
                expected = outlines(cameras[view], boxes_around(points[near], size))
                ratio = sizes(expected)[:, 1] / sizes(boxes[near])[:, 1]
                near = near[(ratio < SIZE_SLACK) & (ratio > 1 / SIZE_SLACK)]
            met.append(points[near])
        return np.vstack(met)


def view_samples(sample: Sample, rolls: Sequence[float]) -> list[Sample]:
    """An instant as a 2D sample for each view. Objects that are mostly outside are ignored."""
    samples = []
    frames, cameras = set_upright(*read_views(sample.image), rolls)
    for view, camera in enumerate(cameras):
        boxes = outlines(camera, sample.boxes)
        kept = in_frame(camera, boxes, 0.01)
        ignored = (sample.ignored | ~in_frame(camera, boxes))[kept]
        name = f"{sample.name} view {view + 1}"
        image = frames[view] if rolls and rolls[view] else sample.image.images[view]
        samples.append(
            Sample(name, image, boxes[kept], sample.labels[kept], ignored, sample.background)
        )
    return samples
