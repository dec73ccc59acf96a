"""Running a detector over labelled images, and measuring the result."""

from collections.abc import Sequence

from attrs import frozen

from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.data.crops import in_context
from slidebox.data.sample import Sample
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


def run_trial(
    detector: Detector,
    samples: Sequence[Sample],
    jobs: int | None,
    description: str,
    protocols: Sequence[Protocol] = (),
) -> Trial:
    """Detect down to the score floor, so that curves are whole, unless no protocol needs it."""
    if protocols and not any(protocol.needs_detections for protocol in protocols):
        return Trial(samples, None, detector, jobs)

    def detect(sample: Sample) -> Detections:
        if not sample.crop:
            return detector.detect(sample.image, detector.score_floor, threads=1)
        # A crop has room for one window, so it yields one detection: its own box.
        padded = in_context(sample, detector.pipeline.window)
        scores = detector.score_boxes(padded.image, padded.boxes)
        found = Detections(sample.boxes, scores, [detector.label])
        return found[scores >= detector.score_floor]

    found = list(track(ordered_map(detect, samples, jobs), description, len(samples)))
    return Trial(samples, found, detector, jobs)


def require_objects(samples: Sequence[Sample], description: str) -> None:
    if not any(len(sample.objects) for sample in samples):
        raise SlideboxError(f"There is no labelled object in {description}.")


def assess(trial: Trial, protocols: Sequence[Protocol]) -> Assessment:
    """Where two protocols give a figure of one name, the first keeps it."""
    metrics: dict[str, float] = {}
    curves: list[Curve] = []
    for protocol in protocols:
        measures = protocol.measure(trial)
        for name, value in measures.metrics.items():
            metrics.setdefault(name, float(value))
        curves += measures.curves
    if trial.detector:
        for name, value in protocols[0].tally(trial).at(trial.detector.threshold).items():
            metrics.setdefault(name, value)
    return Assessment(
        trial, metrics | {"images": len(trial.samples), "objects": trial.objects}, curves
    )
