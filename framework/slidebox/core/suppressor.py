"""Suppressor: from many hits on an object to one."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from slidebox.core.detections import Detections
from slidebox.core.learner import Learner
from slidebox.support.arrays import Array, Boxes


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

    def suppress_each_class(self, found: Detections) -> Detections:
        """`suppress` among the detections of each label."""
        if not len(found):
            return found
        if len(names := np.unique(found.labels)) > 1:
            own = [self.suppress_each_class(found[found.labels == name]) for name in names]
            return Detections.joined(own)
        boxes, scores = self.suppress(found.boxes, found.scores)
        return Detections(boxes, scores, np.full(len(scores), names[0]), found.geometry)
