"""Soft-NMS (Bodla, Singh, Chellappa and Davis, 2017)."""

import heapq
import math
from typing import Any, Literal

import numpy as np
from attrs import evolve, frozen

from slidebox import Array, Boxes, Suppressor, best_first, inner_kernel, kernel, parameter
from slidebox.boxes import intersections, volumes
from slidebox.tracing import TracedDetections, loop
from slidebox_plugins.suppressors.box_tree import BoxTree, touching
from slidebox_plugins.suppressors.nms import BY_UNION, overlap


@frozen(kw_only=True)
class SoftNms(Suppressor):
    """Keeps the best box, lowers the scores of those that overlap it by their IoU, and goes on.

    The paper multiplies probabilities. Scores here may be negative, so each is taken as log-odds:
    it is its logistic function that is multiplied.
    """

    name = "soft-nms"
    ignores_weaker = True

    decay: Literal["gaussian", "linear"] = parameter(
        "gaussian", "The factor: exp(-IoU^2 / sigma), or 1 - IoU."
    )
    sigma: float = parameter(0.5, "gaussian: lower is harsher.", at_least=0.01, at_most=100)
    overlap: float = parameter(
        0.3, "linear: boxes with a higher IoU are lowered.", at_least=0, at_most=1
    )
    least: float = parameter(
        0.01, "A box that is lowered to a smaller probability is dropped.", at_least=1e-9, below=1
    )

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        order = best_first(boxes, scores)
        boxes, scores = boxes[order], scores[order].astype(np.float64)
        exact, gaussian = boxes.astype(np.float64), self.decay == "gaussian"
        setting = float(self.sigma if gaussian else self.overlap)
        _lower(exact, scores, BoxTree.of(exact), gaussian, setting, self._least_score)
        order = best_first(boxes, scores)
        order = order[scores[order] > -np.inf]
        return boxes[order], scores[order]

    def to_onnx(self, found: TracedDetections) -> TracedDetections:
        areas, places = volumes(found.boxes), found.places

        def step(state: Any) -> Any:
            """The state is the scores of the boxes that wait, and of those that are kept."""
            waiting, kept = state[0], state[1]
            best = waiting.argmax()
            shared = intersections(found.boxes[best][None], found.boxes)[0]
            ious = shared / (areas + areas[best] - shared) * (found.classes == found.classes[best])
            if self.decay == "gaussian":
                factors = np.exp(-ious * ious / self.sigma)
            else:
                factors = np.where(ious > self.overlap, 1 - ious, 1)
            lowered = np.log(factors) - np.log(1 - factors + np.exp(-waiting))
            lowered = np.where(lowered >= self._least_score, lowered, -np.inf)
            left = np.where(places == best, -np.inf, np.where(factors < 1, lowered, waiting))
            return np.stack([left, np.where(places == best, waiting, kept)])

        start = np.stack([found.scores, np.full_like(found.scores, -np.inf)])
        scores = loop(lambda state: state[0].max() > -np.inf, step, start)[1]
        return evolve(found, scores=scores)[scores > -np.inf]

    @property
    def _least_score(self) -> float:
        return math.log(self.least / (1 - self.least))


@inner_kernel
def _lowered(score: float, factor: float) -> float:
    """logit(factor x expit(score)), in a form that keeps high scores apart."""
    return math.log(factor) - math.log(1 - factor + math.exp(-score))


@kernel
def _lower(
    boxes: Boxes, scores: Array, tree: BoxTree, gaussian: bool, setting: float, least: float
) -> None:
    """Overwrites the scores, with minus infinity for a box that is dropped."""
    # Scores only fall, so an entry need not be corrected until it comes to the top.
    queue = [(-scores[index], index) for index in range(len(scores))]  # sorted, and so a heap
    waiting, near = np.ones(len(scores), np.bool_), np.empty(len(scores), np.int64)
    while queue:
        queued, best = heapq.heappop(queue)
        if not waiting[best]:
            continue
        if -queued > scores[best]:
            heapq.heappush(queue, (-scores[best], best))
            continue
        waiting[best] = False
        for other in near[: touching(tree, boxes[best], near)]:
            if not waiting[other]:
                continue
            iou = overlap(boxes[best], boxes[other], BY_UNION)
            if iou > (0 if gaussian else setting):
                factor = math.exp(-iou * iou / setting) if gaussian else 1 - iou
                scores[other] = min(scores[other], _lowered(scores[other], factor))
                if scores[other] < least:
                    scores[other], waiting[other] = -np.inf, False
