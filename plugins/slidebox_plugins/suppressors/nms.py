"""Greedy non-maximum suppression, for any rule of when two boxes are on one object."""

import numpy as np

from slidebox import Array, Boxes, Indices, best_first, inner_kernel, kernel
from slidebox.components import Mask
from slidebox_plugins.suppressors.box_tree import BoxTree, touching

BY_UNION, BY_SMALLER, BY_DISTANCE, BY_HULL = range(4)


def best_of(
    boxes: Boxes,
    scores: Array,
    reach: Boxes,
    body: Boxes,
    rule: int,
    most: float,
    covered: float = 1,
) -> Indices:
    """Those left when, best first, each drops the worse whose `body` is too far in its `reach`.

    It also drops those with which it shares more than `covered` of the smaller.
    """
    order = best_first(boxes, scores)
    same = reach is body
    reach = reach.take(order, axis=0).astype(np.float64, copy=False)
    body = reach if same else body.take(order, axis=0).astype(np.float64, copy=False)
    return order[_survivors(reach, body, BoxTree.of(body), rule, float(most), float(covered))]


@inner_kernel
def overlap(first: Boxes, second: Boxes, rule: int) -> float:
    """Of two boxes that touch."""
    dimensions = len(first) // 2
    shared = volume = other_volume = hull = 1.0
    for axis in range(dimensions):
        far = dimensions + axis
        shared *= min(first[far], second[far]) - max(first[axis], second[axis])
        volume *= first[far] - first[axis]
        other_volume *= second[far] - second[axis]
        hull *= max(first[far], second[far]) - min(first[axis], second[axis])
    if rule == BY_UNION:
        return shared / (volume + other_volume - shared)
    return shared / (hull if rule == BY_HULL else min(volume, other_volume))


@inner_kernel
def _depth_in_ball(cube: Boxes, point: Boxes) -> float:
    """Above 0 if the point is inside the ball that fills the cube."""
    dimensions = len(cube) // 2
    depth: float = ((cube[dimensions] - cube[0]) / 2) ** 2
    for axis in range(dimensions):
        depth -= (point[axis] - (cube[axis] + cube[dimensions + axis]) / 2) ** 2
    return depth


@kernel
def _survivors(
    reach: Boxes, body: Boxes, tree: BoxTree, rule: int, most: float, covered: float
) -> Mask:
    dimensions, core = reach.shape[1] // 2, np.empty(reach.shape[1])
    # To share more than some part of their union, a box must reach that far into the other.
    inset = min(most, 0.499) if rule == BY_UNION else 0.0
    kept, near = np.ones(len(body), np.bool_), np.empty(len(body), np.int64)
    for best in range(len(body)):
        if not kept[best]:
            continue
        for axis in range(dimensions):
            low, high = reach[best, axis], reach[best, dimensions + axis]
            core[axis] = low + inset * (high - low)
            core[dimensions + axis] = high - inset * (high - low)
        for other in near[: touching(tree, core, near)]:
            if other > best and kept[other]:
                if rule == BY_DISTANCE:
                    kept[other] = not _depth_in_ball(reach[best], body[other]) > most
                else:
                    kept[other] = not overlap(reach[best], body[other], rule) > most
                    if covered < 1 and overlap(reach[best], body[other], BY_SMALLER) > covered:
                        kept[other] = False
    return kept
