"""A whole detector as one ONNX graph."""

import json
from typing import Any

import numpy as np
from attrs import evolve

from slidebox.boxes.turned import corners_of
from slidebox.core.scanner import Windows
from slidebox.detectors.detector import Detector
from slidebox.detectors.ensemble import Ensemble
from slidebox.detectors.export_turned import finished_turned, through
from slidebox.detectors.staged import StagedDetector
from slidebox.images.contrast import INTEGER_WHITES
from slidebox.images.range import PixelRange
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.tracing.detections import TracedDetections, unless_empty
from slidebox.tracing.graph import constant, recording
from slidebox.tracing.picture import TracedPicture
from slidebox.tracing.tensor import new_graph

PRODUCER = "slidebox"


def onnx_bytes(detector: Detector, size: tuple[int, int]) -> bytes:
    """A graph from an `image` of this width and height to `boxes`, `scores` and `classes`."""
    from onnx import helper

    with recording(new_graph()) as graph:
        # A stated range holds for 8-bit images too, so no input is right without it.
        stated = limits if (limits := detector.pixel_range) and limits.dtype is None else None
        image = graph.declare(np.float32 if stated else np.uint8, (size[1], size[0], 3), "image")
        picture = TracedPicture.of(_eight_bits(image, stated) if stated else image)
        if isinstance(detector, Ensemble):
            found = _of_ensemble(detector, picture)
        else:
            found = _of_one_scan(detector.single(), picture, detector.threshold)
        boxes, scores, classes = found.ranked().columns
        outputs = {"boxes": detector.geometry.bounds(boxes), "scores": scores, "classes": classes}
        if detector.geometry.turns:
            outputs |= {"angles": boxes[:, 4], "corners": corners_of(boxes)}
        model = graph.model([image], outputs)
    model.producer_name = PRODUCER
    notes = {"classes": detector.labels} | ({"range": (limits.low, limits.high)} if limits else {})
    helper.set_model_props(model, {key: json.dumps(value) for key, value in notes.items()})
    return bytes(model.SerializeToString())


def _eight_bits(values: Array, limits: PixelRange) -> Array:
    """As `eight_bits` maps whole numbers: a standard range loses its lowest bits."""
    if limits.low == 0 and limits.high in INTEGER_WHITES[1:]:
        levels = np.floor(values * (256 / (limits.high + 1)))
    else:
        levels = np.rint((values - limits.low) * (255 / (limits.high - limits.low)))
    clipped: Array = levels.clip(0, 255)
    return clipped


def _of_one_scan(
    detector: StagedDetector, picture: TracedPicture, threshold: float
) -> TracedDetections:
    pipeline, least = detector.pipeline, detector.raw_threshold(threshold)
    found = _scan(detector, picture, detector.scan_cut(least))
    if detector.geometry.turns:
        found = finished_turned(detector, found, picture)
    else:
        found = unless_empty(pipeline.suppressor.to_onnx, found)
        if detector.stages:
            last = detector.final_suppressor or pipeline.suppressor
            found = unless_empty(last.to_onnx, through(detector.stages, picture, pipeline, found))
    found = found[found.scores >= least]
    if platt := detector.platt:
        from scipy.special import expit  # slow to import

        return evolve(found, scores=expit(platt.slope * found.scores + platt.offset))
    return found


def _scan(detector: StagedDetector, picture: TracedPicture, cut: float) -> TracedDetections:
    pipeline = detector.pipeline

    def hits_in(windows: Windows) -> TracedDetections:
        try:
            scores = detector.window_scorer.to_onnx(windows.features)
        except NotImplementedError:
            after = f" after the reducer {pipeline.reducer.name}" if pipeline.reducer else ""
            raise pipeline.classifier.not_exportable(after) from None
        hits = np.flatnonzero(scores >= cut)
        return TracedDetections.of(windows.boxes(hits), scores[hits])

    parts = pipeline.scanner.to_onnx(picture, pipeline.window, pipeline.descriptor, hits_in)
    if not parts:
        raise SlideboxError(
            f"An image of {picture.width}x{picture.height} is too small for this model's window."
        )
    return TracedDetections.joined(parts)


def _of_ensemble(ensemble: Ensemble, picture: TracedPicture) -> TracedDetections:
    def of_member(member: StagedDetector) -> TracedDetections:
        zero = ensemble.zero_of(member)
        found = _of_one_scan(member, picture, max(zero + ensemble.threshold, member.score_floor))
        places: Any = constant([ensemble.labels.index(label) for label in member.labels])
        return TracedDetections(found.boxes, found.scores - zero, places[found.classes])

    found, kept = TracedDetections.joined(list(map(of_member, ensemble.members))), []
    for index, label in enumerate(ensemble.labels):
        first, *others = (member for member in ensemble.members if label in member.labels)
        own = found[found.classes == index]
        suppressor = first.pipeline.suppressor
        suppress = suppressor.turned_to_onnx if ensemble.geometry.turns else suppressor.to_onnx
        kept.append(unless_empty(suppress, own) if others else own)
    found = TracedDetections.joined(kept)
    return found[found.scores >= ensemble.threshold]
