"""A scan, followed by stages."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from slidebox.boxes.aligned import best_first
from slidebox.boxes.geometry import Geometry
from slidebox.boxes.turned import turned_nms
from slidebox.core.classifier import LinearScorer, Scorer
from slidebox.core.component import components_in, under_key
from slidebox.core.crops import in_context
from slidebox.core.detections import Detections
from slidebox.core.features import Rows
from slidebox.core.pipeline import Pipeline
from slidebox.core.platt import PlattScaling
from slidebox.core.reducer import Projection, joined_scorer
from slidebox.core.sample import Sample
from slidebox.core.scanner import Region
from slidebox.core.suppressor import Suppressor
from slidebox.core.turning import TurningScanner
from slidebox.detectors.detector import Detector
from slidebox.detectors.stage import ScannedImage, Stage
from slidebox.detectors.turned_stages import (
    AcrossAngles,
    FindAngle,
    apply_upright,
    shortlist,
    upright_pipeline,
)
from slidebox.images.range import with_range
from slidebox.models.archive import array_bytes
from slidebox.models.manifest import MANIFEST, Manifest, manifest_bytes
from slidebox.registry import installed
from slidebox.support.arrays import Array, Boxes, as_numbers, keep_freed_memory
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import one_blas_thread, shared_map, thread_count
from slidebox.tables import unstructure

WINDOWS_PER_BOX = 30
"""About the most that suppression merges into one."""
FIRST_HITS = 1000
"""Where a stage takes only the best boxes, suppression starts with so many hits."""
SAME_OBJECT, PART = 0.5, 0.8
"""Turned boxes of two classes are on one object from this IoU, or this share of the smaller."""


@frozen(eq=False, kw_only=True)
class StagedDetector(Detector):
    """Scores every window, suppresses, passes the rest through each stage, and suppresses again."""

    pipeline: Pipeline
    projection: Projection | None = field(default=None, repr=False)
    scorer: Scorer = field(repr=False)
    label: str = "object"
    stages: tuple[Stage, ...] = ()
    final_suppressor: Suppressor | None = None
    """For the boxes that the stages leave, if not the pipeline's."""
    cut: float | None = None
    """The scan's score that a window needs. If None, the threshold decides."""
    platt: PlattScaling | None = None
    """With one, scores and thresholds are probabilities."""
    window_scorer: Scorer = field(init=False, repr=False)
    """The scan's projection and scorer in one."""

    @window_scorer.default
    def _joined(self) -> Scorer:
        return joined_scorer(self.projection, self.scorer)

    def __attrs_post_init__(self) -> None:
        for index, stage in enumerate(self.stages):
            with under_key(f"stages[{index}]"):
                stage.check(
                    self.pipeline if stage.takes_turned else upright_pipeline(self.pipeline)
                )

    @property
    def labels(self) -> tuple[str, ...]:
        return next((stage.labels for stage in self.stages[::-1] if stage.labels), (self.label,))

    @property
    def geometry(self) -> Geometry:
        return self.pipeline.scanner.geometry

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.pipeline.scanner.suffixes

    @property
    def raw_scale(self) -> tuple[float, float]:
        """The floor and the boundary of the last scores, before any Platt scaling."""
        floor, boundary = self.window_scorer.floor, self.window_scorer.boundary
        for stage in self.stages:
            floor = floor if stage.floor is None else stage.floor
            boundary = boundary if stage.boundary is None else stage.boundary
        return floor, boundary

    @property
    def score_floor(self) -> float:
        return min(float(self.reported(np.array(self.raw_scale[0]))), self.threshold)

    @property
    def rescores(self) -> bool:
        """Whether a stage may change the scan's scores."""
        return not all(stage.keeps_scores for stage in self.stages)

    @property
    def thresholds_nest(self) -> bool:
        suppressors = filter(None, (self.pipeline.suppressor, self.final_suppressor))
        return self.cut is not None or all(each.ignores_weaker for each in suppressors)

    @property
    def across_classes(self) -> tuple[float, float]:
        """What turned boxes of two classes may share: of their union, and of the smaller."""
        return SAME_OBJECT, 1 if all(stage.classes_nest for stage in self.stages) else PART

    def single(self) -> StagedDetector:
        return self

    def only(self, label: str) -> StagedDetector:
        self._require_class(label)
        stages = (stage.only(label) if len(stage.labels) > 1 else stage for stage in self.stages)
        return evolve(self, stages=tuple(stages))

    def reported(self, scores: Array) -> Array:
        """Raw scores as this detector reports them."""
        return self.platt.probability(scores) if self.platt else scores

    def open(self, image: Any, threads: int | None = 1) -> ScannedImage:
        """An input, read by the model's range."""
        scanner = self.pipeline.scanner
        if self.pixel_range:
            image = scanner.each_image(image, lambda one: with_range(one, self.pixel_range))
        return ScannedImage(
            scanner.decoded(image) if self.stages else image, self.pipeline, threads
        )

    def _search(
        self,
        image: Any,
        threshold: float | None,
        min_size: float | None,
        max_size: float | None,
        threads: int | None,
    ) -> Detections:
        return detect_together([self], [threshold], self.open(image, threads), min_size, max_size)[
            0
        ]

    def turning(self, degrees: float) -> StagedDetector:
        if not 0 <= degrees <= 180:
            raise SlideboxError(f"turn must be from 0 to 180 degrees, not {degrees}.")
        scanner = self.pipeline.scanner
        if isinstance(scanner, TurningScanner):
            return evolve(
                self, pipeline=evolve(self.pipeline, scanner=evolve(scanner, degrees=degrees))
            )
        if not self.geometry.planar or self.geometry.turns:
            raise SlideboxError(f"A model with the scanner {scanner.name} cannot be turned.")
        if not degrees:
            return self
        scanner = TurningScanner(scanner=scanner, degrees=degrees)
        first = FindAngle(scorer=self.window_scorer, reach=min(0.75 * scanner.step, degrees))
        return evolve(
            self,
            pipeline=evolve(self.pipeline, scanner=scanner),
            stages=(first, *self.stages),
            final_suppressor=self.final_suppressor if self.stages else AcrossAngles(),
            cut=self.window_scorer.floor,  # an object between two angles scores low until upright
        )

    def scan(
        self,
        image: Any,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> tuple[Boxes, Array]:
        """The boxes and scores that `detect` would give if nothing were suppressed."""
        scanned, least = self.open(image, threads), self.raw_threshold(threshold)
        (found,) = _scan([self], [self.scan_cut(least)], scanned, min_size, max_size)
        found = self.through_stages(found, scanned)
        kept = found.scores >= least
        return found.outlines[kept], self.reported(found.scores[kept])

    def survivors(self, scanned: ScannedImage, cut: float | None = None) -> Detections:
        """What the scan and its suppressor pass on, best first, at `cut` or at the model's."""
        cut = self.scan_cut(self.window_scorer.floor) if cut is None else cut
        (found,) = _scan([self], [cut], scanned, None, None)
        return self._suppressed(found, scanned).ranked()

    def through_stages(self, found: Detections, scanned: ScannedImage) -> Detections:
        """The detections after each stage in turn."""
        turns = found.geometry.turns
        for upright, stages in groupby(self.stages, lambda s: turns and not s.takes_turned):
            if upright:
                found = apply_upright(list(stages), found, scanned)
                continue
            for stage in stages:
                found = stage.apply(found, scanned) if len(found) else found
        return found

    def candidates(self, image: Any, cut: float | None = None) -> Detections:
        """What a further stage would get."""
        scanned = self.open(image)
        return self.through_stages(self.survivors(scanned, cut), scanned)

    def score_boxes(self, image: Any, boxes: Boxes, mirror: bool = False) -> Array:
        """The score of the window around each box, wherever it is."""
        return self._scored(image, as_numbers(boxes), mirror).scores

    def score_crop(self, crop: Sample) -> Detections:
        padded = in_context(crop, self.pipeline.window, self.pixel_range)
        own = crop.in_geometry(self.geometry).boxes
        return evolve(self._scored(padded.image, padded.boxes), boxes=own)

    def _scored(self, image: Any, boxes: Boxes, mirror: bool = False) -> Detections:
        if self.geometry.turns:
            boxes = np.pad(boxes, [(0, 0), (0, 5 - boxes.shape[1])])
        scanned, labels = self.open(image), [self.label] * len(boxes)
        with one_blas_thread:
            scores = as_numbers(self.window_scorer.score(Rows(scanned.scene().rows(boxes, mirror))))
            # One at a time, since a stage may drop or merge boxes. None is moved for its own sake.
            judges = evolve(self, stages=tuple(s for s in self.stages if not s.keeps_scores))
            for index in range(len(boxes) if judges.stages else 0):
                one = Detections(boxes[[index]], scores[[index]], labels[:1], self.geometry)
                left = judges.through_stages(
                    one[one.scores >= self.scan_cut(-np.inf)], scanned
                ).ranked()
                scores[index] = left.scores[0] if len(left) else self.raw_scale[0] - 1
                labels[index] = left.labels[0] if len(left) else self.labels[0]
        return Detections(boxes, self.reported(scores), labels, self.geometry)

    def raw_threshold(self, threshold: float | None) -> float:
        """The threshold, as a raw score."""
        threshold = self._threshold_or_own(threshold)
        return self.platt.score(threshold) if self.platt else threshold

    def scan_cut(self, least: float) -> float:
        """The scan's score that a window needs, for a raw threshold."""
        if self.rescores:
            return self.window_scorer.floor if self.cut is None else self.cut
        return least if self.cut is None else min(self.cut, least)

    def _suppressed(self, hits: Detections, scanned: ScannedImage) -> Detections:
        """For the stages, which tell better than the scan which angle is an object's own."""
        suppressor, sure = self.pipeline.suppressor, self.window_scorer.boundary
        if not (self.geometry.turns and self.stages):
            return suppressor.suppress_each_class(hits)
        hits = shortlist(hits, scanned, sure, WINDOWS_PER_BOX)
        return shortlist(suppressor.suppress_each_class(hits, across_angles=False), scanned, sure)

    def _for_stages(self, hits: Detections, scanned: ScannedImage) -> Detections:
        """`_suppressed`, among only as many of the best hits as the first stage needs.

        A lenient scan may pass on every window, of which the stage takes a few dozen.
        """
        can_stop = (
            self.stages
            and self.pipeline.suppressor.ignores_weaker
            and not self.geometry.turns
            and self.stages[0].taken(hits.scores, scanned) < len(hits)
        )
        count = FIRST_HITS
        while can_stop and 4 * count <= len(hits):
            least = np.partition(hits.scores, -count)[-count]
            found = self._suppressed(hits[hits.scores >= least], scanned)
            # A lowered score may rank below a hit that was left out.
            found = found[np.flatnonzero(found.scores >= least)]
            if self.stages[0].taken(found.scores, scanned) < len(found):
                return found
            count *= 4
        return self._suppressed(hits, scanned)

    def _finished(self, hits: Detections, scanned: ScannedImage, least: float) -> Detections:
        found = self._for_stages(hits, scanned)
        if self.stages:
            last = self.final_suppressor or self.pipeline.suppressor
            found = last.suppress_each_class(self.through_stages(found, scanned))
        if self.geometry.turns and len(self.labels) > 1:  # the stages saw each box on its own
            found = found[turned_nms(found.outlines, found.scores, *self.across_classes)]
        order = best_first(found.outlines, found.scores)
        found = found[order[found.scores[order] >= least]]
        return evolve(found, scores=self.reported(found.scores)) if self.platt else found

    def files(self) -> dict[str, bytes]:
        if any(isinstance(stage, FindAngle) for stage in self.stages):
            raise SlideboxError("Save the model as it was trained, and give `turn` to `detect`.")
        later = {"stages": self.stages, "final_suppressor": self.final_suppressor}
        entries = [installed().entry(p.kind, p.name) for p in components_in([self.pipeline, later])]
        manifest = Manifest(
            label=self.label,
            threshold=float(self.threshold),
            spec=unstructure(self.pipeline) | unstructure(later) | dict(self.experiment),
            packages={entry.package: entry.version for entry in entries},
            cut=self.cut,
            platt=self.platt,
            pixel_range=self.pixel_range,
        )
        fitted: dict[str, Any] = self.pipeline.parts() | {
            "reducer": self.projection,
            "classifier": self.scorer,
            "final_suppressor": self.final_suppressor,
            **{f"stages/{index}": stage for index, stage in enumerate(self.stages)},
        }
        return {MANIFEST: manifest_bytes(manifest)} | {
            f"{folder}/{name}.npy": array_bytes(array)
            for folder, part in fitted.items()
            for name, array in (part.arrays() if part else {}).items()
        }


def detect_together(
    detectors: Sequence[StagedDetector],
    thresholds: Sequence[float | None],
    scanned: ScannedImage,
    min_size: float | None,
    max_size: float | None,
) -> list[Detections]:
    """What each detector finds, in one scan. All have the same window, descriptor and scanner."""
    pairs = [
        (each, each.raw_threshold(own)) for each, own in zip(detectors, thresholds, strict=True)
    ]
    cuts = [each.scan_cut(least) for each, least in pairs]
    with one_blas_thread:  # set once for all the steps
        hits = zip(pairs, _scan(detectors, cuts, scanned, min_size, max_size), strict=True)
        return [each._finished(own, scanned, least) for (each, least), own in hits]


def _scan(
    detectors: Sequence[StagedDetector],
    cuts: Sequence[float],
    scanned: ScannedImage,
    min_size: float | None,
    max_size: float | None,
) -> list[Detections]:
    """For each detector, the windows that reach its cut."""
    for name, size in (("min_size", min_size), ("max_size", max_size)):
        if size is not None and not size > 0:
            raise SlideboxError(f"{name} must be above 0, not {size}.")
    if min_size and max_size and min_size > max_size:
        raise SlideboxError(f"min_size ({min_size}) is above max_size ({max_size}).")
    keep_freed_memory()
    geometry = detectors[0].geometry
    nothing = geometry.empty(), np.empty(0)

    def hits_in(region: Region) -> list[tuple[Boxes, Array]]:
        windows, found = region(), list[tuple[Boxes, Array]]()
        for detector, cut in zip(detectors, cuts, strict=True):
            scores = detector.window_scorer.score(windows.features)
            (hits,) = (scores >= np.float64(cut)).nonzero()
            found.append((windows.boxes(hits), scores[hits]) if len(hits) else nothing)
        return found

    # A filter sums each window alike however the scan is cut up. A matrix product may not.
    linear = all(isinstance(detector.window_scorer, LinearScorer) for detector in detectors)
    threads = thread_count(scanned.threads)
    regions = scanned.scene().packed_regions(min_size, max_size, threads if linear else 1)
    by_region = shared_map(hits_in, regions, threads)
    found = []
    for detector, *hits in zip(detectors, [nothing] * len(detectors), *by_region, strict=True):
        boxes, scores = map(np.concatenate, zip(*hits, strict=True))
        found.append(Detections(boxes, scores, np.full(len(scores), detector.label), geometry))
    return found
