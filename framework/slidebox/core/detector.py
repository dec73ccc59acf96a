"""A trained pipeline."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import Factory, field, frozen

from slidebox.core.boxes import best_first
from slidebox.core.calibration import Calibration
from slidebox.core.classifier import Scorer
from slidebox.core.detections import Detections
from slidebox.core.features import Rows
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import Projection, joined_scorer
from slidebox.core.scanner import Region
from slidebox.core.second_look import Fusion, SecondLook
from slidebox.support.arrays import Array, Boxes, as_numbers
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import one_blas_thread, shared_map

FUSED_FLOOR = -30.0

Hits: TypeAlias = tuple[Boxes, Array]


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
    second_look: SecondLook | None = field(default=None, repr=False)
    window_scorer: Scorer = field(
        init=False, repr=False, default=Factory(joined_scorer, takes_self=True)
    )
    """The scan's projection and scorer in one."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes that it finds."""
        return (self.label,)

    @property
    def fusion(self) -> Fusion | None:
        """With one, scores are the log-odds that it gives."""
        return (
            self.second_look.rescoring.fusion
            if self.second_look and self.second_look.rescoring
            else None
        )

    @property
    def score_floor(self) -> float:
        """The low threshold that evaluation uses, for whole curves."""
        floor = FUSED_FLOOR if self.fusion else self.window_scorer.floor
        return min(float(self.calibrated(np.array(floor))), self.threshold)

    def single(self) -> "Detector":
        """For work that fits one detector, and not a model of several."""
        return self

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
        image = self.pipeline.scanner.decoded(image) if self.second_look else image
        return detect_together([self], [threshold], image, min_size, max_size, threads)[0]

    def _finished(self, image: Any, hits: Hits, least: float, threads: int | None) -> Detections:
        boxes, scores = self.pipeline.suppressor.suppress(*hits)
        if (look := self.second_look) and len(boxes):
            revised = look.revised(image, boxes, scores, threads=threads)
            boxes, scores = look.pipeline.suppressor.suppress(*revised)
        order = best_first(boxes, scores)
        order = order[scores[order] >= least]  # scores may have fallen since the scan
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
        """The scan's own boxes and scores, in its order: no suppression, and no second look."""
        if self.fusion:  # the threshold and the calibration belong to the fused scores
            cut = self.fusion.cut if threshold is None else threshold
            return _hits([self], [cut], image, min_size, max_size, threads)[0]
        least = self._least(threshold)
        boxes, scores = _hits([self], [least], image, min_size, max_size, threads)[0]
        return boxes, self.calibrated(scores)

    def _least(self, threshold: float | None) -> float:
        """The threshold, as a score before calibration."""
        threshold = self.threshold if threshold is None else threshold
        if math.isnan(threshold):
            raise SlideboxError("The threshold must be a number, not NaN.")
        return self.calibration.score(threshold) if self.calibration else threshold

    def score_boxes(self, image: Any, boxes: Boxes, mirror: bool = False) -> Array:
        """The score of the window around each box, wherever it is."""
        rows = self.pipeline.open(image).rows(np.asarray(boxes, np.float64), mirror)
        with one_blas_thread:
            scores: Array = self.window_scorer.score(Rows(rows))
        if self.second_look and self.fusion:
            _, fused = self.second_look.revised(image, as_numbers(boxes), scores, refine=False)
            scores = np.where(scores >= self.fusion.cut, fused, FUSED_FLOOR - 1)
        return self.calibrated(scores)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file. It replaces an earlier model there, but no other file."""
        from slidebox.models.writing import save  # which imports this module

        save(self, path)


def detect_together(
    detectors: Sequence[Detector],
    thresholds: Sequence[float | None],
    image: Any,
    min_size: float | None,
    max_size: float | None,
    threads: int | None,
) -> list[Detections]:
    """What each detector finds, in one scan. All have the same window, descriptor and scanner."""
    pairs = [(each, each._least(own)) for each, own in zip(detectors, thresholds, strict=True)]
    cuts = [each.fusion.cut if each.fusion else least for each, least in pairs]
    with one_blas_thread:  # set once for all the steps
        hits = _hits(detectors, cuts, image, min_size, max_size, threads)
        return [
            each._finished(image, own, least, threads)
            for (each, least), own in zip(pairs, hits, strict=True)
        ]


def _hits(
    detectors: Sequence[Detector],
    cuts: Sequence[float],
    image: Any,
    min_size: float | None,
    max_size: float | None,
    threads: int | None,
) -> list[Hits]:
    _check_sizes(min_size, max_size)
    pipeline = detectors[0].pipeline
    nothing = np.empty((0, 2 * pipeline.scanner.dimensions)), np.empty(0)

    def hits_in(region: Region) -> list[Hits]:
        windows, found = region(), list[Hits]()
        for detector, cut in zip(detectors, cuts, strict=True):
            scores = detector.window_scorer.score(windows.features)
            (hits,) = (scores >= np.float64(cut)).nonzero()
            found.append((windows.boxes(hits), scores[hits]) if len(hits) else nothing)
        return found

    regions = pipeline.open(image).regions(min_size, max_size)
    by_region = [[nothing] * len(detectors), *shared_map(hits_in, regions, threads)]
    return [
        (np.concatenate([boxes for boxes, _ in own]), np.concatenate([scores for _, scores in own]))
        for own in zip(*by_region, strict=True)
    ]


def _check_sizes(min_size: float | None, max_size: float | None) -> None:
    for name, size in (("min_size", min_size), ("max_size", max_size)):
        if size is not None and not size > 0:
            raise SlideboxError(f"{name} must be above 0, not {size}.")
    if min_size and max_size and min_size > max_size:
        raise SlideboxError(f"min_size ({min_size}) is above max_size ({max_size}).")
