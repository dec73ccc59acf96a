"""Why an object was missed."""

from enum import Enum

import numpy as np
from attrs import evolve

from slidebox.core.boxes import boxes_around, centres, intersections, sizes
from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Protocol
from slidebox.support.arrays import Boxes

SIZE_SLACK, SHAPE_SLACK = 1.15, 1.5
PROBES = 20_000


class Reason(Enum):
    """Each with what it means, and what may help."""

    LOW_SCORE = "No window on the object reached the threshold. More examples like it may help."
    SUPPRESSED = (
        "A window on the object passed the threshold, but gave way to a stronger detection. "
        "The suppressor's settings decide this."
    )
    TOO_SMALL = "Smaller than any window of the scan. A lower scanner.min_size would reach it."
    TOO_LARGE = "Larger than any window of the scan. Smaller scales would reach it."
    WRONG_SHAPE = (
        f"Over {SHAPE_SLACK:g} times as wide, or as narrow, for its height as window.object."
    )

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").lower()


def reasons(
    detector: Detector, protocol: Protocol, sample: Sample, kept: Boxes, missed: Boxes
) -> list[Reason]:
    """For each of the `missed` objects. `kept` are the detections above the threshold."""
    if sample.crop:
        return [Reason.LOW_SCORE] * len(missed)
    # Only the scanner knows where it looks, and this is its cheap way of telling.
    probes = detector.pipeline.open(sample.image).random_boxes(PROBES, np.random.default_rng(0))
    heights, shape = sizes(probes)[:, 1], np.divide(*detector.pipeline.window.object)

    def reason(width: float, height: float) -> Reason:
        if height * SIZE_SLACK < heights.min(initial=np.inf):
            return Reason.TOO_SMALL
        if height > SIZE_SLACK * heights.max():
            return Reason.TOO_LARGE
        fits = 1 / SHAPE_SLACK <= width / height / shape <= SHAPE_SLACK
        return Reason.LOW_SCORE if fits else Reason.WRONG_SHAPE

    lost = _suppressed(detector, protocol, sample, kept, missed)
    return [
        Reason.SUPPRESSED if suppressed else reason(*size)
        for suppressed, size in zip(lost, sizes(missed), strict=True)
    ]


def _suppressed(
    detector: Detector, protocol: Protocol, sample: Sample, kept: Boxes, missed: Boxes
) -> list[bool]:
    # Scanning again is the costly part, and is needless with no detection near to give way to.
    if not intersections(boxes_around(centres(missed), 1.5 * sizes(missed)), kept).any():
        return [False] * len(missed)
    boxes, scores = detector.scan(sample.image, threads=1)
    windows = Detections(boxes, scores, np.full(len(boxes), detector.label))
    alone = (evolve(sample, boxes=[box], labels=[""], ignored=[False]) for box in missed)
    return [bool(protocol.match(each, windows).hits.any()) for each in alone]
