"""Running a detector over labelled images, and measuring the result."""

from collections.abc import Sequence

import numpy as np
from attrs import Factory, frozen

from slidebox.core.detections import Detections
from slidebox.core.sample import Sample, object_classes
from slidebox.detectors.detector import Detector
from slidebox.evaluation.protocol import Curve, Predictions, Protocol
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track


@frozen(eq=False)
class Assessment:
    """Predictions, measured by every protocol of a spec."""

    predictions: Predictions
    metrics: dict[str, float]
    curves: list[Curve]
    protocol: Protocol
    """The first, which detectors are compared by."""
    classes: dict[str, dict[str, float]] = Factory(dict)
    """Each one's own figures, if there are several."""

    @property
    def headline(self) -> float:
        """The first protocol's main figure."""
        return self.metrics[self.protocol.headline]

    @property
    def merit(self) -> float:
        """The same, with the sign that makes higher better."""
        return -self.headline if self.protocol.lower_is_better else self.headline


def predict(
    detector: Detector,
    samples: Sequence[Sample],
    jobs: int | None,
    description: str,
    protocols: Sequence[Protocol] = (),
) -> Predictions:
    """Detect down to the score floor, so that curves are whole, unless no protocol needs it."""
    classes = detector.labels if len(detector.labels) > 1 else ()
    if protocols and not any(protocol.needs_detections for protocol in protocols):
        return Predictions(samples, None, detector, jobs, classes)

    def detect(sample: Sample) -> Detections:
        if sample.crop:
            found = detector.score_crop(sample)
            return found[found.scores >= detector.score_floor]
        found = detector.detect(sample.image, detector.score_floor, threads=1)
        if detector.thresholds_nest:
            return found
        # What lies above the threshold must be just what a user gets.
        below = found[found.scores < detector.threshold]
        return Detections.joined([detector.detect(sample.image, threads=1), below])

    found = list(track(ordered_map(detect, samples, jobs), description, len(samples)))
    return Predictions(samples, found, detector, jobs, classes)


def require_objects(samples: Sequence[Sample], description: str) -> None:
    """Refuse samples that have nothing to learn or to measure."""
    if not any(len(sample.objects) for sample in samples):
        raise SlideboxError(f"There is no labelled object in {description}.")


def assess(predictions: Predictions, protocols: Sequence[Protocol]) -> Assessment:
    """Where two protocols give a figure of one name, the first keeps it."""
    if predictions.classes:
        return _over_classes(predictions, protocols)
    metrics: dict[str, float] = {}
    curves: list[Curve] = []
    for protocol in protocols:
        measures = protocol.measure(predictions)
        for name, value in measures.metrics.items():
            metrics.setdefault(name, float(value))
        curves += measures.curves
    if predictions.threshold is not None:
        for name, value in protocols[0].counts(predictions).at(predictions.threshold).items():
            metrics.setdefault(name, value)
    totals = {"images": len(predictions.samples), "objects": predictions.objects}
    return Assessment(predictions, metrics | totals, curves, protocols[0])


def _over_classes(predictions: Predictions, protocols: Sequence[Protocol]) -> Assessment:
    """A figure is the mean over the classes that have it. Counts and false alarms add up."""
    names = sorted(object_classes(predictions.samples) & set(predictions.classes))
    classes = {name: assess(predictions.of_class(name), protocols).metrics for name in names}
    metrics = {
        key: float(np.mean([figures[key] for figures in classes.values() if key in figures]))
        for key in dict.fromkeys(key for figures in classes.values() for key in figures)
    }
    curves = []
    if protocols[0].needs_detections:
        counts, title = (
            protocols[0].counts(predictions),
            "Precision against recall, all classes pooled",
        )
        curves.append(Curve(title, "Recall", "Precision", counts.recall, counts.precision))
        if predictions.threshold is not None:
            precision, recall, false_alarms = counts.at(predictions.threshold).values()
            metrics |= {
                "false_alarms_per_image": false_alarms,
                "pooled_precision": precision,
                "pooled_recall": recall,
                "pooled_f_score": 2 * precision * recall / (precision + recall) if recall else 0.0,
            }
    totals = {"images": len(predictions.samples), "objects": predictions.objects}
    return Assessment(predictions, metrics | totals, curves, protocols[0], classes)
