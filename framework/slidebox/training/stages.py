"""A whole training: the loop for each stage, and a threshold from images that it has not seen."""

from collections.abc import Sequence

from attrs import evolve

from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.core.second_look import SecondLook
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Trial
from slidebox.evaluation.trials import assess, require_objects, run_trial
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import one_blas_thread, thread_count
from slidebox.support.progress import log
from slidebox.training.loop import Trained, bootstrap
from slidebox.training.second_look import fit_refinement, fit_rescoring, survivors
from slidebox.training.validation import folds_of, hold_back, set_operating_point


def fit(
    spec: Spec,
    samples: Sequence[Sample],
    label: str = "object",
    jobs: int | None = None,
    quiet: bool = False,
) -> Trained:
    """Train on samples of one class, and set the threshold on some that are held back.

    Unless `quiet`, each round is logged, and so is a lack of validation images.
    """
    require_objects(samples, "the training data")
    jobs = thread_count(jobs)
    for settings in {spec.training, spec.last_stage().training}:
        if settings.augment.warps and not settings.jitter and not quiet:
            log.warning("training.augment has no copies to change while training.jitter is 0.")
    folds = folds_of(spec, samples) if spec.data.folds else []
    training, validation = (samples, []) if folds else hold_back(spec, samples)
    with one_blas_thread:
        prepared = _prepared(spec, training, jobs)
        trained = bootstrap(prepared, training, validation, label, jobs, quiet)
        if spec.refine or spec.rescoring:
            trained = _add_second_look(spec, trained, training, jobs, quiet)
    if folds:
        trial = cross_validate(spec, samples, folds, label, jobs)
        trial = evolve(trial, detector=trained.detector)
    elif trained.validation:
        trial = trained.validation.trial
    else:
        if not quiet:
            log.warning("No image was held back for validation; the threshold is the classifier's.")
        return trained
    trial = set_operating_point(spec, trial)
    assessment = assess(trial, spec.evaluation.protocols)
    return evolve(trained, detector=trial.require_detector(), validation=assessment)


def fit_all(spec: Spec, samples: Sequence[Sample], label: str, jobs: int | None) -> Detector:
    """With nothing held back, and so with the classifier's own scores and threshold."""
    spec = evolve(spec, data=evolve(spec.data, validation=0, folds=0), scores="raw")
    return fit(spec, samples, label, jobs, quiet=True).detector


def cross_validate(
    spec: Spec,
    samples: Sequence[Sample],
    folds: Sequence[Sequence[Sample]],
    label: str,
    jobs: int | None,
) -> Trial:
    """The detections in each fold, by a detector that was trained on all the other samples."""
    found: list[Detections] = []
    for fold in folds:
        held = set(fold)
        detector = fit_all(spec, [each for each in samples if each not in held], label, jobs)
        found += run_trial(detector, fold, jobs, "Validating").require_found()
    return Trial([sample for fold in folds for sample in fold], found, jobs=thread_count(jobs))


def _prepared(spec: Spec, samples: Sequence[Sample], jobs: int) -> Spec:
    return evolve(spec, scanner=spec.scanner.prepared(spec.descriptor, samples, spec.seed, jobs))


def _add_second_look(
    spec: Spec, trained: Trained, samples: Sequence[Sample], jobs: int, quiet: bool
) -> Trained:
    first, scan = trained.validation, trained.detector
    if spec.rescoring and first is None:
        raise SlideboxError("rescoring needs validation images, and there are too few.")
    stage = spec.last_stage()
    if spec.rescoring:
        stage = _prepared(stage, samples, jobs)
    else:
        stage = evolve(stage, classifier=scan.pipeline.classifier, scanner=scan.pipeline.scanner)
    look = SecondLook(stage.pipeline, fit_refinement(stage, samples, jobs) if spec.refine else None)
    if first and spec.rescoring:
        if not quiet:
            log.info("The later stage")
        among = None
        if spec.rescoring.negatives == "survivors":
            among = survivors(spec, first.trial, look, samples, trained.negatives)
        last = bootstrap(stage, samples, [], scan.label, jobs, quiet, among).detector
        look = evolve(look, rescoring=fit_rescoring(spec, first.trial, last, look))
    detector = evolve(scan, second_look=look)
    if first is None:
        return evolve(trained, detector=detector)
    protocols = spec.evaluation.protocols
    trial = run_trial(detector, first.trial.samples, jobs, "Validating", protocols)
    return evolve(trained, detector=detector, validation=assess(trial, protocols[:1]))
