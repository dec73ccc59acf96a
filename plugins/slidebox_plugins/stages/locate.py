"""Moving all four sides of a box onto the object, or dropping the box."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    AffineMap,
    Array,
    Boxes,
    Detections,
    Floats,
    Picture,
    Pipeline,
    Sample,
    SlideboxError,
    boxes_around,
    parameter,
)
from slidebox.boxes import centres, sizes
from slidebox.components import (
    Mask,
    ScannedImage,
    StageData,
    count_for_area,
    from_folder,
    in_folder,
    learned,
)
from slidebox.tracing import TracedDetections, TracedPicture, unless_empty
from slidebox_plugins.stages.crops.examples import NEAR, jittered, moved, ramp
from slidebox_plugins.stages.crops.mlp import BATCH, fit_mlp
from slidebox_plugins.stages.crops.stage import CropStage
from slidebox_plugins.stages.crops.suppression import winners
from slidebox_plugins.suppressors import traced

SAME = 0.7
"""The IoU from which two moved boxes are on one object."""
SETTLED = 0.75
"""A box that overlaps its last place by so much, and is sure, needs no further pass."""
SURE, LEAST = 2.0, -4.5
LEAST_STEPS = 200


@frozen(kw_only=True)
class Locate(CropStage):
    """Moves all four sides of each box, and drops it if it is on no object, whatever the class.

    A small network learns both from the features of the crop. Boxes that meet on one object are
    averaged. So one window can serve objects of many shapes, and the scan can be coarse.
    """

    name = "locate"
    spreads = 0.04, 0.08, 0.16
    object_share = 0.45

    context: float = parameter(1.4, "A crop is so many times its box.", at_least=0.5, at_most=4)
    candidates: int = parameter(
        40,
        "How many of the scan's doubtful boxes it takes in 640x480 pixels; more in larger images.",
        at_least=1,
        at_most=10_000,
    )
    passes: int = parameter(2, "How often a box is cut out and moved.", at_least=1, at_most=10)
    hidden: int = parameter(128, "Hidden units.", at_least=4, at_most=2048)
    epochs: int = parameter(16, "How often each example is learned.", at_least=1, at_most=1000)

    layers: tuple[AffineMap, AffineMap] | None = learned()

    def fit(self, data: StageData) -> Self:
        stage = super().fit(data)
        classes = {label for sample in data.samples for label in sample.object_labels}
        examples = stage.gather(data, classes)
        for_plain_rows, overlaps = stage.standardise(examples.rows), examples.overlaps.max(axis=1)
        steps = max(self.epochs * len(overlaps) // BATCH, LEAST_STEPS)
        first, second = fit_mlp(
            examples.rows,
            ramp(overlaps, 0.3, 0.7),
            examples.moves,
            overlaps > NEAR,
            self.hidden,
            steps,
            data.generator("weights"),
        )
        return evolve(stage, layers=(for_plain_rows(first), second))

    def _copies(self, objects: Boxes, aspect: float, rng: np.random.Generator) -> Boxes:
        # The scan's boxes all have the window's shape, so some copies go part of the way to it.
        size, count = sizes(objects), len(objects)
        share = rng.random((count, 1)) * (rng.random((count, 1)) < 1 / 3)
        stretch = (aspect * size[:, 1:] / size[:, :1]) ** (share * [0.5, -0.5])
        return super()._copies(boxes_around(centres(objects), size * stretch), aspect, rng)

    def _others(self, found: Boxes, sample: Sample, count: int, rng: np.random.Generator) -> Boxes:
        found = found[:count]
        copies = np.resize(found, (count - len(found) if len(found) else 0, 4))
        return np.vstack([found, jittered(copies, 0.2, rng)])

    def arrays(self) -> dict[str, Array]:
        arrays = super().arrays()
        for name, layer in zip(("hidden", "output"), self.layers or (), strict=False):
            arrays |= in_folder(layer.arrays(), name)
        return arrays

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        stage = super().restore(arrays)
        first = AffineMap.restore(from_folder(arrays, "hidden"), stage.row_length)
        second = AffineMap.restore(from_folder(arrays, "output"), len(first.offset))
        if len(second.offset) != 5:
            raise SlideboxError("its network does not give a score and four moves")
        return evolve(stage, layers=(first, second))

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        picture, found = self.picture(scanned), found.ranked()
        boxes = found.boxes[: self._taken(found.scores, picture)].copy()
        scores, moving = np.zeros(len(boxes)), np.ones(len(boxes), np.bool_)
        for _ in range(self.passes):
            if not moving.any():
                break
            before = boxes[moving]
            outputs = self.per_box(self._network, picture, before, scanned.threads)
            after, unsettled = _step(before, outputs, picture)
            boxes[moving], scores[moving], moving[moving] = after, outputs[:, 0], unsettled
            kept = _plausible(boxes, scores)
            best, boxes = _voted(boxes[kept], scores[kept])
            scores, moving = scores[kept][best], moving[kept][best]
        return Detections(boxes, scores, np.resize(found.labels[:1], len(boxes)))

    def to_onnx(
        self, found: TracedDetections, picture: TracedPicture, scan: Pipeline
    ) -> TracedDetections:
        def one_pass(found: TracedDetections) -> TracedDetections:
            moving = found.classes > 0
            outputs = self._network(self.traced_rows(picture, found.boxes))
            after, unsettled = _step(found.boxes, outputs, picture)
            boxes = np.where(moving[:, None], after, found.boxes)
            scores = np.where(moving, outputs[:, 0], found.scores)
            found = TracedDetections(boxes, scores, found.classes * unsettled)
            return unless_empty(_traced_voted, found[_plausible(boxes, scores)].ranked())

        # Between the passes, the class 1 marks the boxes that are still moving.
        best = found.ranked()[: self._taken(found.scores, picture)]
        boxes = evolve(best, classes=np.full_like(best.classes, 1))
        for _ in range(self.passes):
            boxes = unless_empty(one_pass, boxes)
        return evolve(boxes, classes=np.full_like(boxes.classes, best.classes[0]))

    def taken(self, scores: Array, scanned: ScannedImage) -> int:
        return int(self._taken(scores, self.picture(scanned)))

    def _taken(self, scores: Array, picture: Picture | TracedPicture) -> Any:
        doubtful = count_for_area(self.candidates, picture.width * picture.height)
        return np.count_nonzero(scores > 0) + doubtful

    def _network(self, rows: Floats) -> Array:
        assert self.layers, "it is not fitted"
        return self.layers[1].apply(np.maximum(self.layers[0].apply(rows), 0))


def _step(boxes: Boxes, outputs: Array, picture: Picture | TracedPicture) -> tuple[Boxes, Mask]:
    """Where each box goes, and whether it needs a further pass."""
    after = moved(boxes, outputs[:, 1:]).clip(0, [picture.width, picture.height] * 2)
    return after, (_paired_iou(boxes, after) < SETTLED) | (outputs[:, 0] < SURE)


def _plausible(boxes: Boxes, scores: Array) -> Mask:
    return np.bitwise_and(scores > LEAST, (sizes(boxes) >= 2).all(axis=1))


def _paired_iou(first: Boxes, second: Boxes) -> Array:
    shared = (np.minimum(first, second)[:, 2:] - np.maximum(first, second)[:, :2]).clip(0).prod(1)
    overlap: Array = shared / (sizes(first).prod(1) + sizes(second).prod(1) - shared)
    return overlap


def _chances(scores: Array) -> Array:
    """From log-odds above `LEAST`, which cannot overflow."""
    chances: Array = 1 / (1 + np.exp(-scores))
    return chances


def _voted(boxes: Boxes, scores: Array) -> tuple[Array, Boxes]:
    """The best box on each object, and the mean of those on it, weighted by their chances."""
    winner = winners(boxes, scores, np.zeros(len(boxes), np.int64), np.array([[[SAME, 1]]]))
    best, voters = np.unique(winner, return_inverse=True)
    sums = np.zeros((len(best), 5))
    np.add.at(
        sums, voters, _chances(scores)[:, None] * np.column_stack([boxes, np.ones(len(boxes))])
    )
    return best, sums[:, :4] / sums[:, 4:]


def _traced_voted(found: TracedDetections) -> TracedDetections:
    winner = traced.winners(found, np.tile([SAME, 1], (2, 2, 1)))
    best = np.flatnonzero(winner == found.places)
    weights = (best[:, None] == winner) * _chances(found.scores)
    return evolve(found[best], boxes=weights @ found.boxes / weights.sum(axis=1, keepdims=True))
