"""The grouping of OpenCV's `groupRectangles`."""

from typing import Any, Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Indices, Suppressor, inner_kernel, kernel, parameter
from slidebox.components import Mask
from slidebox_plugins.suppressors.box_tree import BoxTree, touching

SHARPNESS = 5
"""With `weighted`, a box weighs exp(SHARPNESS x score)."""


@frozen(kw_only=True)
class Neighbours(Suppressor):
    """Averages each chain of similar boxes, and drops a group that lies inside a larger crowd's."""

    name = "neighbours"

    tolerance: float = parameter(
        0.2, "How far the sides of similar boxes may differ, by their size.", at_least=0, below=0.5
    )
    least: int = parameter(1, "The boxes that a group needs: minNeighbors + 1.", at_least=1)
    score: Literal["weighted", "best", "count"] = parameter(
        "weighted",
        "A group's score: its number of boxes or, otherwise, that of its best box. Unlike OpenCV, "
        "weighted also lets no crowd of weak boxes move or drop a strong one.",
    )
    whole_pixels: bool = parameter(
        False, "Round corners and sizes before and after, as OpenCV does."
    )

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        if not len(boxes):
            return boxes, scores
        half = boxes.shape[1] // 2
        places = self._rounded(np.hstack([boxes[:, :half], boxes[:, half:] - boxes[:, :half]]))
        boxes = _as_boxes(places)
        groups = _chains(boxes, BoxTree.of(boxes), self.tolerance)
        counts = np.bincount(groups)
        best = np.full(len(counts), -np.inf)
        np.maximum.at(best, groups, scores)
        weighted = self.score == "weighted"
        weights = np.exp(SHARPNESS * (scores - best[groups])) if weighted else np.ones(len(boxes))
        totals = np.column_stack([np.bincount(groups, weights * column) for column in places.T])
        # In single precision, halves round as they do in OpenCV.
        kind: Any = np.float32 if self.whole_pixels else np.float64
        means = self._rounded(
            totals.astype(kind) * (1 / np.bincount(groups, weights).astype(kind))[:, None]
        )
        if not (enough := counts >= self.least).any():
            return boxes[:0], scores[:0]
        means, counts, best = means[enough], counts[enough], best[enough]
        margins = self.tolerance * means[:, half:]
        margins = np.rint(margins) if self.whole_pixels else margins
        boxes = _as_boxes(means)
        around = boxes + np.hstack([-margins, margins])
        kept = ~_enclosed(boxes, around, BoxTree.of(around), counts, best * weighted)
        return boxes[kept], (counts.astype(np.float64) if self.score == "count" else best)[kept]

    def _rounded(self, places: Array) -> Array:
        """`places` are corners and then sizes."""
        if not self.whole_pixels:
            return places
        least = np.repeat([-np.inf, 1], places.shape[1] // 2)
        return np.asarray(np.maximum(np.rint(places.astype(np.float32)), least))


def _as_boxes(places: Array) -> Boxes:
    corners, sizes = np.hsplit(places.astype(np.float64), 2)
    return np.hstack([corners, corners + sizes])


@inner_kernel
def _similar(first: Boxes, second: Boxes, tolerance: float) -> bool:
    half, size, apart = len(first) // 2, 0.0, 0.0
    for axis in range(half):
        size += min(first[half + axis] - first[axis], second[half + axis] - second[axis])
    for side in range(len(first)):
        apart = max(apart, abs(first[side] - second[side]))
    return apart <= tolerance * size / half


@kernel
def _chains(boxes: Boxes, tree: BoxTree, tolerance: float) -> Indices:
    """A number for each box, which it shares with all that a chain of similar boxes leads to."""
    count, half = len(boxes), boxes.shape[1] // 2
    groups, waiting, near = np.full(count, -1), np.empty(count, np.int64), np.empty(count, np.int64)
    group, reach = -1, np.empty(2 * half)
    for first in range(count):
        if groups[first] >= 0:
            continue
        group += 1
        groups[first], waiting[0], left = group, first, 1
        while left:
            left -= 1
            box, most = boxes[waiting[left]], 0.0
            for axis in range(half):
                most += tolerance * (box[half + axis] - box[axis]) / half
            for axis in range(half):  # a similar box comes this near to the middle
                middle = (box[axis] + box[half + axis]) / 2
                spare = max(most - (middle - box[axis]), 0.0) + 1e-6
                reach[axis], reach[half + axis] = middle - spare, middle + spare
            for other in near[: touching(tree, reach, near)]:
                if groups[other] < 0 and _similar(box, boxes[other], tolerance):
                    groups[other], waiting[left] = group, other
                    left += 1
    return groups


@kernel
def _enclosed(boxes: Boxes, around: Boxes, tree: BoxTree, counts: Indices, scores: Array) -> Mask:
    """Whether each lies within `around` of a group with more boxes, or of any if it has few.

    That group must also have no lower score.
    """
    half = boxes.shape[1] // 2
    enclosed, near = np.zeros(len(boxes), np.bool_), np.empty(len(boxes), np.int64)
    for own in range(len(boxes)):
        for other in near[: touching(tree, boxes[own], near)]:
            inside = other != own and (counts[own] < 3 or counts[other] > counts[own])
            inside &= scores[other] >= scores[own]
            for axis in range(half):
                inside &= boxes[own, axis] >= around[other, axis]
                inside &= boxes[own, half + axis] <= around[other, half + axis]
            enclosed[own] |= inside
    return enclosed
