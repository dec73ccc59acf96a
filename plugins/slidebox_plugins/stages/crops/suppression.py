"""Greedy suppression across classes, which also tells what suppressed each box."""

import numpy as np

from slidebox import Array, Boxes, Indices, best_first, kernel
from slidebox.components import for_kernel
from slidebox_plugins.suppressors.box_tree import BoxTree, touching


def winners(boxes: Boxes, scores: Array, classes: Indices, limits: Array) -> Indices:
    """For each box, the better one that suppresses it, or else itself.

    `limits[a, b]` is what boxes of two classes may share: of their union, and of the smaller.
    """
    order, result = best_first(boxes, scores), np.empty(len(boxes), np.int64)
    ranked, limits = for_kernel(boxes[order], np.float64), for_kernel(limits, np.float64)
    result[order] = order[_winners(ranked, BoxTree.of(ranked), classes[order], limits)]
    return result


@kernel
def _winners(boxes: Boxes, tree: BoxTree, classes: Indices, limits: Array) -> Indices:
    winner, near = np.arange(len(boxes)), np.empty(len(boxes), np.int64)
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    for best in range(len(boxes)):
        if winner[best] != best:
            continue
        for other in near[: touching(tree, boxes[best], near)]:
            if other > best and winner[other] == other:
                shared = 1.0
                for axis in range(2):
                    high = min(boxes[best, axis + 2], boxes[other, axis + 2])
                    shared *= high - max(boxes[best, axis], boxes[other, axis])
                union, smaller = areas[best] + areas[other] - shared, min(areas[best], areas[other])
                limit = limits[classes[best], classes[other]]
                if shared > limit[0] * union or shared > limit[1] * smaller:
                    winner[other] = best
    return winner
