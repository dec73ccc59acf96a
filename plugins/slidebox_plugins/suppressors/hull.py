"""Greedy suppression by dlib's test of overlap."""

from attrs import frozen

from slidebox import Array, Boxes, Suppressor, parameter
from slidebox_plugins.suppressors.nms import BY_HULL, best_of


@frozen(kw_only=True)
class Hull(Suppressor):
    """Like `greedy`, with dlib's two limits on what boxes may share."""

    name = "hull"
    ignores_weaker = True

    overlap: float = parameter(0.3, "Of the box around both.", at_least=0, at_most=1)
    covered: float = parameter(0.6, "Of the smaller box.", at_least=0, at_most=1)

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        kept = best_of(boxes, scores, boxes, boxes, BY_HULL, self.overlap, self.covered)
        return boxes[kept], scores[kept]
