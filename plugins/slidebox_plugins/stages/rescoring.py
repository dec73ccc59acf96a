"""Rescoring: a costlier classifier's verdict on the few boxes that survive the scan."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from attrs import evolve, frozen

import slidebox
from slidebox import (
    Array,
    Boxes,
    Classifier,
    Descriptor,
    Detections,
    Pipeline,
    Projection,
    Reducer,
    Rows,
    Scorer,
    SlideboxError,
    parameter,
)
from slidebox.components import (
    Augmentation,
    ParameterError,
    ScannedImage,
    StageData,
    Training,
    in_context,
    joined_scorer,
    learned,
    ordered_map,
    pipeline_around,
    restore_scorer,
    scorer_arrays,
    stored_array,
    track,
)
from slidebox.tracing import TracedDetections, TracedPicture
from slidebox_plugins.stages.features import FeatureStage
from slidebox_plugins.stages.fusion import FusingStage

LENIENCE, MOST_SURVIVORS = 4, 2000
"""It is trained on so many times the boxes that it will see, up to so many an image."""


@frozen(eq=False)
class _Fusion:
    """The second score, and the log-odds of an object from both."""

    projection: Projection | None
    scorer: Scorer
    weights: Array
    """Of the earlier score, of the second, and a bias."""

    @cached_property
    def window_scorer(self) -> Scorer:
        return joined_scorer(self.projection, self.scorer)


@frozen(kw_only=True)
class Rescoring(FeatureStage, FusingStage):
    """Trains a second classifier as the scan's is trained, and adds its score to the scan's.

    The sum is calibrated on the validation images to the log-odds of an object.
    """

    name = "rescoring"
    example: ClassVar[dict[str, Any]] = {"descriptor": "fhog", "classifier": "linear-svm"}

    descriptor: Descriptor = parameter(help="Turns pixels into features.")
    reducer: Reducer | None = parameter(None, "Turns many features into few.")
    classifier: Classifier = parameter(help="Turns features into a score.")
    negatives: Literal["scanned", "survivors"] = parameter(
        "scanned", "Mine with its own scan, or, far faster, among what the first scan passes on."
    )
    training: Training | None = parameter(None, "The spec's own if left out.")
    weight: float = parameter(
        1.0, "How many times as much as the scan's its score counts.", above=0, at_most=1000
    )
    survivors: float = parameter(
        8.0,
        "How many boxes get a second score, in an average validation image.",
        above=0,
        at_most=10_000,
    )

    fusion: _Fusion | None = learned()

    def check(self, pipeline: Pipeline) -> None:
        super().check(pipeline)
        self._pipeline(pipeline)
        augmented = self.training and self.training.augment != Augmentation()
        if augmented and not pipeline.scanner.geometry.planar:
            raise ParameterError("training.augment", "works on single images only.")

    def fit(self, data: StageData) -> Self:
        own = evolve(
            data, pipeline=self._pipeline(data.pipeline), settings=self.training or data.settings
        ).with_fitted_parts()
        second = slidebox.training.bootstrap(
            own, self._among(own) if self.negatives == "survivors" else None
        ).detector
        parts = second.pipeline
        stage = evolve(
            self,
            window=parts.window,
            descriptor=parts.descriptor,
            scanner=parts.scanner,
            fusion=_Fusion(second.projection, second.scorer, np.array([0.0, 1, 0])),
        )
        weights = stage._weights(data, data.detector.raw_scale[1] + second.scorer.boundary)
        return evolve(stage, fusion=_Fusion(second.projection, second.scorer, weights))

    def arrays(self) -> dict[str, Array]:
        assert self.fusion, "it is not fitted"
        second = scorer_arrays(self.fusion.projection, self.fusion.scorer)
        return super().arrays() | second | {"weights": self.fusion.weights}

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        stage = super().restore(arrays)
        if not (stage.window and stage.scanner):
            raise SlideboxError("its rescoring has no window or no scanner")
        try:
            width = pipeline_around(stage.window, stage.descriptor, stage.scanner).feature_count
        except ParameterError as error:
            raise SlideboxError(f"in its rescoring, {error}") from None
        second = restore_scorer(self.reducer, self.classifier, arrays, width)
        return evolve(
            stage, fusion=_Fusion(*second, stored_array(arrays, "weights", (3,), np.float64))
        )

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        assert self.fusion, "it is not fitted"
        scorer, (earlier, own, bias) = self.fusion.window_scorer, self.fusion.weights
        second = self.per_box(lambda rows: scorer.score(Rows(rows)), found.boxes, scanned)
        return evolve(found, scores=earlier * found.scores + own * second + bias)

    def to_onnx(
        self, found: TracedDetections, picture: TracedPicture, scan: Pipeline
    ) -> TracedDetections:
        assert self.fusion, "it is not fitted"
        rows, (earlier, own, bias) = (
            self.traced_rows(found.boxes, picture, scan),
            self.fusion.weights,
        )
        try:
            second = self.fusion.window_scorer.to_onnx(Rows(rows))
        except NotImplementedError:
            raise self.classifier.not_exportable(" in a stage") from None
        return evolve(found, scores=earlier * found.scores + own * second + bias)

    def _pipeline(self, scan: Pipeline) -> Pipeline:
        return evolve(
            scan,
            window=self.window or scan.window,
            descriptor=self.descriptor,
            reducer=self.reducer,
            classifier=self.classifier,
            scanner=self.scanner or scan.scanner,
        )

    def _among(self, data: StageData) -> dict[int, Boxes]:
        """The boxes that reach this stage, in each training image that may be mined.

        The scan is overfitted to these images and passes on too few, so the negatives that it
        learned from count as well.
        """
        detector, cut = data.detector, data.score_reached_by(LENIENCE * self.survivors)

        def boxes_in(index: int) -> Boxes:
            scanned = detector.open(
                slidebox.training.training_image(data, data.samples[index], index)
            )
            found = detector.survivors(scanned, cut)[:MOST_SURVIVORS]
            mined = data.negatives.get(index, found.boxes[:0])
            known = Detections(mined, np.full(len(mined), cut), [detector.label] * len(mined))
            return detector.through_stages(Detections.joined([found, known]), scanned).boxes

        usable = [
            index
            for index, sample in enumerate(data.samples)
            if slidebox.training.minable(data, sample)
        ]
        boxes = track(ordered_map(boxes_in, usable, data.jobs), "Survivors", len(usable))
        return dict(zip(usable, boxes, strict=True))

    def _weights(self, data: StageData, boundaries: float) -> Array:
        """Of the two scores, by what the scan found in the validation images."""
        detector, cut = data.detector, data.detector.cut

        def scores_and_hits(index: int) -> Array:
            sample, found = data.validation[index], data.validation_found[index]
            padded, found = in_context(sample, data.pipeline.window), found[found.scores >= cut]
            found = evolve(found, boxes=padded.boxes[: len(found)]) if sample.crop else found
            scanned = detector.open(padded.image)
            if not len(found := detector.through_stages(found, scanned)):
                return np.empty((0, 3))
            second = self.apply(found, scanned).scores
            # Each alone, since a second box on an object is no worse until they are merged.
            return np.column_stack([found.scores, second, data.judge(padded, found)])

        tables = ordered_map(scores_and_hits, range(len(data.validation)), data.jobs)
        return self.fusion_weights(np.vstack(list(tables)), otherwise=np.array([1, 1, -boundaries]))
