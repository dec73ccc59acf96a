"""Greedy non-maximum suppression."""

from typing import Literal

from attrs import frozen

from slidebox import Array, Boxes, Suppressor, parameter
from slidebox.boxes import turned_nms
from slidebox.components import ACROSS_ANGLES
from slidebox.tracing import TracedDetections, turned_survivors
from slidebox_plugins.suppressors import traced
from slidebox_plugins.suppressors.nms import BY_SMALLER, BY_UNION, best_of


@frozen(kw_only=True)
class Greedy(Suppressor):
    """Keeps the best box, drops those that overlap it, and goes on with the next best."""

    name = "greedy"
    ignores_weaker = True

    overlap: float = parameter(
        0.5, "Boxes that overlap by more are dropped.", at_least=0, at_most=1
    )
    measure: Literal["smaller", "union"] = parameter(
        "smaller", "What the intersection is divided by; smaller also drops parts of an object."
    )

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        rule = BY_UNION if self.measure == "union" else BY_SMALLER
        kept = best_of(boxes, scores, boxes, boxes, rule, self.overlap)
        return boxes[kept], scores[kept]

    def suppress_turned(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        boxes, scores = super().suppress_turned(boxes, scores)
        kept = turned_nms(boxes, scores, *self._limits)
        return boxes[kept], scores[kept]

    def to_onnx(self, found: TracedDetections) -> TracedDetections:
        if self.measure == "union":
            return traced.distinct(found, self.overlap)
        found = found.ranked()
        return found[traced.winners(found, (2, self.overlap)) == found.places]

    def turned_to_onnx(self, found: TracedDetections) -> TracedDetections:
        return turned_survivors(turned_survivors(found, *ACROSS_ANGLES), *self._limits)

    @property
    def _limits(self) -> tuple[float, float]:
        """What two boxes may share: of their union, and of the smaller."""
        return (self.overlap, 1) if self.measure == "union" else (1, self.overlap)
