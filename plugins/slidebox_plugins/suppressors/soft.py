"""Suppression that lowers a score where it cannot be sure."""

from attrs import evolve, frozen

from slidebox import Array, Boxes, Suppressor, best_first, parameter
from slidebox.tracing import TracedDetections
from slidebox_plugins.suppressors import traced
from slidebox_plugins.suppressors.nms import BY_SMALLER, BY_UNION, best_of


@frozen(kw_only=True)
class Soft(Suppressor):
    """Drops clear duplicates, and only lowers the score of a box that lies partly in a better one.

    Such a box is a part of the object, or a neighbour half hidden behind it.
    """

    name = "soft"
    ignores_weaker = True

    duplicate: float = parameter(0.5, "Boxes with a higher IoU are dropped.", at_least=0, at_most=1)
    overlap: float = parameter(
        0.65, "Boxes with more of the smaller one shared are lowered.", at_least=0, at_most=1
    )
    penalty: float = parameter(
        2.0, "By how much, in the scores' own units.", at_least=0, at_most=1e6
    )

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        distinct = best_of(boxes, scores, boxes, boxes, BY_UNION, self.duplicate)
        boxes, scores = boxes[distinct], scores[distinct]
        clear = best_of(boxes, scores, boxes, boxes, BY_SMALLER, self.overlap)
        if len(clear) == len(boxes):
            return boxes, scores
        lowered = scores - self.penalty
        lowered[clear] = scores[clear]
        order = best_first(boxes, lowered)
        return boxes[order], lowered[order]

    def to_onnx(self, found: TracedDetections) -> TracedDetections:
        found = traced.distinct(found, self.duplicate)
        lowered = traced.winners(found, (2, self.overlap)) != found.places
        return evolve(found, scores=found.scores - self.penalty * lowered)
