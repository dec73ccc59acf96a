"""Training one detector of a plan, and measuring it on images that it has not seen."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from attrs import evolve, frozen

from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Trial
from slidebox.evaluation.trials import assess, run_trial
from slidebox.planning.plan import Task
from slidebox.specs.spec import Spec
from slidebox.support.progress import log
from slidebox.training.loop import fit
from slidebox.training.validation import set_operating_point


@frozen(eq=False)
class Fitted:
    """A detector, the spec that made it, and its figures on held-back images, if any could be."""

    detector: Detector
    spec: Spec
    metrics: dict[str, float]
    folds: int = 0
    """With few images: the parts that were held back in turn, before all were trained on."""


def fit_once(task: Task, jobs: int | None) -> Fitted:
    """As `slidebox run` does it."""
    trained = fit(task.specs[0], task.samples, task.label, jobs)
    metrics = trained.validation.metrics if trained.validation else {}
    return Fitted(trained.detector, task.specs[0], metrics)


def fit_with_folds(task: Task, jobs: int | None) -> Fitted:
    """Choose the spec and the threshold by cross-validation, and then train on every image."""
    shown = sum(bool(len(sample.objects)) for sample in task.samples)
    if shown < 2:
        return fit_once(task, jobs)
    folds = _folds(task.samples, 2 if shown < 9 else 3)
    trials = [_held_back(spec, task, folds, jobs) for spec in task.specs]
    protocols = task.specs[0].evaluation.protocols
    merits = [assess(trial, protocols).metrics[protocols[0].headline] for trial in trials]
    best = merits.index(max(merits))
    spec, trial = task.specs[best], trials[best]
    detector = _fit_all(spec, task.samples, task.label, jobs)
    trial = set_operating_point(spec, evolve(trial, detector=detector))
    return Fitted(trial.require_detector(), spec, assess(trial, protocols).metrics, len(folds))


def _folds(samples: Sequence[Sample], count: int) -> list[list[Sample]]:
    """Dealt by the number of objects, so that each gets its share."""
    ranked = sorted(samples, key=lambda sample: -len(sample.objects))
    return [ranked[start::count] for start in range(count)]


def _held_back(spec: Spec, task: Task, folds: list[list[Sample]], jobs: int | None) -> Trial:
    found: list[Detections] = []
    # A lone image of background is trained on in every fold, and measured in none.
    backgrounds = [sample for sample in task.samples if sample.background]
    folds = [[s for s in fold if backgrounds != [s]] for fold in folds]
    for fold in folds:
        rest = [sample for sample in task.samples if sample not in fold]
        detector = _fit_all(spec, rest, task.label, jobs)
        found += run_trial(detector, fold, jobs, "Validating").require_found()
    return Trial([sample for fold in folds for sample in fold], found)


def _fit_all(spec: Spec, samples: Sequence[Sample], label: str, jobs: int | None) -> Detector:
    with _quiet_loop():
        return fit(
            evolve(spec, data=evolve(spec.data, validation=0)), samples, label, jobs
        ).detector


@contextmanager
def _quiet_loop() -> Iterator[None]:
    """The loop would count its rounds many times over, and warn that it holds nothing back."""

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return record.funcName not in ("fit", "_bootstrap")

    log.addFilter(from_elsewhere)
    try:
        yield
    finally:
        log.removeFilter(from_elsewhere)
