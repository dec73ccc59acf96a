"""Suppressor: from many hits on an object to one."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.boxes.turned import rotate, split_turned, turned_boxes, turned_nms
from slidebox.core.detections import Detections
from slidebox.core.learner import Learner
from slidebox.support.arrays import Array, Boxes
from slidebox.tracing.detections import TracedDetections

ACROSS_ANGLES = 0.4, 0.6
"""Turned boxes are on one object if they share more of their union, or of the smaller."""


class Suppressor(Learner, ABC):
    """Merges the windows that fire on one object."""

    kind = "suppressor"
    ignores_weaker: ClassVar[bool] = False
    """Whether a box's fate depends on better boxes alone, and no score rises.

    If so, windows under the threshold are dropped before it runs, which is faster.
    """

    @abstractmethod
    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        """The boxes and scores that remain, whatever order they came in."""

    def suppress_each_angle(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        """`suppress` among the turned boxes of each angle, as seen with the head tilted by it."""
        middles, sides, angles = split_turned(boxes)
        distinct, places, counts = np.unique(angles, return_inverse=True, return_counts=True)
        alone = (
            counts == 1
        ) & self.ignores_weaker  # other suppressors may count or drop a lone box
        parts = [(boxes[alone[places]], scores[alone[places]])]
        for angle in distinct[~alone]:
            own = angles == angle
            seen = boxes_around(rotate(middles[own], -angle), sides[own])
            kept, values = self.suppress(seen, scores[own])
            parts.append((turned_boxes(rotate(centres(kept), angle), sizes(kept), angle), values))
        return np.vstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])

    def suppress_turned(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        """`suppress` for turned boxes. By default: at each angle, and then greedily across them."""
        boxes, scores = self.suppress_each_angle(boxes, scores)
        kept = turned_nms(boxes, scores, *ACROSS_ANGLES)
        return boxes[kept], scores[kept]

    def suppress_each_class(self, found: Detections, across_angles: bool = True) -> Detections:
        """`suppress` among the detections of each label."""
        if not len(found):
            return found
        if np.count_nonzero(found.labels != found.labels[0]):
            own = [found[found.labels == name] for name in np.unique(found.labels)]
            return Detections.joined([self.suppress_each_class(o, across_angles) for o in own])
        turned = self.suppress_turned if across_angles else self.suppress_each_angle
        suppress = turned if found.geometry.turns else self.suppress
        boxes, scores = suppress(found.outlines, found.scores)
        return Detections(boxes, scores, found.labels[:1].repeat(len(scores)), found.geometry)

    def to_onnx(self, found: TracedDetections) -> TracedDetections:
        """`suppress_each_class` for at least one traced detection."""
        raise self.not_exportable()

    def turned_to_onnx(self, found: TracedDetections) -> TracedDetections:
        """The same for turned boxes."""
        raise self.not_exportable(" for turned boxes")
