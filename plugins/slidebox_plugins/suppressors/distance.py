"""Suppression by the distance between centres."""

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Suppressor, boxes_around, parameter
from slidebox.boxes import centres, sizes
from slidebox_plugins.suppressors.nms import BY_DISTANCE, best_of


@frozen(kw_only=True)
class Distance(Suppressor):
    """Keeps the best box, drops those whose centre is near its own, and goes on."""

    name = "distance"
    ignores_weaker = True

    radius: float = parameter(1.0, "Nearer boxes are dropped.", above=0, at_most=1e9)
    relative: bool = parameter(
        True, "The radius is a share of the kept box's shorter side, not pixels or world units."
    )

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        points = centres(boxes)
        unit = sizes(boxes).min(axis=1, keepdims=True) if self.relative else np.ones(1)
        reach = boxes_around(points, 2 * self.radius * unit)
        kept = best_of(boxes, scores, reach, np.hstack([points, points]), BY_DISTANCE, 0)
        return boxes[kept], scores[kept]
