"""Arithmetic of axis-aligned boxes, in any number of dimensions."""

import numpy as np

from slidebox.support.arrays import Array, Boxes, Indices


def corners(boxes: Boxes) -> tuple[Array, Array]:
    dimensions = boxes.shape[1] // 2
    return boxes[:, :dimensions], boxes[:, dimensions:]


def sizes(boxes: Boxes) -> Array:
    """The extent of each box along each axis."""
    low, high = corners(boxes)
    return np.subtract(high, low)


def centres(boxes: Boxes) -> Array:
    """The middle of each box."""
    low, high = corners(boxes)
    return np.add(low, high) / 2


def volumes(boxes: Boxes) -> Array:
    """The area or volume of each box."""
    product: Array = sizes(boxes).prod(axis=1)
    return product


def boxes_around(centres: Array, sizes: Array) -> Boxes:
    """Boxes of these sizes around these points."""
    half = sizes / 2
    return np.concatenate([centres - half, centres + half], axis=-1)


def intersections(first: Boxes, second: Boxes) -> Array:
    """The area or volume that each of `first` (rows) shares with each of `second` (columns)."""
    (low, high), (other_low, other_high) = corners(first), corners(second)
    shared = np.minimum(high[:, None], other_high) - np.maximum(low[:, None], other_low)
    product: Array = shared.clip(min=0).prod(axis=2)
    return product


def iou(first: Boxes, second: Boxes) -> Array:
    """Intersection over union, for each pair."""
    shared = intersections(first, second)
    return ratio(shared, volumes(first)[:, None] + volumes(second) - shared)


def share_inside(first: Boxes, second: Boxes) -> Array:
    """The share of each of `first` that lies inside each of `second`."""
    return ratio(intersections(first, second), volumes(first)[:, None])


def best_first(boxes: Boxes, scores: Array) -> Indices:
    """Indices by falling score. Ties go by position, so the order of the input does not matter."""
    order = (-scores).argsort()
    ranked = scores[order]
    if np.count_nonzero(ranked[1:] == ranked[:-1]):
        return np.lexsort((*boxes.T[::-1], -scores))
    return order


def ratio(part: Array, whole: Array) -> Array:
    """0 where there is no whole."""
    return np.asarray(np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0))
