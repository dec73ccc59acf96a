"""Why an object was missed."""

from enum import Enum

import numpy as np

from slidebox.boxes.aligned import boxes_around, centres, intersections, sizes
from slidebox.boxes.geometry import geometry_of
from slidebox.boxes.turned import split_turned
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.protocol import Protocol
from slidebox.support.arrays import Boxes

SIZE_SLACK = 1.15
"""A window still answers to an object that is larger or smaller by this ratio."""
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
    WRONG_SHAPE = "No box with the shape of window.object overlaps it enough to count as a hit."

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").lower()


def reasons(
    detector: StagedDetector, protocol: Protocol, sample: Sample, kept: Boxes, missed: Boxes
) -> list[Reason]:
    """For each of the `missed` objects. `kept` are the detections above the threshold."""
    if sample.crop:
        return [Reason.LOW_SCORE] * len(missed)
    turns = detector.geometry.turns and sample.turned is not None
    if not turns:
        kept, missed = (geometry_of(boxes).bounds(boxes) for boxes in (kept, missed))
    # Only the scanner knows where it looks, and this is its cheap way of telling.
    probes = detector.open(sample.image).scene().random_boxes(PROBES, np.random.default_rng(0))
    heights = sizes(probes[:, :4])[:, 1]
    # Scanning again is the costly part, and is needless with no detection near to give way to.
    around = geometry_of(missed).bounds(missed)
    near = boxes_around(centres(around), 1.5 * sizes(around))
    crowded = intersections(near, geometry_of(kept).bounds(kept)).any()
    passed = detector.scan(sample.image, threads=1)[0] if crowded else kept[:0]

    def any_hit(boxes: Boxes, box: Boxes) -> bool:
        alone = Sample(sample.name, sample.image, box)
        found = Detections(boxes, np.zeros(len(boxes)), np.full(len(boxes), detector.label))
        return bool(protocol.match(alone, found).hits.any())

    def reason(box: Boxes) -> Reason:
        if any_hit(passed, box):
            return Reason.SUPPRESSED
        if turns:  # along its own sides, with the long one as the window has it
            middle, sides, _ = split_turned(box)
            box = boxes_around(
                middle, np.sort(sides)[:, np.argsort(detector.pipeline.window.object)]
            )
        if sizes(box)[0, 1] * SIZE_SLACK < heights.min(initial=np.inf):
            return Reason.TOO_SMALL
        if sizes(box)[0, 1] > SIZE_SLACK * heights.max():
            return Reason.TOO_LARGE
        # The best fit lies between the box as wide as the object and the one as high.
        shape = np.array(detector.pipeline.window.object)
        as_wide, as_high = sizes(box)[0] / shape
        fits = boxes_around(centres(box), np.geomspace(as_wide, as_high, 9)[:, None] * shape)
        return Reason.LOW_SCORE if any_hit(fits, box) else Reason.WRONG_SHAPE

    return [reason(box) for box in missed[:, None]]
