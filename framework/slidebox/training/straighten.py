"""Turned objects as upright ones, for the parts and recipes that know no angles."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import boxes_around
from slidebox.boxes.geometry import UPRIGHT, Turned
from slidebox.boxes.turned import bounds_of, split_turned, turned_boxes, wrap_angles
from slidebox.core.sample import Sample
from slidebox.detectors.stage import StageData
from slidebox.detectors.turned_stages import upright_pipeline
from slidebox.images.picture import TurnedImage
from slidebox.support.parallel import ordered_map

UPRIGHT_WITHIN, WRONG_FROM = 4.0, 40.0
"""In degrees. An object that a view tilts by more is ignored, and then becomes background."""
LEAST_RANDOM_VIEWS = 40


def straightened(samples: Sequence[Sample], period: float, seed: int = 0) -> list[Sample]:
    """Views of turned samples: one in which each object is upright, and some at random angles."""
    rng, each = np.random.default_rng(seed), -(-LEAST_RANDOM_VIEWS // max(len(samples), 1))

    def views(index: int, sample: Sample) -> Iterator[Sample]:
        plain, angles = TurnedImage.of(sample.image, 0), sample.objects[:, 4]
        sample = evolve(sample, group=index) if sample.group is None else sample
        chosen = []
        while len(angles):
            near = abs(apart := wrap_angles(angles - angles[0], period)) <= UPRIGHT_WITHIN
            alike = period * rng.integers(round(360 / period))
            chosen.append(angles[0] + apart[near].mean().clip(-1, 1) + alike)
            angles = angles[~near]
        for angle in [*chosen, *rng.uniform(-180, 180, each if sample.background else 0)]:
            yield _seen_in(evolve(plain, angle=float(angle)), sample, period)

    return [view for index, sample in enumerate(samples) for view in views(index, sample)]


def _seen_in(view: TurnedImage, sample: Sample, period: float) -> Sample:
    middles, sides, angles = split_turned(sample.boxes)
    middles, tilts = view.from_source(middles), wrap_angles(angles - view.angle, period)
    upright = abs(tilts) <= UPRIGHT_WITHIN + 1
    around = bounds_of(turned_boxes(middles, sides, tilts))
    boxes = np.where(upright[:, None], boxes_around(middles, sides), around)
    seen = evolve(
        sample,
        image=view,
        boxes=boxes,
        ignored=sample.ignored | ~upright,
        geometry=UPRIGHT,
        turned=None,
    )
    return seen.select(sample.ignored | (abs(tilts) < WRONG_FROM))


def upright_stage_data(data: StageData) -> StageData:
    """What a stage that knows no angles learns from, after a scan over angles."""
    detector, geometry = data.detector, data.detector.geometry
    assert isinstance(geometry, Turned)
    stages = tuple(stage for stage in detector.stages if not stage.takes_turned)
    detector = evolve(detector, pipeline=upright_pipeline(detector.pipeline), stages=stages)
    scan, posed = evolve(detector, stages=(), cut=None), data.pipeline.scanner.posed
    validation = straightened(posed(data.validation), geometry.period, data.seed)
    found = ordered_map(lambda sample: scan.candidates(sample.image), validation, data.jobs)
    return evolve(
        data,
        pipeline=upright_pipeline(data.pipeline),
        samples=straightened(data.samples, geometry.period, data.seed),
        detector=detector,
        validation=validation,
        validation_found=list(found),
        negatives={},
    )
