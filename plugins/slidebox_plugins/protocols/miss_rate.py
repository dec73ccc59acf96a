"""The log-average miss rate of the Caltech pedestrian benchmark (Dollár et al., 2012)."""

import numpy as np
from attrs import frozen

from slidebox import Boxes, Detections, Sample, boxes_around, iou, parameter
from slidebox.boxes import centres, sizes
from slidebox.evaluation import Curve, Matches, Measures, Predictions, Protocol, assign


@frozen(kw_only=True)
class MissRate(Protocol):
    """`log_average_miss_rate`: the geometric mean from 0.01 to 1 false alarms per image."""

    name = "miss-rate"
    headline = "log_average_miss_rate"
    lower_is_better = True

    iou: float = parameter(0.5, "The least overlap of a hit.", above=0, at_most=1)
    aspect: float = parameter(
        0.41, "Every box's width is set to this share of its height; 0 leaves it.", at_least=0
    )

    def match(self, sample: Sample, found: Detections) -> Matches:
        boxes = self._reshaped(found.boxes)
        truth = assign(iou(boxes, self._reshaped(sample.objects)), self.iou)
        return Matches.of(truth, boxes, sample.ignore_regions)

    def measure(self, predictions: Predictions) -> Measures:
        counts = self.counts(predictions)
        rates, misses = counts.false_alarms_per_image, 1 - counts.recall
        # The last point at or below each rate; before the first one, everything is missed.
        reached = np.searchsorted(rates, np.logspace(-2, 0, 9) * (1 + 1e-12), side="right")
        sampled = np.append(1, misses)[reached]
        average = np.exp(np.log(sampled.clip(min=1e-10)).mean())
        title = "Miss rate against false alarms"
        curve = Curve(title, "False alarms per image", "Miss rate", rates, misses, logarithmic=True)
        return Measures({"log_average_miss_rate": average}, [curve])

    def _reshaped(self, boxes: Boxes) -> Boxes:
        if not self.aspect:
            return boxes
        return boxes_around(centres(boxes), sizes(boxes)[:, 1:] * (self.aspect, 1))
