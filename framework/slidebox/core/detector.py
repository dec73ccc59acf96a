"""A trained pipeline."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import Factory, field, frozen

from slidebox.core.boxes import best_first
from slidebox.core.calibration import Calibration
from slidebox.core.classifier import Scorer
from slidebox.core.detections import Detections
from slidebox.core.features import Rows
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import Projection
from slidebox.core.scanner import Region
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import one_blas_thread, ordered_map


@frozen(eq=False, kw_only=True)
class Detector:
    """Finds one kind of object. It never changes, so threads can share it."""

    pipeline: Pipeline
    projection: Projection | None = field(default=None, repr=False)
    scorer: Scorer = field(repr=False)
    label: str = "object"
    threshold: float = 0.0
    calibration: Calibration | None = None
    """With one, scores and thresholds are probabilities."""
    experiment: Mapping[str, Any] = field(factory=dict, repr=False)
    """The rest of the spec that it was trained by, as plain tables."""
    window_scorer: Scorer = field(
        init=False,
        repr=False,
        default=Factory(
            lambda self: self.projection.then(self.scorer) if self.projection else self.scorer,
            takes_self=True,
        ),
    )
    """The projection and the scorer in one."""

    @property
    def score_floor(self) -> float:
        """The low threshold that evaluation uses, for whole curves."""
        return min(float(self.calibrated(np.array(self.window_scorer.floor))), self.threshold)

    def calibrated(self, scores: Array) -> Array:
        """The scorer's values as this detector reports them."""
        return self.calibration.probability(scores) if self.calibration else scores

    def detect(
        self,
        image: Any,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> Detections:
        """Find the objects in a path, a Pillow image or an array (RGB or grey).

        `threshold` replaces the model's own. Sizes are object heights in pixels; a `min_size`
        under the model's enlarges the image. All cores are used unless `threads` says otherwise.
        """
        hits = self._hits(image, threshold, min_size, max_size, threads)
        boxes, scores = self.pipeline.suppressor.suppress(*hits)
        order = best_first(boxes, scores)
        return Detections(
            boxes[order], self.calibrated(scores[order]), np.full(len(order), self.label)
        )

    def scan(
        self,
        image: Any,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> tuple[Boxes, Array]:
        """The boxes and scores of `detect` before suppression, in the order of the scan."""
        boxes, scores = self._hits(image, threshold, min_size, max_size, threads)
        return boxes, self.calibrated(scores)

    def _hits(
        self,
        image: Any,
        threshold: float | None,
        min_size: float | None,
        max_size: float | None,
        threads: int | None,
    ) -> tuple[Boxes, Array]:
        threshold = self.threshold if threshold is None else threshold
        _check_options(threshold, min_size, max_size)
        cut = np.float64(self.calibration.score(threshold) if self.calibration else threshold)

        def hits_in(region: Region) -> tuple[Boxes, Array]:
            windows = region()
            scores = self.window_scorer.score(windows.features)
            (hits,) = (scores >= cut).nonzero()
            return (windows.boxes(hits), scores[hits]) if len(hits) else nothing

        nothing = np.empty((0, 2 * self.pipeline.scanner.dimensions)), np.empty(0)
        regions = self.pipeline.open(image).regions(min_size, max_size)
        boxes, scores = zip(nothing, *ordered_map(hits_in, regions, threads), strict=True)
        return np.concatenate(boxes), np.concatenate(scores)

    def score_boxes(self, image: Any, boxes: Boxes, mirror: bool = False) -> Array:
        """The score of the window around each box, wherever it is."""
        rows = self.pipeline.open(image).rows(np.asarray(boxes, np.float64), mirror)
        with one_blas_thread:
            return self.calibrated(self.window_scorer.score(Rows(rows)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file. It replaces an earlier model there, but no other file."""
        from slidebox.models import save  # which imports this module

        save(self, path)


def _check_options(threshold: float, min_size: float | None, max_size: float | None) -> None:
    if math.isnan(threshold):
        raise SlideboxError("The threshold must be a number, not NaN.")
    for name, size in (("min_size", min_size), ("max_size", max_size)):
        if size is not None and not size > 0:
            raise SlideboxError(f"{name} must be above 0, not {size}.")
    if min_size and max_size and min_size > max_size:
        raise SlideboxError(f"min_size ({min_size}) is above max_size ({max_size}).")
