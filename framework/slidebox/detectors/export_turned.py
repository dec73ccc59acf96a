"""What follows a scan over angles, in an ONNX graph."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.boxes.turned import rotate, split_turned, turned_boxes, wrap_angles
from slidebox.core.pipeline import Pipeline
from slidebox.core.turning import TurningScanner, are_inside
from slidebox.detectors.stage import Stage
from slidebox.detectors.staged import WINDOWS_PER_BOX, StagedDetector
from slidebox.detectors.turned_stages import (
    DUPLICATE,
    angle_bins,
    doubtful_count,
    tile_steps,
    upright_pipeline,
)
from slidebox.tracing.detections import TracedDetections, traced_winners, unless_empty
from slidebox.tracing.graph import constant
from slidebox.tracing.picture import TracedPicture
from slidebox.tracing.turned import TracedMosaic, turned_overlaps, turned_survivors


def finished_turned(
    detector: StagedDetector, hits: TracedDetections, picture: TracedPicture
) -> TracedDetections:
    """The steps of `StagedDetector`, from the scan's hits to the last suppression."""
    pipeline, scanner = detector.pipeline, detector.pipeline.scanner
    if not isinstance(scanner, TurningScanner):
        raise scanner.not_exportable()

    def shortlist(found: TracedDetections, times: int) -> TracedDetections:
        most = np.count_nonzero(found.scores >= detector.window_scorer.boundary)
        most += doubtful_count(pipeline, picture.width * picture.height, times)
        return found[are_inside(found.boxes, picture.width, picture.height)].ranked()[:most]

    def at_each_angle(found: TracedDetections) -> TracedDetections:
        middles, sides, angles = split_turned(found.boxes)
        views = np.abs(angles[:, None] - scanner.angles).argmin(axis=1)
        seen = TracedDetections(boxes_around(rotate(middles, -angles), sides), found.scores, views)
        seen = pipeline.suppressor.to_onnx(seen)
        angles = constant(scanner.angles)[seen.classes]
        boxes = turned_boxes(rotate(centres(seen.boxes), angles), sizes(seen.boxes), angles)
        return TracedDetections.of(boxes, seen.scores)

    found = shortlist(hits, WINDOWS_PER_BOX) if detector.stages else hits
    found = unless_empty(at_each_angle, found)
    found = shortlist(found, 1) if detector.stages else found
    for turned, stages in groupby(detector.stages, lambda stage: stage.takes_turned):
        if turned:
            found = through(list(stages), picture, pipeline, found)
        else:
            found = unless_empty(partial(_merged, period=scanner.geometry.period), found)
            found = unless_empty(partial(_upright, list(stages), picture, pipeline), found)
    found = unless_empty((detector.final_suppressor or pipeline.suppressor).turned_to_onnx, found)
    if len(detector.labels) == 1:
        return found
    limits = detector.across_classes
    return unless_empty(lambda some: turned_survivors(some, *limits, within_classes=False), found)


def through(
    stages: Sequence[Stage], picture: TracedPicture, scan: Pipeline, found: TracedDetections
) -> TracedDetections:
    """The detections after each stage in turn."""
    for stage in stages:
        found = unless_empty(partial(stage.to_onnx, picture=picture, scan=scan), found)
    return found


def _upright(
    stages: Sequence[Stage], picture: TracedPicture, scan: Pipeline, found: TracedDetections
) -> TracedDetections:
    mosaic = TracedMosaic(picture, found.boxes, tile_steps(split_turned(found.boxes)[1]))
    found = through(stages, mosaic, upright_pipeline(scan), evolve(found, boxes=mosaic.boxes))
    return evolve(found, boxes=mosaic.to_source(found.boxes))


def _merged(found: TracedDetections, period: float) -> TracedDetections:
    found = found.ranked()
    keys = found.classes * 360 + angle_bins(found.boxes[:, 4], period)
    overlaps = np.where(keys[:, None] == keys, turned_overlaps(found.boxes)[0], -1)
    places = np.flatnonzero(
        traced_winners(found, lambda best: overlaps[best] > DUPLICATE) == found.places
    )
    best, nearest = found[places], overlaps[places].argmax(axis=0)
    offsets = found.boxes - best.boxes[nearest]
    offsets = np.column_stack([offsets[:, :4], wrap_angles(offsets[:, 4], period)])
    members = best.places[:, None] == nearest
    return evolve(best, boxes=best.boxes + members @ offsets / members.sum(axis=1, keepdims=True))
