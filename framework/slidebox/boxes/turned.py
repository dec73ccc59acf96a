"""Arithmetic of turned boxes.

A row is x1 y1 x2 y2 of the box before it is turned about its middle, and then the angle: in
degrees, anticlockwise on the screen.
"""

import numpy as np

from slidebox.boxes.aligned import best_first, boxes_around, centres, sizes
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.support.arrays import Array, Boxes, Indices, Mask, for_kernel

CLOCKWISE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def turned_boxes(middles: Array, sides: Array, angles: Array | float) -> Boxes:
    """Boxes of these widths and heights around these points, at these angles."""
    boxes = boxes_around(middles, sides)
    return np.column_stack([boxes, np.full_like(boxes[:, 0], angles)])


def split_turned(boxes: Boxes) -> tuple[Array, Array, Array]:
    """The inverse of `turned_boxes`. Upright boxes have the angle 0."""
    angles = boxes[:, 4] if boxes.shape[1] > 4 else np.zeros(len(boxes))
    return centres(boxes[:, :4]), sizes(boxes[:, :4]), angles


def wrap_angles(angles: Array, period: float = 360) -> Array:
    """Each as the equal angle that is above minus half a period, and at most half of one."""
    return np.subtract(period / 2, (period / 2 - angles) % period)


def rotate(points: Array, angles: Array | float) -> Array:
    """Points or vectors (..., 2), turned about the origin."""
    x, y, radians = points[..., 0], points[..., 1], np.radians(angles)
    cosine, sine = np.cos(radians), np.sin(radians)
    return np.stack([x * cosine + y * sine, y * cosine - x * sine], axis=-1)


def corners_of(boxes: Boxes) -> Array:
    """(boxes, 4, 2): clockwise from the object's own top left."""
    middles, sides, angles = split_turned(boxes)
    return np.add(middles[:, None], rotate(sides[:, None] * CLOCKWISE, angles[:, None]))


def bounds_of(boxes: Boxes) -> Boxes:
    """The upright box around each."""
    corners = corners_of(boxes)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def least_rectangle(points: Array) -> Array:
    """The turned box of least area around the points, at an angle within 45 degrees."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = points[ConvexHull(points).vertices]
    except QhullError:  # they lie on a line
        hull = points
    # One of its sides lies along an edge of the hull.
    across, down = (np.roll(hull, -1, axis=0) - hull).T
    angles = np.unique(wrap_angles(np.degrees(np.arctan2(-down, across)), 90).round(2))
    seen = rotate(hull, -angles[:, None])
    low, high = seen.min(axis=1), seen.max(axis=1)
    best = [(high - low).prod(axis=1).argmin()]
    middle = rotate((low + high)[best] / 2, angles[best])
    return np.asarray(turned_boxes(middle, (high - low)[best], angles[best])[0])


def turned_intersections(first: Boxes, second: Boxes) -> Array:
    """The area that each of `first` (rows) shares with each of `second` (columns)."""
    return _intersections(_frames(first), _frames(second))


def turned_nms(boxes: Boxes, scores: Array, of_union: float, of_smaller: float) -> Indices:
    """Those left when, best first, each drops the worse with which it shares more than this."""
    order = best_first(boxes, scores)
    frames = _frames(boxes[order])
    return order[_survivors(frames, frames[:, 0].argsort(), float(of_union), float(of_smaller))]


def _frames(boxes: Boxes) -> Array:
    """The middle, half of each side, the angle's cosine and sine, and half the diagonal."""
    middles, sides, angles = split_turned(boxes)
    radians, reach = np.radians(angles), np.hypot(*sides.T) / 2
    table = np.column_stack([middles, sides / 2, np.cos(radians), np.sin(radians), reach])
    return for_kernel(table, np.float64)


@inner_kernel
def _edge_area(x0: float, y0: float, x1: float, y1: float, width: float, height: float) -> float:
    """The integral of y dx along an edge, with x and y held within these half sides.

    Over a closed outline, these add up to its area inside the box. Unlike clipping, this needs no
    decision on which side of an edge a corner lies, so rounding cannot upset it.
    """
    start, end = min(max(x0, -width), width), min(max(x1, -width), width)
    if start == end:
        return 0.0
    first, last = y0 + (start - x0) / (x1 - x0) * (y1 - y0), y0 + (end - x0) / (x1 - x0) * (y1 - y0)
    low, high = min(first, last), max(first, last)
    bottom, top = min(max(low, -height), height), min(max(high, -height), height)
    if bottom == top:
        return (end - start) * top
    total = (high - top) * top + (top - bottom) * (top + bottom) / 2 + (bottom - low) * bottom
    return (end - start) * total / (high - low)


@inner_kernel
def _shared(one: Array, other: Array) -> float:
    dx, dy = other[0] - one[0], other[1] - one[1]
    if dx * dx + dy * dy >= (one[6] + other[6]) ** 2:
        return 0.0
    # The other box, as seen along the sides of this one.
    x, y = dx * one[4] - dy * one[5], dx * one[5] + dy * one[4]
    cosine, sine = other[4] * one[4] + other[5] * one[5], other[5] * one[4] - other[4] * one[5]
    ux, uy, vx, vy = other[2] * cosine, -other[2] * sine, other[3] * sine, other[3] * cosine
    area = 0.0
    for _ in range(4):
        area += _edge_area(x - ux - vx, y - uy - vy, x + ux - vx, y + uy - vy, one[2], one[3])
        ux, uy, vx, vy = vx, vy, -ux, -uy
    return abs(area)


@kernel
def _intersections(first: Array, second: Array) -> Array:
    shared = np.empty((len(first), len(second)))
    for row, column in np.ndindex(shared.shape):
        shared[row, column] = _shared(first[row], second[column])
    return shared


@kernel
def _survivors(frames: Array, by_x: Indices, of_union: float, of_smaller: float) -> Mask:
    kept, xs, widest = np.ones(len(frames), np.bool_), np.empty(len(frames)), 0.0
    for index in range(len(frames)):
        xs[index], widest = frames[by_x[index], 0], max(widest, frames[index, 6])
    for best in range(len(frames)):
        if not kept[best]:
            continue
        one, reach = frames[best], frames[best, 6] + widest
        for other in by_x[
            np.searchsorted(xs, one[0] - reach) : np.searchsorted(xs, one[0] + reach)
        ]:
            if other > best and kept[other]:
                shared = _shared(one, frames[other])
                area, its = 4 * one[2] * one[3], 4 * frames[other, 2] * frames[other, 3]
                most = min(of_union * (area + its - shared), of_smaller * min(area, its))
                kept[other] = shared <= most + 1e-9 * area
    return kept
