"""Average precision, by the rules of PASCAL VOC from 2010 on."""

import numpy as np
from attrs import frozen

from slidebox import (
    Curve,
    Detections,
    Matches,
    Measures,
    Protocol,
    Sample,
    Trial,
    assign,
    iou,
    parameter,
)


@frozen(kw_only=True)
class Voc(Protocol):
    """PASCAL VOC's `ap`: the area under the monotone envelope of precision against recall."""

    name = "voc"
    headline = "ap"

    iou: float = parameter(0.5, "The least overlap of a hit.", above=0, at_most=1)

    def match(self, sample: Sample, found: Detections) -> Matches:
        overlaps = iou(found.boxes, sample.objects)
        if overlaps.size:  # a detection whose best object is taken gets no second choice
            overlaps *= np.arange(overlaps.shape[1]) == overlaps.argmax(axis=1)[:, None]
        matches = Matches.of(assign(overlaps, self.iou), found.boxes, sample.ignore_regions)
        on_ignored = (iou(found.boxes, sample.ignore_regions) >= self.iou).any(axis=1)
        return Matches(matches.truth, matches.ignored | (on_ignored & ~matches.hits))

    def measure(self, trial: Trial) -> Measures:
        tally = self.tally(trial)
        title = f"Precision against recall, at IoU {self.iou:g}"
        return Measures(
            {"ap": tally.average_precision},
            [Curve(title, "Recall", "Precision", tally.recall, tally.precision)],
        )
