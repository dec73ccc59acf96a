"""Stages after a scan over angles."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from slidebox.boxes.geometry import UPRIGHT, Turned
from slidebox.boxes.turned import split_turned, turned_nms, wrap_angles
from slidebox.core.classifier import Scorer
from slidebox.core.detections import Detections
from slidebox.core.features import Rows
from slidebox.core.mosaic import Mosaic
from slidebox.core.pipeline import Pipeline
from slidebox.core.suppressor import Suppressor
from slidebox.core.turning import CANDIDATES, TurningScanner, are_inside
from slidebox.detectors.stage import ScannedImage, Stage, count_for_area
from slidebox.images.decode import read_image
from slidebox.support.arrays import Array, Boxes
from slidebox.support.parallel import shared_map

CONTEXT, DETAIL, BATCH = 2.0, 96, 256
"""A tile is so many times its box, which is shrunk to about so many pixels if it has more."""
DUPLICATE = 0.45
"""The IoU from which two boxes at about one angle are on one object."""
SHARPNESS = 3.0


def shortlist(found: Detections, scanned: ScannedImage, sure: float, times: int = 1) -> Detections:
    """Of the boxes in the image, those that reach `sure`, and `times` the scanner's candidates."""
    height, width = read_image(scanned.image).shape[:2]
    most = np.count_nonzero(found.scores >= sure)
    most += doubtful_count(scanned.pipeline, width * height, times)
    if len(found) > 2 * most:  # spares sorting all the windows that a lenient scan passes
        found = found[found.scores >= np.partition(found.scores, -2 * most)[-2 * most]]
    return found[are_inside(found.outlines, width, height)].ranked()[:most]


def doubtful_count(pipeline: Pipeline, pixels: int, times: int) -> int:
    scanner = pipeline.scanner
    usual = scanner.candidates if isinstance(scanner, TurningScanner) else CANDIDATES
    return count_for_area(times * usual, pixels)


def tile_steps(sides: Array) -> Array:
    """The image's pixels to one of each box's tile."""
    steps: Array = np.maximum(np.sqrt(sides.prod(axis=1)) / DETAIL, 1)
    return steps


def angle_bins(angles: Array, period: float) -> Array:
    """Boxes in one bin are at about one angle."""
    return np.remainder(np.rint(angles % period / 30), math.ceil(period / 30))


def upright_pipeline(pipeline: Pipeline) -> Pipeline:
    """The parts as a stage that knows no angles sees them."""
    scanner = pipeline.scanner
    return (
        evolve(pipeline, scanner=scanner.scanner)
        if isinstance(scanner, TurningScanner)
        else pipeline
    )


def apply_upright(stages: Sequence[Stage], found: Detections, scanned: ScannedImage) -> Detections:
    """What stages that know no angles make of the boxes, when each is cut out upright."""
    found = _merged(found)
    pipeline, parts = upright_pipeline(scanned.pipeline), [found[:0]]
    for start in range(0, len(found), BATCH):
        some = found[start : start + BATCH]
        sides = split_turned(some.outlines)[1]
        steps = tile_steps(sides)
        extents = (CONTEXT - 0.5) * sides + 0.5 * sides.max(axis=1, keepdims=True)
        mosaic = Mosaic.of(scanned.picture, some.outlines, steps, extents / steps[:, None] + 8)
        upright = Detections(mosaic.boxes, some.scores, some.labels, UPRIGHT)
        tiled = ScannedImage(mosaic.image, pipeline, scanned.threads)
        for stage in stages:
            upright = stage.apply(upright, tiled) if len(upright) else upright
        parts.append(
            evolve(upright, boxes=mosaic.to_source(upright.boxes), geometry=found.geometry)
        )
    return Detections.joined(parts)


def _merged(found: Detections) -> Detections:
    """With one mean box for those that earlier stages have moved to one place and angle."""
    period = found.geometry.period if isinstance(found.geometry, Turned) else 360
    bins = angle_bins(found.outlines[:, 4], period)
    keys, parts = np.unique(found.labels, return_inverse=True)[1] * 360 + bins, [found[:0]]
    for own in (found[keys == key] for key in np.unique(keys)):
        best = own[turned_nms(own.outlines, own.scores, DUPLICATE, 1)]
        nearest = own.geometry.overlap(own.outlines, best.outlines).argmax(axis=1)
        offsets, sums = own.outlines - best.outlines[nearest], np.zeros_like(best.outlines)
        offsets[:, 4] = wrap_angles(offsets[:, 4], period)
        np.add.at(sums, nearest, offsets)
        counts = np.bincount(nearest, minlength=len(best)).clip(min=1)
        parts.append(evolve(best, boxes=best.outlines + sums / counts[:, None]))
    return Detections.joined(parts)


@frozen(kw_only=True)
class FindAngle(Stage):
    """Finds each box's angle as the one that the scan's classifier likes best, with no training."""

    name = "find-angle"
    takes_turned = True

    scorer: Scorer
    reach: float
    """How far to look each way, in degrees."""

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        offsets, scene = np.linspace(-self.reach, self.reach, 5), scanned.scene()

        def scores_of(boxes: Boxes) -> Array:
            copies = boxes.repeat(len(offsets), axis=0)
            copies[:, 4] += np.tile(offsets, len(boxes))
            return self.scorer.score(Rows(scene.rows(copies))).reshape(-1, len(offsets))

        batches = np.array_split(found.outlines, len(found) // 32 + 1)
        scores = np.vstack(shared_map(scores_of, batches, scanned.threads)).clip(self.scorer.floor)
        # A classifier tolerates some tilt, so the middle of its peak tells more than the top.
        best, span = scores.max(axis=1), np.ptp(scores, axis=1, keepdims=True) + 1e-9
        weights = np.exp(SHARPNESS * (scores - best[:, None]) / span)
        boxes = found.outlines.copy()
        boxes[:, 4] = wrap_angles(boxes[:, 4] + weights @ offsets / weights.sum(axis=1))
        if not scanned.pipeline.suppressor.ignores_weaker:  # its scores may be of its own kind
            return evolve(found, boxes=boxes)
        return evolve(found, boxes=boxes, scores=np.maximum(found.scores, best))


@frozen
class AcrossAngles(Suppressor):
    """For boxes that have been suppressed at each angle already."""

    name = "across-angles"
    ignores_weaker = True

    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        return boxes, scores
