"""Greedy non-maximum suppression, for any rule of when two boxes are on one object."""

import numpy as np

from slidebox import Array, Boxes, Indices, best_first, inner_kernel, kernel
from slidebox.components import for_kernel
from slidebox_plugins.suppressors.box_tree import leaf_order, touching, tree_of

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
    reach, body = for_kernel(reach, np.float64), for_kernel(body, np.float64)
    if not reach.shape == body.shape == (len(order), body.shape[1]):  # kernels check no bounds
        raise ValueError("There must be one score for each box.")
    return _survivors(order, reach, body, leaf_order(body), rule, float(most), float(covered))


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
    order: Indices,
    reach: Boxes,
    body: Boxes,
    leaves: Indices,
    rule: int,
    most: float,
    covered: float,
) -> Indices:
    """They take the place of the first in `order`."""
    tree, count = tree_of(body, leaves), 0
    dimensions, core = reach.shape[1] // 2, np.empty(reach.shape[1])
    # To share more than some part of their union, a box must reach that far into the other.
    inset = min(most, 0.499) if rule == BY_UNION else 0.0
    settled, near = np.zeros(len(body), np.bool_), np.empty(len(body), np.int64)
    for best in order:
        if settled[best]:
            continue
        order[count], settled[best], count = best, True, count + 1
        for axis in range(dimensions):
            low, high = reach[best, axis], reach[best, dimensions + axis]
            core[axis] = low + inset * (high - low)
            core[dimensions + axis] = high - inset * (high - low)
        for other in near[: touching(tree, core, near)]:
            if settled[other]:
                continue
            if rule == BY_DISTANCE:
                settled[other] = _depth_in_ball(reach[best], body[other]) > most
            else:
                settled[other] = overlap(reach[best], body[other], rule) > most or (
                    covered < 1 and overlap(reach[best], body[other], BY_SMALLER) > covered
                )
    return order[:count]
