"""Finds the boxes that touch a box, in any number of dimensions, without trying them all."""

from typing import NamedTuple

import numpy as np

from slidebox import Boxes, Indices, inner_kernel, kernel

LEAF = 16
FEW = 128
"""So many boxes are searched in any order in less time than it takes to sort them."""


class BoxTree(NamedTuple):
    """A complete binary tree of bounding boxes. Node n has the children 2n and 2n + 1."""

    boxes: Boxes
    """In the order of the leaves."""
    order: Indices
    """The index that each of `boxes` had."""
    bounds: Boxes

    @classmethod
    def of(cls, boxes: Boxes) -> BoxTree:
        return tree_of(boxes, leaf_order(boxes))


def leaf_order(boxes: Boxes) -> Indices:
    return np.arange(len(boxes)) if len(boxes) <= FEW else _z_curve(boxes).argsort()


@kernel
def _z_curve(boxes: Boxes) -> Indices:
    """Keys that keep near boxes together, by interleaving the bits of their centres."""
    count, dimensions = len(boxes), boxes.shape[1] // 2
    keys, places = np.zeros(count, np.int64), np.empty(count)
    for axis in range(dimensions):
        low, high = np.inf, -np.inf
        for index in range(count):
            places[index] = boxes[index, axis] + boxes[index, dimensions + axis]
            low, high = min(low, places[index]), max(high, places[index])
        for index in range(count):
            cell = int((places[index] - low) / (high - low + 1e-9) * 32767)
            for bit in range(15):
                keys[index] |= (cell >> bit & 1) << (bit * dimensions + axis)
    return keys


@inner_kernel
def _enclose(bounds: Boxes, node: int, boxes: Boxes, index: int) -> None:
    dimensions = bounds.shape[1] // 2
    for axis in range(dimensions):
        far = dimensions + axis
        bounds[node, axis] = min(bounds[node, axis], boxes[index, axis])
        bounds[node, far] = max(bounds[node, far], boxes[index, far])


@kernel
def tree_of(unordered: Boxes, order: Indices) -> BoxTree:
    boxes, leaves = np.empty(unordered.shape), 1
    while leaves * LEAF < len(boxes):
        leaves *= 2
    bounds = np.empty((2 * leaves, boxes.shape[1]))
    for node in range(len(bounds)):
        for column in range(boxes.shape[1]):
            bounds[node, column] = np.inf if 2 * column < boxes.shape[1] else -np.inf
    for index in range(len(boxes)):
        for column in range(boxes.shape[1]):
            boxes[index, column] = unordered[order[index], column]
        _enclose(bounds, leaves + index // LEAF, boxes, index)
    for node in range(2 * leaves - 1, 1, -1):
        _enclose(bounds, node // 2, bounds, node)
    return BoxTree(boxes, order, bounds)


@inner_kernel
def _touches(boxes: Boxes, index: int, box: Boxes) -> bool:
    dimensions, apart = len(box) // 2, False
    for axis in range(dimensions):
        far = dimensions + axis
        apart |= (boxes[index, axis] > box[far]) | (boxes[index, far] < box[axis])
    return not apart


@inner_kernel
def touching(tree: BoxTree, box: Boxes, found: Indices) -> int:
    """Put the indices of the boxes that touch `box` at the start of `found`, and count them."""
    leaves, node, count = len(tree.bounds) // 2, 1, 0
    while node:
        if _touches(tree.bounds, node, box):
            if node < leaves:
                node *= 2
                continue
            first = (node - leaves) * LEAF
            for index in range(first, min(first + LEAF, len(tree.boxes))):
                if _touches(tree.boxes, index, box):
                    found[count] = tree.order[index]
                    count += 1
        while node & 1:  # up, until there is a sibling to the right
            node >>= 1
        node += node > 0
    return count
