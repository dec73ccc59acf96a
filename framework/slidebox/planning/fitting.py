"""Training one detector of a plan, and measuring it on images that it has not seen."""

from collections.abc import Sequence

from attrs import evolve, frozen

from slidebox.core.detector import Detector
from slidebox.data.sample import Sample
from slidebox.evaluation.trials import assess
from slidebox.planning.plan import Task
from slidebox.planning.recipes import are_few
from slidebox.specs.files import load_spec
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.training.stages import cross_validate, fit, fit_all
from slidebox.training.validation import hold_back, set_operating_point

PLENTY = 1000
"""With so many images of the object, those held back are not worth training again for."""


@frozen(eq=False)
class Fitted:
    """A detector, the spec that made it, and its figures on held-back images, if any could be."""

    detector: Detector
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
    if are_few(task.samples):
        folds = _folds(task.samples, 2 if shown < 9 else 3)
        # Copies take most of the time. With still fewer, the threshold would come out too low.
        pilots = [load_spec(s, {"training.jitter": s.training.jitter // 2}) for s in task.specs]
    else:
        folds, pilots = [hold_back(task.specs[0], task.samples)[1]], task.specs
    try:
        trials = [cross_validate(spec, task.samples, folds, task.label, jobs) for spec in pilots]
    except SlideboxError:  # the background was all held back; any other fault comes up again
        return _unmeasured(task, jobs)
    protocols = task.specs[0].evaluation.protocols
    merits = [assess(trial, protocols).metrics[protocols[0].headline] for trial in trials]
    best = merits.index(min(merits) if protocols[0].lower_is_better else max(merits))
    spec, trial = task.specs[best], trials[best]
    detector = fit_all(spec, task.samples, task.label, jobs)
    trial = set_operating_point(spec, evolve(trial, detector=detector))
    return Fitted(trial.require_detector(), spec, assess(trial, protocols).metrics, len(folds))


def _unmeasured(task: Task, jobs: int | None) -> Fitted:
    return Fitted(fit_all(task.specs[0], task.samples, task.label, jobs), task.specs[0], {})


def _folds(samples: Sequence[Sample], count: int) -> list[list[Sample]]:
    """Dealt by the number of objects, so that each gets its share."""
    ranked = sorted(samples, key=lambda sample: -len(sample.objects))
    return [ranked[start::count] for start in range(count)]
