"""Running a detector over labelled images, and measuring the result."""

from collections.abc import Sequence

import numpy as np
from attrs import Factory, frozen

from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.data.crops import in_context
from slidebox.data.sample import Sample, object_classes
from slidebox.evaluation.protocol import Curve, Protocol, Trial
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track


@frozen(eq=False)
class Assessment:
    """A trial, measured by every protocol of a spec."""

    trial: Trial
    metrics: dict[str, float]
    curves: list[Curve]
    classes: dict[str, dict[str, float]] = Factory(dict)
    """Each one's own figures, if there are several."""


def run_trial(
    detector: Detector,
    samples: Sequence[Sample],
    jobs: int | None,
    description: str,
    protocols: Sequence[Protocol] = (),
) -> Trial:
    """Detect down to the score floor, so that curves are whole, unless no protocol needs it."""
    classes = detector.labels if len(detector.labels) > 1 else ()
    if protocols and not any(protocol.needs_detections for protocol in protocols):
        return Trial(samples, None, detector, jobs, classes)

    def detect(sample: Sample) -> Detections:
        if not sample.crop:
            return detector.detect(sample.image, detector.score_floor, threads=1)
        # A crop has room for one window, so it yields one detection: its own box.
        padded = in_context(sample, detector.pipeline.window)
        scores = detector.score_boxes(padded.image, padded.boxes)
        found = Detections(sample.boxes, scores, [detector.label])
        return found[scores >= detector.score_floor]

    found = list(track(ordered_map(detect, samples, jobs), description, len(samples)))
    return Trial(samples, found, detector, jobs, classes)


def require_objects(samples: Sequence[Sample], description: str) -> None:
    if not any(len(sample.objects) for sample in samples):
        raise SlideboxError(f"There is no labelled object in {description}.")


def assess(trial: Trial, protocols: Sequence[Protocol]) -> Assessment:
    """Where two protocols give a figure of one name, the first keeps it."""
    if trial.classes:
        return _over_classes(trial, protocols)
    metrics: dict[str, float] = {}
    curves: list[Curve] = []
    for protocol in protocols:
        measures = protocol.measure(trial)
        for name, value in measures.metrics.items():
            metrics.setdefault(name, float(value))
        curves += measures.curves
    if trial.threshold is not None:
        for name, value in protocols[0].tally(trial).at(trial.threshold).items():
            metrics.setdefault(name, value)
    return Assessment(
        trial, metrics | {"images": len(trial.samples), "objects": trial.objects}, curves
    )


def _over_classes(trial: Trial, protocols: Sequence[Protocol]) -> Assessment:
    """A figure is the mean over the classes that have it. Counts and false alarms add up."""
    names = sorted(object_classes(trial.samples) & set(trial.classes))
    classes = {name: assess(trial.of_class(name), protocols).metrics for name in names}
    metrics = {
        key: float(np.mean([figures[key] for figures in classes.values() if key in figures]))
        for key in dict.fromkeys(key for figures in classes.values() for key in figures)
    }
    curves = []
    if protocols[0].needs_detections:
        tally, title = protocols[0].tally(trial), "Precision against recall, all classes pooled"
        curves.append(Curve(title, "Recall", "Precision", tally.recall, tally.precision))
        if trial.threshold is not None:
            precision, recall, false_alarms = tally.at(trial.threshold).values()
            metrics |= {
                "false_alarms_per_image": false_alarms,
                "pooled_precision": precision,
                "pooled_recall": recall,
                "pooled_f_score": 2 * precision * recall / (precision + recall) if recall else 0.0,
            }
    counts = {"images": len(trial.samples), "objects": trial.objects}
    return Assessment(trial, metrics | counts, curves, classes)
