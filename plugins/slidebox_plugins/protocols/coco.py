"""Average precision, by the rules of COCO."""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from slidebox import Array, Detections, Sample, kernel, parameter
from slidebox.evaluation import (
    MatchCounts,
    Matches,
    Measures,
    Predictions,
    Protocol,
    assign,
    comparable,
)

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
AREAS = {"": (0, 1e10), "_small": (0, 32**2), "_medium": (32**2, 96**2), "_large": (96**2, 1e10)}
HIT, FALSE_ALARM, IGNORED = 0, -1, -2


@frozen(kw_only=True)
class Coco(Protocol):
    """COCO's `coco_ap`, over IoU 0.5 to 0.95, also at 0.5, at 0.75 and by size.

    Ignore regions are COCO's crowds. An object's size is the area of its box.
    """

    name = "coco"
    headline = "coco_ap"

    max_detections: int = parameter(100, "How many count in each image.", at_least=1)

    def measure(self, predictions: Predictions) -> Measures:
        found = predictions.require_found()
        images = predictions.per_image(
            (self, "fates"), lambda: map(self._judged, predictions.samples, found, strict=True)
        )
        scores = np.concatenate([image.scores for image in images])
        areas = np.concatenate([image.object_areas for image in images])
        metrics = {}
        for suffix, (low, high) in AREAS.items():
            if objects := int(((low <= areas) & (areas <= high)).sum()):
                fates = np.hstack([image.fates[suffix] for image in images])
                by_threshold = [_average_precision(scores, fate, objects) for fate in fates]
                metrics[f"coco_ap{suffix}"] = float(np.mean(by_threshold))
                if not suffix:
                    metrics |= {"coco_ap50": by_threshold[0], "coco_ap75": by_threshold[5]}
        return Measures({"ap": metrics["coco_ap"], **metrics})

    def _judged(self, sample: Sample, found: Detections) -> _Judged:
        found = found[: self.max_detections]
        sample, boxes = comparable(sample, found)
        geometry = sample.geometry
        overlaps, areas = geometry.overlap(boxes, sample.objects), geometry.volumes(boxes)
        in_crowd = geometry.share_inside(boxes, sample.ignore_regions).max(axis=1, initial=0)
        object_areas = geometry.volumes(sample.objects)
        fates = {
            suffix: _fates(overlaps, in_crowd, areas, object_areas, float(low), float(high))
            for suffix, (low, high) in AREAS.items()
        }
        return _Judged(found.scores, object_areas, fates)


class _Judged(NamedTuple):
    """One image, with its detections' fates for each of `AREAS`."""

    scores: Array
    object_areas: Array
    fates: dict[str, Array]


@kernel
def _fates(
    overlaps: Array, in_crowd: Array, areas: Array, object_areas: Array, low: float, high: float
) -> Array:
    """(thresholds, detections), when only objects with an area from `low` to `high` count."""
    counted = (low <= object_areas) & (object_areas <= high)
    fates = np.full((len(THRESHOLDS), len(areas)), FALSE_ALARM, np.int64)
    for level, threshold in enumerate(THRESHOLDS):
        hits = assign(overlaps * counted, threshold)
        # What is left may take an object of another size, unless a crowd fits it better.
        spare = overlaps * ~counted
        for row, column in np.ndindex(spare.shape):
            if hits[row] >= 0 or spare[row, column] < in_crowd[row]:
                spare[row, column] = 0
        excused = assign(spare, threshold)
        for row in range(len(areas)):
            if hits[row] >= 0:
                fates[level, row] = HIT
            elif excused[row] >= 0 or in_crowd[row] >= threshold or not low <= areas[row] <= high:
                fates[level, row] = IGNORED
    return fates


def _average_precision(scores: Array, fates: Array, objects: int) -> float:
    counts = MatchCounts.of([(scores, Matches(fates, fates == IGNORED))], objects)
    reached = np.searchsorted(counts.recall, RECALLS, side="left")
    return float(np.append(counts.precision_envelope, 0)[reached].mean())
