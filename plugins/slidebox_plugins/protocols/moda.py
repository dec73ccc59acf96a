"""The CLEAR measures of detection in the world: MODA and MODP."""

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Detections, Sample, SlideboxError, parameter
from slidebox.boxes import centres, sizes
from slidebox.evaluation import Curve, Matches, Measures, Predictions, Protocol, assign


@frozen(kw_only=True)
class Moda(Protocol):
    """`moda` and `modp` at the model's threshold, and `ap` in 3D, by the distance to an object.

    Distances are between the middles of the boxes' floors, so for people they are on the ground.
    MODA and MODP match optimally; AP and the choice of the threshold go best score first.
    """

    name = "moda"
    headline = "moda"

    radius: float | None = parameter(
        None, "The reach of a hit; if left out the object's width, 0.5 m for a person.", above=0
    )
    inclusive: bool = parameter(True, "Whether a distance of exactly the radius is a hit.")
    threshold: float | None = parameter(
        None, "Replaces the model's. Of a file of detections, all count if it is left out."
    )

    def match(self, sample: Sample, found: Detections) -> Matches:
        if sample.geometry.planar:
            raise SlideboxError("The protocol moda needs multi-view data.")
        truth = assign(-self._distances(found.boxes, sample.objects), -1.0)
        return Matches.of(truth, found.boxes, sample.ignore_regions)

    def measure(self, predictions: Predictions) -> Measures:
        from scipy.optimize import linear_sum_assignment

        counts = self.counts(predictions)
        own = -np.inf if predictions.threshold is None else predictions.threshold
        threshold = own if self.threshold is None else self.threshold
        hits, false_alarms = list[float](), 0
        for sample, found in zip(predictions.samples, predictions.require_found(), strict=True):
            boxes = found.boxes[found.scores >= threshold]
            distances = self._distances(boxes, sample.objects)
            # One more pair is worth more than any saving of distance.
            rows, columns = linear_sum_assignment(np.where(distances <= 1, distances, 1e6))
            near, truth = distances[rows, columns] <= 1, np.full(len(boxes), -1)
            truth[rows[near]] = columns[near]
            hits += distances[rows[near], columns[near]].tolist()
            false_alarms += int(Matches.of(truth, boxes, sample.ignore_regions).false_alarms.sum())

        figures = {
            "moda": (len(hits) - false_alarms) / predictions.objects,
            "modp": 1 - float(np.mean(hits)) if hits else 0.0,
            "ap": counts.average_precision,
        }
        title = "Precision against recall, in 3D"
        return Measures(
            figures, [Curve(title, "Recall", "Precision", counts.recall, counts.precision)]
        )

    def _distances(self, boxes: Boxes, objects: Boxes) -> Array:
        """In radii, with rounding errors removed, since grids put many pairs at exactly one."""
        if not len(boxes) or not len(objects):
            return np.zeros((len(boxes), len(objects)))
        ours, theirs = (np.column_stack([centres(b)[:, :2], b[:, 2]]) for b in (boxes, objects))
        radii = self.radius or sizes(objects)[:, :2].mean(axis=1)
        distances = np.asarray(np.linalg.norm(ours[:, None] - theirs, axis=2) / radii).round(9)
        return distances if self.inclusive else np.where(distances == 1, 2, distances)
