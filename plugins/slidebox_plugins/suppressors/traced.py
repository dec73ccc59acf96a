"""Greedy suppression in an ONNX graph."""

from typing import Any

import numpy as np

from slidebox import Array
from slidebox.boxes import intersections, volumes
from slidebox.tracing import TracedDetections, constant, op, traced_winners

ALL = 2**31 - 1


def distinct(found: TracedDetections, most: float) -> TracedDetections:
    """Those, best first, whose IoU with no better one of their class is over `most`."""
    # Each class is moved to a place of its own, where it meets no other.
    apart = found.boxes + found.classes[:, None] * (found.boxes.max() - found.boxes.min() + 1)
    kept = op("NonMaxSuppression", apart[None], found.scores[None, None], [ALL], [float(most)])
    return found[kept[:, 2]]


def winners(found: TracedDetections, limits: Array | tuple[float, float]) -> Any:
    """For each ranked detection, the better one that suppresses it, or else itself.

    `limits` is what two may share, of their union and of the smaller: one pair for those of one
    class, or a pair for any two classes.
    """
    areas = volumes(found.boxes)

    def overlaps(best: Any) -> Any:
        shared = intersections(found.boxes[best][None], found.boxes)[0]
        if isinstance(limits, tuple):
            shared, (of_union, of_smaller) = shared * (found.classes == found.classes[best]), limits
        else:
            own = constant(limits)[found.classes[best]][found.classes]
            of_union, of_smaller = own[:, 0], own[:, 1]
        union, smaller = areas + areas[best] - shared, np.minimum(areas, areas[best])
        return shared > np.minimum(of_union * union, of_smaller * smaller)

    return traced_winners(found, overlaps)
