"""Greedy non-maximum suppression."""

from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Mask, Suppressor, best_first, inner_kernel, kernel, parameter
from slidebox_plugins.suppressors.box_tree import BoxTree, touching


@frozen(kw_only=True)
class Greedy(Suppressor):
    """Keeps the best box, drops those that overlap it, and goes on with the next best."""

    name = "greedy"

    overlap: float = parameter(
        0.5, "Boxes that overlap by more are dropped.", at_least=0, at_most=1
    )
    measure: Literal["smaller", "union"] = parameter(
        "smaller", "What the intersection is divided by; smaller also drops parts of an object."
    )

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        order = best_first(boxes, scores)
        ranked = boxes[order].astype(np.float64)
        kept = order[_survivors(ranked, BoxTree.of(ranked), self.overlap, self.measure == "union")]
        return boxes[kept], scores[kept]


@inner_kernel
def _overlap(first: Boxes, second: Boxes, by_union: bool) -> float:
    dimensions = len(first) // 2
    shared = volume = other_volume = 1.0
    for axis in range(dimensions):
        far = dimensions + axis
        shared *= min(first[far], second[far]) - max(first[axis], second[axis])
        volume *= first[far] - first[axis]
        other_volume *= second[far] - second[axis]
    return shared / (volume + other_volume - shared if by_union else min(volume, other_volume))


@kernel
def _survivors(ranked: Boxes, tree: BoxTree, most: float, by_union: bool) -> Mask:
    dropped, near = np.zeros(len(ranked), np.bool_), np.empty(len(ranked), np.int64)
    for best in range(len(ranked)):
        if dropped[best]:
            continue
        for other in near[: touching(tree, ranked[best], near)]:
            if other > best and not dropped[other]:
                dropped[other] = _overlap(ranked[best], ranked[other], by_union) > most
    return ~dropped
