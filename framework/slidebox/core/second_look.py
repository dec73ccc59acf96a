"""What may follow the scan, on the few boxes that survive it: better boxes and better scores."""

from typing import Any

import numpy as np
from attrs import Factory, field, frozen

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.core.classifier import Scorer
from slidebox.core.component import parameter
from slidebox.core.features import Rows
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import AffineMap, Projection, joined_scorer
from slidebox.support.arrays import Array, Boxes
from slidebox.support.parallel import shared_map

BATCH = 48
LARGEST_MOVE = 0.3


def moves_between(boxes: Boxes, targets: Boxes) -> Array:
    """The shift along each axis in shorter sides, then the logarithm of the zoom."""
    side = sizes(boxes).min(axis=1, keepdims=True)
    zoom = np.log(sizes(targets) / sizes(boxes)).mean(axis=1)
    return np.column_stack([(centres(targets) - centres(boxes)) / side, zoom])


def moved(boxes: Boxes, moves: Array) -> Boxes:
    side = sizes(boxes).min(axis=1, keepdims=True)
    return boxes_around(centres(boxes) + side * moves[:, :-1], sizes(boxes) * np.exp(moves[:, -1:]))


@frozen
class Fusion:
    """Which boxes get a second score, and the log-odds of an object from both scores."""

    cut: float = parameter(help="The first score that a box needs.")
    first: float = parameter(at_least=0)
    second: float = parameter(at_least=0)
    bias: float = parameter()


@frozen(eq=False)
class Rescoring:
    projection: Projection | None
    scorer: Scorer
    fusion: Fusion
    window_scorer: Scorer = field(init=False, default=Factory(joined_scorer, takes_self=True))


@frozen(eq=False)
class SecondLook:
    """Both steps read the features of `pipeline`, which may be costlier than the scan's."""

    pipeline: Pipeline
    refinement: AffineMap | None = None
    rescoring: Rescoring | None = None

    def revised(
        self, image: Any, boxes: Boxes, scores: Array, refine: bool = True, threads: int | None = 1
    ) -> tuple[Boxes, Array]:
        """The same boxes in the same order, moved and rescored."""
        scene, boxes, scores = self.pipeline.open(image), boxes.copy(), scores.astype(np.float64)

        def revise(part: slice) -> None:
            if self.refinement and refine:
                moves = self.refinement.apply(scene.rows(boxes[part]))
                boxes[part] = moved(boxes[part], moves.clip(-LARGEST_MOVE, LARGEST_MOVE))
            if self.rescoring:
                fusion = self.rescoring.fusion
                second = self.rescoring.window_scorer.score(Rows(scene.rows(boxes[part])))
                scores[part] = fusion.first * scores[part] + fusion.second * second + fusion.bias

        shared_map(revise, [slice(at, at + BATCH) for at in range(0, len(boxes), BATCH)], threads)
        return boxes, scores
