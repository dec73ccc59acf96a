"""The objects that best explain the detections in all views, found one at a time.

A place scores what the views' detections support it with, less a little for each view that
should have detected it and did not. The best place becomes an object. It takes its detections,
which then support no other, and it hides the places behind it, which then lose nothing there.
"""

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel

SHIFT, ZOOM = 0.12, 0.25
"""How far a detection typically is from an outline: in roots of its area, and in size."""
REACH = 9.0
"""The sum of the squares of those errors at which support ends."""
MISSED = 0.2
"""What a clear view without a detection costs. A sure detection that fits gives 1."""
BELIEVED = 0.5
"""The score from which an object hides others."""
APART = 0.8
"""The least distance between objects, in their own sizes."""


@kernel
def explain(
    places: Array,
    outlines: Floats,
    distances: Floats,
    exposure: Floats,
    detections: Floats,
    starts: Indices,
    standing: bool,
    floor: float,
) -> Array:
    """A row for each object: its place, its score, and the detection that supports it most.

    `places` are centres, in sizes of the object. A detection is a box and a confidence; those of
    view v are from `starts[v]` on. `standing` objects are matched by their feet and height.
    """
    count, views = exposure.shape
    free = np.ones(len(detections), np.bool_)
    support, source = np.zeros((count, views), np.float32), np.full((count, views), -1, np.int32)
    open_places, alive = np.empty(count, np.int64), 0
    for place in range(count):
        for view in range(views):
            support[place, view], source[place, view] = _best_fit(
                outlines[place, view], detections, starts[view], starts[view + 1], free, standing
            )
        open_places[alive] = place
        alive += support[place].sum() >= floor

    exposure, objects, found = exposure.copy(), np.empty((len(detections), 3)), 0
    while True:
        best, best_score = -1, floor
        for place in open_places[:alive]:
            score = 0.0
            for view in range(views):
                given = support[place, view]
                score += given - MISSED * exposure[place, view] * (1 - given)
            if score > best_score:
                best, best_score = place, score
        if best < 0:
            return objects[:found]
        objects[found, 0], objects[found, 1] = best, best_score
        objects[found, 2] = source[best, support[best].argmax()]
        found += 1
        for view in range(views):
            if source[best, view] >= 0:
                free[source[best, view]] = False

        before, alive = alive, 0
        for place in open_places[:before]:
            if _squared_distance(places[place], places[best]) < APART**2:
                continue
            total = 0.0
            for view in range(views):
                outline = outlines[place, view]
                if source[place, view] >= 0 and not free[source[place, view]]:
                    support[place, view], source[place, view] = _best_fit(
                        outline, detections, starts[view], starts[view + 1], free, standing
                    )
                if best_score >= BELIEVED and distances[best, view] < distances[place, view]:
                    exposure[place, view] *= 1 - _share_covered(outline, outlines[best, view])
                total += support[place, view]
            open_places[alive] = place
            alive += total >= floor


@kernel
def plausible(outlines: Floats, boxes: Floats, standing: bool, most: float) -> Array:
    """Which boxes have an error under `most` with any of the outlines."""
    kept = np.zeros(len(boxes), np.bool_)
    for index in range(len(boxes)):
        kept[index] = _fits_any(outlines, boxes[index], standing, most)
    return kept


@inner_kernel
def _fits_any(outlines: Floats, box: Floats, standing: bool, most: float) -> bool:
    for index in range(len(outlines)):  # noqa: SIM110  (Numba compiles no generators)
        if _error(outlines[index], box, standing) < most:
            return True
    return False


@inner_kernel
def _best_fit(
    outline: Floats, detections: Floats, first: int, end: int, free: Array, standing: bool
) -> tuple[float, int]:
    """The most support that a free detection gives an outline, and which one it is."""
    best, chosen = 0.0, -1
    if np.isnan(outline[0]):
        return best, chosen
    for index in range(first, end):
        given = detections[index, 4] * (1 - _error(outline, detections[index], standing) / REACH)
        if given > best and free[index]:
            best, chosen = given, index
    return best, chosen


@inner_kernel
def _error(outline: Floats, box: Floats, standing: bool) -> float:
    """The sum of the squared errors of a box, in typical ones. It stops at `REACH`."""
    width, height = outline[2] - outline[0], outline[3] - outline[1]
    typical = SHIFT**2 * width * height
    across = ((box[0] + box[2] - outline[0] - outline[2]) / 2) ** 2
    if across >= REACH * typical:
        return REACH
    if standing:  # people differ in height, but all have their feet on the floor
        down, zoom = box[3] - outline[3], (box[3] - box[1]) / height
    else:
        down = (box[1] + box[3] - outline[1] - outline[3]) / 2
        zoom = np.sqrt((box[2] - box[0]) * (box[3] - box[1]) / (width * height))
    return float((across + down**2) / typical + (2 * (zoom - 1) / (zoom + 1) / ZOOM) ** 2)


@inner_kernel
def _share_covered(outline: Floats, cover: Floats) -> float:
    if np.isnan(outline[0]) or np.isnan(cover[0]):
        return 0.0
    width = max(min(outline[2], cover[2]) - max(outline[0], cover[0]), 0)
    height = max(min(outline[3], cover[3]) - max(outline[1], cover[1]), 0)
    return float(width * height / ((outline[2] - outline[0]) * (outline[3] - outline[1])))


@inner_kernel
def _squared_distance(first: Array, second: Array) -> float:
    x, y, z = first[0] - second[0], first[1] - second[1], first[2] - second[2]
    return float(x * x + y * y + z * z)
