"""What each camera adds, and what the focus of attention saves and costs."""

from collections.abc import Sequence

from attrs import evolve, frozen

from slidebox import Sample, Scanner
from slidebox.components import StagedDetector, ordered_map
from slidebox.evaluation import Protocol, assess, predict


@frozen
class Effort:
    """One setting of the focus, measured at the model's threshold."""

    scanner: Scanner
    boxes: float
    """Scored in an instant, on average."""
    recall: float
    precision: float


def figures_with(
    scanner: Scanner,
    detector: StagedDetector,
    samples: Sequence[Sample],
    protocol: Protocol,
    jobs: int | None = None,
) -> dict[str, float]:
    """The detector's figures with another scanner. Nothing is fitted again."""
    variant = evolve(detector, pipeline=evolve(detector.pipeline, scanner=scanner))
    return assess(predict(variant, samples, jobs, "Varying the scan"), [protocol]).metrics


def effort_with(
    scanner: Scanner,
    detector: StagedDetector,
    samples: Sequence[Sample],
    protocol: Protocol,
    jobs: int | None = None,
) -> Effort:
    def scored(sample: Sample) -> int:
        regions = detector.open(sample.image).scene(scanner=scanner).regions(None, None)
        return sum(len(region().features) for region in regions)

    boxes = sum(ordered_map(scored, samples, jobs)) / len(samples)
    figures = figures_with(scanner, detector, samples, protocol, jobs)
    return Effort(scanner, boxes, figures["recall"], figures["precision"])
