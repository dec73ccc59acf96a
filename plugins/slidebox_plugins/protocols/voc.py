"""Average precision, by the rules of PASCAL VOC from 2010 on."""

import numpy as np
from attrs import frozen

from slidebox import Detections, Sample, parameter
from slidebox.evaluation import Curve, Matches, Measures, Predictions, Protocol, assign, comparable


@frozen(kw_only=True)
class Voc(Protocol):
    """PASCAL VOC's `ap`: the area under the monotone envelope of precision against recall."""

    name = "voc"
    headline = "ap"

    iou: float = parameter(0.5, "The least overlap of a hit.", above=0, at_most=1)

    def match(self, sample: Sample, found: Detections) -> Matches:
        """A detection gets the object that it overlaps most, difficult or not, or none."""
        sample, boxes = comparable(sample, found)
        regions = sample.ignored & ~sample.difficult
        overlaps = sample.geometry.overlap(boxes, sample.boxes)
        on_region = (overlaps[:, regions] >= self.iou).any(axis=1)
        overlaps[:, regions] = 0
        if overlaps.size:
            overlaps *= np.arange(overlaps.shape[1]) == overlaps.argmax(axis=1)[:, None]
        truth = assign(np.ascontiguousarray(overlaps[:, ~sample.ignored]), self.iou)
        matches = Matches.of(truth, boxes, sample.boxes[regions])
        excused = (overlaps[:, sample.ignored] >= self.iou).any(axis=1) | (on_region & (truth < 0))
        return Matches(truth, matches.ignored | excused)

    def measure(self, predictions: Predictions) -> Measures:
        counts = self.counts(predictions)
        title = f"Precision against recall, at IoU {self.iou:g}"
        return Measures(
            {"ap": counts.average_precision},
            [Curve(title, "Recall", "Precision", counts.recall, counts.precision)],
        )
