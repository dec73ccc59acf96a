"""Training one detector of a plan, and measuring it on images that it has not seen."""

from attrs import evolve, frozen

from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.assessment import assess
from slidebox.planning.plan import Task
from slidebox.planning.recipe import are_few
from slidebox.specs.files import load_spec
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import thread_count
from slidebox.training.fit import cross_validate, fit, fit_all
from slidebox.training.groups import folds_of, grouped, held_out
from slidebox.training.threshold import set_operating_point

PLENTY = 1000
"""With so many images of the object, those held back are not worth training again for."""


@frozen(eq=False)
class Fitted:
    """A detector, the spec that made it, and its figures on held-back images, if any could be."""

    detector: StagedDetector
    spec: Spec
    metrics: dict[str, float]
    folds: int = 0
    """The parts that were held back in turn before all were trained on, or 0 if they never were."""


def fit_once(task: Task, jobs: int | None) -> Fitted:
    """As `slidebox run` does it."""
    trained = fit(task.specs[0], task.samples, task.label, jobs)
    metrics = trained.validation.metrics if trained.validation else {}
    return Fitted(trained.detector, task.specs[0], metrics)


def fit_on_all(task: Task, jobs: int | None) -> Fitted:
    """Choose the spec and the threshold on held-back images, and then train on those too."""
    shown = sum(bool(len(sample.objects)) for sample in task.samples)
    if shown >= PLENTY:
        return fit_once(task, jobs)
    if shown < 2:
        return _unmeasured(task, jobs)
    first, few = task.specs[0], are_few(task.samples)
    count = 3 if few and shown >= 9 else 2
    samples = grouped(task.samples, first.data.held_together, count, thread_count(jobs))
    if few:
        folds = folds_of(samples, count)
        # Copies take most of the time. With still fewer, the threshold would come out too low.
        pilots = [load_spec(s, {"training.jitter": s.training.jitter // 2}) for s in task.specs]
    else:
        folds, pilots = [held_out(samples, first.data.validation, first.seed)], task.specs
    try:
        measured = [cross_validate(spec, samples, folds, task.label, jobs) for spec in pilots]
    except SlideboxError:  # the background was all held back; any other fault comes up again
        return _unmeasured(task, jobs)
    protocols = first.evaluation.protocols
    merits = [assess(each, protocols).merit for each in measured]
    best = merits.index(max(merits))
    spec, predictions = task.specs[best], measured[best]
    detector = fit_all(spec, task.samples, task.label, jobs)
    predictions = set_operating_point(spec, evolve(predictions, detector=detector))
    return Fitted(
        predictions.require_detector().single(),
        spec,
        assess(predictions, protocols).metrics,
        len(folds),
    )


def _unmeasured(task: Task, jobs: int | None) -> Fitted:
    return Fitted(fit_all(task.specs[0], task.samples, task.label, jobs), task.specs[0], {})
