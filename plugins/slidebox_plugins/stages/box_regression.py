"""Box regression: moving the scan's boxes onto the object."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from attrs import evolve, frozen

from slidebox import AffineMap, Array, Detections, Pipeline, parameter
from slidebox.components import (
    ScannedImage,
    StageData,
    in_context,
    learned,
    ordered_map,
    stored_array,
    track,
)
from slidebox.tracing import TracedDetections, TracedPicture
from slidebox_plugins.stages.features import FeatureStage

MOVED_BOXES = 6000
SHIFT, ZOOM = 0.15, 0.15
"""About how far off the box that wins suppression can be."""
LARGEST_MOVE = 0.3


@frozen(kw_only=True)
class BoxRegression(FeatureStage):
    """Moves and resizes each box, by ridge regression on the features of misplaced boxes.

    After a scan over angles, it also turns the box.
    """

    name = "box-regression"
    keeps_scores = True

    passes: int = parameter(1, "How often a box is cut out and moved.", at_least=1, at_most=10)

    regression: AffineMap | None = learned()

    @property
    def takes_turned(self) -> bool:
        if self.regression:  # it has learned the angle too, if the scan turned
            return self.regression.width > 3
        return self.scanner is None or self.scanner.geometry.turns

    def check(self, pipeline: Pipeline) -> None:
        super().check(pipeline)
        geometry = pipeline.scanner.geometry
        shape = (
            self.row_length(pipeline),
            geometry.moves(geometry.empty(), geometry.empty()).shape[1],
        )
        if self.regression and self.regression.matrix.shape != shape:
            raise ValueError("its regression does not fit its features and boxes.")

    def fit(self, data: StageData) -> Self:
        from sklearn.linear_model import Ridge

        stage, geometry = super().fit(data), data.detector.geometry
        shown = [sample for sample in data.samples if len(sample.objects)]
        chosen = data.generator("refinement").permutation(len(shown))[:MOVED_BOXES]
        per_image = min(MOVED_BOXES // len(chosen), 750 if geometry.turns else 100)

        def examples(index: int) -> tuple[Array, Array]:
            sample = in_context(shown[index], self.window or data.pipeline.window)
            rng, scene = (
                data.generator("moves", index),
                stage.scene(data.detector.open(sample.image)),
            )
            targets = rng.choice(sample.objects, per_image)
            boxes = geometry.jitter(targets, SHIFT, ZOOM, rng)
            return scene.rows(boxes), geometry.moves(boxes, targets)

        results = ordered_map(examples, chosen.tolist(), data.jobs)
        rows, moves = map(
            np.vstack, zip(*track(results, "Box regression", len(chosen)), strict=True)
        )
        ridge = Ridge(3 * float(rows[::8].var(axis=0).sum()) or 1, copy_X=False)
        ridge.fit(rows, moves.astype(np.float32))
        matrix = np.ascontiguousarray(ridge.coef_.T)
        return evolve(stage, regression=AffineMap(matrix, ridge.intercept_))

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | (self.regression.arrays() if self.regression else {})

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        width = len(stored_array(arrays, "matrix", (None, None)))  # which `check` compares
        return evolve(super().restore(arrays), regression=AffineMap.restore(arrays, width))

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        assert self.regression, "it is not fitted"
        for _ in range(self.passes):
            moves = self.per_box(self.regression.apply, found.outlines, scanned)
            boxes = found.geometry.moved(found.outlines, moves.clip(-LARGEST_MOVE, LARGEST_MOVE))
            found = evolve(found, boxes=boxes)
        return found

    def to_onnx(
        self, found: TracedDetections, picture: TracedPicture, scan: Pipeline
    ) -> TracedDetections:
        assert self.regression, "it is not fitted"
        boxes = found.boxes
        for _ in range(self.passes):
            moves = self.regression.apply(self.traced_rows(boxes, picture, scan))
            boxes = scan.scanner.geometry.moved(boxes, moves.clip(-LARGEST_MOVE, LARGEST_MOVE))
        return evolve(found, boxes=boxes)
