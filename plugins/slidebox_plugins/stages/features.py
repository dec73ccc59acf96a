"""What stages share that read features of each box."""

import math
from collections.abc import Callable
from typing import Self

from attrs import evolve, frozen

from slidebox import (
    Array,
    Boxes,
    Descriptor,
    Floats,
    Pipeline,
    Scanner,
    Scene,
    Stage,
    Window,
    parameter,
)
from slidebox.components import ParameterError, ScannedImage, StageData, in_batches, pipeline_around
from slidebox.tracing import TracedPicture

BATCH = 6, 64


@frozen(kw_only=True)
class FeatureStage(Stage):
    """A stage with features of its own, which may be costlier than the scan's."""

    window: Window | None = parameter(None, "The scan's if left out.")
    descriptor: Descriptor | None = parameter(None, "The scan's if left out.")
    scanner: Scanner | None = parameter(None, "Cuts the windows out; the scan's if left out.")

    def fit(self, data: StageData) -> Self:
        """Its own descriptor and scanner learn for its own window."""
        if not (self.descriptor or self.scanner):
            return self
        return super().fit(evolve(data, pipeline=self._alone(data.pipeline)))

    def check(self, pipeline: Pipeline) -> None:
        if self.scanner and self.scanner.geometry.columns != pipeline.scanner.geometry.columns:
            raise ParameterError("scanner", "must give the same kind of box as the scan's.")
        self._alone(pipeline)

    def _alone(self, scan: Pipeline) -> Pipeline:
        parts = [self.descriptor or scan.descriptor, *filter(None, [self.scanner])]
        return pipeline_around(self.window or scan.window, *parts)

    def scene(self, scanned: ScannedImage) -> Scene:
        return scanned.scene(self.window, self.descriptor, self.scanner)

    def row_length(self, scan: Pipeline) -> int:
        length = (self.descriptor or scan.descriptor).length(self.window or scan.window)
        return math.prod((self.scanner or scan.scanner).row_shape({"feature": length}).values())

    def per_box(
        self, function: Callable[[Floats], Array], boxes: Boxes, scanned: ScannedImage
    ) -> Array:
        """`function` of the boxes' rows, in batches that bound memory and that threads share."""
        scene = self.scene(scanned)
        return in_batches(lambda some: function(scene.rows(some)), boxes, BATCH, scanned.threads)

    def traced_rows(self, boxes: Boxes, picture: TracedPicture, scan: Pipeline) -> Floats:
        """The rows of traced boxes."""
        window, descriptor = self.window or scan.window, self.descriptor or scan.descriptor
        return (self.scanner or scan.scanner).rows_to_onnx(picture, window, descriptor, boxes)
