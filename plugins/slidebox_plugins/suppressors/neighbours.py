"""The grouping of OpenCV's `groupRectangles`."""

from typing import Any, Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Indices, Suppressor, best_first, inner_kernel, kernel, parameter
from slidebox.boxes import centres
from slidebox.components import Mask
from slidebox_plugins.suppressors.box_tree import BoxTree, touching

SHARPNESS = 5
"""With `weighted`, a box weighs exp(SHARPNESS x score)."""
DIP = 1.0
"""With `weighted`, two peaks stay apart if the scores between them are so far under both."""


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
        "weighted also lets no crowd of weak boxes move, join or drop strong ones.",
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
        weighted = self.score == "weighted"
        groups = _chains(boxes, scores, self.tolerance, DIP if weighted else np.inf)
        counts = np.bincount(groups)
        best = np.full(len(counts), -np.inf)
        np.maximum.at(best, groups, scores)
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


def _chains(boxes: Boxes, scores: Array, tolerance: float, dip: float) -> Indices:
    """A number for each box, which it shares with all that a chain of similar boxes leads to.

    A chain does not join two groups through a box that is over `dip` weaker than the best of both.
    Groups are numbered in the order of their first boxes, as in OpenCV.
    """
    order = best_first(boxes, scores)
    ranked, middles = boxes[order], centres(boxes[order])
    tree = BoxTree.of(np.hstack([middles, middles]))
    leaders = _leaders(ranked, scores[order].astype(np.float64), tree, tolerance, dip)
    _, firsts, groups = np.unique(
        leaders[np.argsort(order)], return_index=True, return_inverse=True
    )
    return np.argsort(np.argsort(firsts))[groups]


@inner_kernel
def _leader(leaders: Indices, box: int) -> int:
    while leaders[box] != box:
        leaders[box] = leaders[leaders[box]]  # which halves the next search
        box = leaders[box]
    return box


@kernel
def _leaders(
    boxes: Boxes, scores: Array, middles: BoxTree, tolerance: float, dip: float
) -> Indices:
    """For boxes that are best first, the best of each one's group."""
    count, half = len(boxes), boxes.shape[1] // 2
    leaders, near, reach = np.arange(count), np.empty(count, np.int64), np.empty(2 * half)
    for own in range(count):
        box, most = boxes[own], 1e-6
        for axis in range(half):
            most += tolerance * (box[half + axis] - box[axis]) / half
        for axis in range(half):  # a similar box has its middle this near
            middle = (box[axis] + box[half + axis]) / 2
            reach[axis], reach[half + axis] = middle - most, middle + most
        for other in near[: touching(middles, reach, near)]:
            if other < own and _similar(box, boxes[other], tolerance):
                first, second = _leader(leaders, own), _leader(leaders, other)
                if not scores[max(first, second)] - scores[own] > dip:
                    leaders[max(first, second)] = min(first, second)
    for own in range(count):
        leaders[own] = _leader(leaders, own)
    return leaders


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
