"""What each camera adds, and what the focus of attention saves and costs."""

from collections.abc import Sequence

from attrs import evolve, frozen

from slidebox.core.detector import Detector
from slidebox.core.scanner import Scanner
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Protocol
from slidebox.evaluation.trials import assess, run_trial
from slidebox.support.parallel import ordered_map


@frozen
class Effort:
    """One setting of the focus, measured at the model's threshold."""

    scanner: Scanner
    boxes: float
    """Scored in an instant, on average."""
    recall: float
    precision: float


def gain_per_camera(
    detector: Detector, samples: Sequence[Sample], protocol: Protocol, jobs: int | None = None
) -> list[dict[str, float]]:
    """The figures with one view, with two, and so on. The rest are masked; nothing is refitted."""
    variants = (_with(detector, each) for each in detector.pipeline.scanner.with_fewer_views())
    return [_figures(variant, samples, protocol, jobs) for variant in variants]


def recall_against_work(
    detector: Detector, samples: Sequence[Sample], protocol: Protocol, jobs: int | None = None
) -> list[Effort]:
    """Without the focus, and then with ever stricter ones. Empty if the model has no focus."""

    def effort(scanner: Scanner) -> Effort:
        variant = _with(detector, scanner)

        def scored(sample: Sample) -> int:
            regions = variant.pipeline.open(sample.image).regions(None, None)
            return sum(len(region().features) for region in regions)

        boxes = sum(ordered_map(scored, samples, jobs)) / len(samples)
        figures = _figures(variant, samples, protocol, jobs)
        return Effort(scanner, boxes, figures["recall"], figures["precision"])

    return [effort(scanner) for scanner in detector.pipeline.scanner.with_other_focus()]


def _with(detector: Detector, scanner: Scanner) -> Detector:
    return evolve(detector, pipeline=evolve(detector.pipeline, scanner=scanner))


def _figures(
    detector: Detector, samples: Sequence[Sample], protocol: Protocol, jobs: int | None
) -> dict[str, float]:
    return assess(run_trial(detector, samples, jobs, "Varying the scan"), [protocol]).metrics
