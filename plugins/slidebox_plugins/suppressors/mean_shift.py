"""Suppression by weighted mean shift, over position and scale."""

import math

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Suppressor, best_first, kernel, parameter
from slidebox.boxes import centres, sizes
from slidebox.components import Mask
from slidebox_plugins.suppressors.box_tree import BoxTree, touching
from slidebox_plugins.suppressors.distance import Distance

MOST_STEPS = 10


@frozen(kw_only=True)
class MeanShift(Suppressor):
    """Moves each box to the weighted mean of its neighbours until it rests, and merges the rest.

    A box weighs exp(sharpness x score). A mode has the score of the best box that led to it.
    """

    name = "mean-shift"

    bandwidth: float = parameter(
        0.4,
        "The neighbourhood's radius, as a share of the shorter side.",
        at_least=0.01,
        at_most=10,
    )
    scale_bandwidth: float = parameter(
        1.5, "Its reach in size, as a ratio.", at_least=1.01, at_most=100
    )
    sharpness: float = parameter(2.0, "How much more high scores weigh.", at_least=0, at_most=100)

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        order = best_first(boxes, scores)
        boxes, scores = boxes[order].astype(np.float64), scores[order]
        sides = sizes(boxes).min(axis=1).clip(min=1e-9)
        points = np.column_stack([centres(boxes), np.log(sides)])
        tree = BoxTree.of(np.hstack([points, points]))
        logits = self.sharpness * scores.astype(np.float64)
        modes, seeds = _climb(
            boxes, points, logits, tree, self.bandwidth, math.log(self.scale_bandwidth)
        )
        return Distance(radius=1.5 * self.bandwidth).suppress(modes[seeds], scores[seeds])


@kernel
def _climb(
    boxes: Boxes, points: Array, logits: Array, tree: BoxTree, bandwidth: float, log_reach: float
) -> tuple[Boxes, Mask]:
    """The mode of each box that starts a climb. Those that a climb passes start none."""
    count, axes = points.shape
    modes, seeds, passed = boxes.copy(), np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    near, query, radii = np.empty(count, np.int64), np.empty(2 * axes), np.empty(axes)
    point, point_sum, box_sum = np.empty(axes), np.empty(axes), np.empty(boxes.shape[1])
    for seed in range(count):
        if passed[seed]:
            continue
        seeds[seed] = True
        for axis in range(axes):
            point[axis] = points[seed, axis]
        for _ in range(MOST_STEPS):
            for axis in range(axes):
                radii[axis] = bandwidth * math.exp(point[-1]) if axis < axes - 1 else log_reach
                query[axis], query[axes + axis] = (
                    point[axis] - radii[axis],
                    point[axis] + radii[axis],
                )
            total = 0.0
            point_sum.fill(0)
            box_sum.fill(0)
            for other in near[: touching(tree, query, near)]:
                distance = 0.0
                for axis in range(axes):
                    distance += ((points[other, axis] - point[axis]) / radii[axis]) ** 2
                if distance <= 1:
                    passed[other] = True
                    weight = math.exp(min(max(logits[other] - logits[seed], -50), 50))
                    total += weight
                    for axis in range(axes):
                        point_sum[axis] += weight * points[other, axis]
                    for column in range(len(box_sum)):
                        box_sum[column] += weight * boxes[other, column]
            if total == 0:
                break
            moved = 0.0
            for axis in range(axes):
                moved += ((point_sum[axis] / total - point[axis]) / radii[axis]) ** 2
                point[axis] = point_sum[axis] / total
            for column in range(len(box_sum)):
                modes[seed, column] = box_sum[column] / total
            if moved < 0.05**2:
                break
    return modes, seeds
