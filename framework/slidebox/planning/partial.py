"""Training on images in which only some of the objects have a box."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import iou
from slidebox.core.sample import Sample
from slidebox.detectors.staged import StagedDetector
from slidebox.planning.plan import Subset
from slidebox.specs.spec import Spec
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.training.fit import fit_all


def without_unlabelled(subset: Subset, spec: Spec, jobs: int) -> Subset:
    """The subset with whatever seems to be an object without a box marked to be ignored.

    A scan that learns only random background, and so hardly any object, marks generously. The whole
    detector, trained around those marks, then twice keeps only those that it believes.
    """
    samples, unmined = subset.samples, evolve(spec.training, rounds=0)
    scan = evolve(spec, stages=(), final_suppressor=None, training=unmined, scores="raw")
    for step, leniency in (scan, 0.3), (spec, 0.1), (spec, 0.0):
        detector = fit_all(step, samples, subset.label, jobs)
        floor, boundary = detector.raw_scale
        samples = _marked(subset.samples, detector, boundary + leniency * (floor - boundary), jobs)
    return evolve(subset, samples=samples)


def _marked(
    samples: Sequence[Sample], detector: StagedDetector, bar: float, jobs: int
) -> list[Sample]:
    def mark(sample: Sample) -> Sample:
        boxes = detector.detect(sample.image, bar, threads=1).boxes
        boxes = boxes[iou(boxes, sample.boxes).max(axis=1, initial=0) < 0.3]
        return evolve(
            sample,
            boxes=np.vstack([sample.boxes, boxes]),
            labels=[*sample.labels, *[""] * len(boxes)],
            ignored=[*sample.ignored, *[True] * len(boxes)],
            turned=None
            if sample.turned is None
            else np.vstack([sample.turned, np.pad(boxes, [(0, 0), (0, 1)])]),
        )

    return list(track(ordered_map(mark, samples, jobs), "Unlabelled objects", len(samples)))
