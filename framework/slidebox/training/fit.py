"""A whole training: the scan, each stage, and a threshold from images that they have not seen."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import attrs
import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be there when `one_blas_thread` looks)
from attrs import evolve

from slidebox.core.crops import in_context
from slidebox.core.sample import Sample, object_classes
from slidebox.core.training_data import TrainingData
from slidebox.detectors.stage import Stage, StageData
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.assessment import Assessment, assess, predict, require_objects
from slidebox.evaluation.protocol import Predictions
from slidebox.images.range import PixelRange, measure_range, with_range
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Mask
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import one_blas_thread, thread_count
from slidebox.support.progress import log, step
from slidebox.tables import unstructure
from slidebox.training.groups import folds_of, grouped, held_out
from slidebox.training.loop import FitResult, bootstrap
from slidebox.training.straighten import upright_stage_data
from slidebox.training.threshold import set_operating_point, unvalidated


def fit(
    spec: Spec,
    samples: Sequence[Sample],
    label: str = "object",
    jobs: int | None = None,
    quiet: bool = False,
) -> FitResult:
    """Train a detector by a spec, and set its threshold on samples that are held back.

    Parameters
    ----------
    spec
        From `load_spec`. Its data sources are not read.
    samples
        All their boxes are the object, unless a stage names classes.
    label
        What the detector calls the object.
    jobs
        Threads; all cores by default.
    quiet
        Log neither the rounds nor a lack of validation images.

    Returns
    -------
    FitResult
        The `detector`, its `rounds`, and its figures in `validation.metrics`.

    Examples
    --------
    >>> spec = slidebox.load_spec({"window": {"size": [32, 32]}, "training": {"rounds": 0}})
    >>> slidebox.fit(spec, slidebox.read_labels("labels"), "target").detector.labels
    ('target',)
    """
    require_objects(samples, "the training data")
    jobs, wanted = thread_count(jobs), spec.data.folds
    if spec.training.augment.warps and not spec.training.jitter and not quiet:
        log.warning("training.augment has no copies to change while training.jitter is 0.")
    samples, pixel_range = _with_one_range(spec, samples, jobs)
    samples = grouped(samples, spec.data.held_together, max(wanted, 2), jobs)
    if len(folds := folds_of(samples, wanted)) < wanted:
        raise SlideboxError(
            f"data.folds is {wanted}, but fewer images, or runs of data.held_together images, "
            "show the object."
        )
    held = held_out(samples, 0 if folds else spec.data.validation, spec.seed)
    data = TrainingData(
        pipeline=spec.pipeline,
        samples=list(compress(samples, ~held)),
        settings=spec.training,
        seed=spec.seed,
        jobs=jobs,
        quiet=quiet,
    )
    with one_blas_thread:
        result = _fit_detector(spec, data, list(compress(samples, held)), label)
    own = {*unstructure(spec.pipeline), "stages", "final_suppressor"}
    experiment = {key: value for key, value in unstructure(spec).items() if key not in own}
    detector = evolve(result.detector, label=label, pixel_range=pixel_range, experiment=experiment)
    if folds:
        predictions = predict_folds(fit_folds(spec, samples, folds, label, jobs), jobs)
    elif result.validation:
        predictions = result.validation.predictions
    else:
        if not quiet:
            log.warning("No image was held back for validation; the threshold is the classifier's.")
        return evolve(result, detector=unvalidated(spec, detector))
    predictions = set_operating_point(spec, evolve(predictions, detector=detector))
    validation = assess(predictions, spec.evaluation.protocols)
    return evolve(result, detector=predictions.require_detector().single(), validation=validation)


def fit_all(spec: Spec, samples: Sequence[Sample], label: str, jobs: int | None) -> StagedDetector:
    """With nothing held back, and so with the classifier's own scores and threshold."""
    spec = evolve(spec, data=evolve(spec.data, validation=0, folds=0), scores="raw")
    return fit(spec, samples, label, jobs, quiet=True).detector


class Fold(NamedTuple):
    """A detector, and the samples that were held out of its training."""

    detector: StagedDetector
    held_out: Sequence[Sample]


def fit_folds(
    spec: Spec, samples: Sequence[Sample], folds: Sequence[Mask], label: str, jobs: int | None
) -> list[Fold]:
    """For each fold, a detector that is trained on all the other samples."""
    fitted = []
    for held in folds:
        with step(1 / len(folds)):
            detector = fit_all(spec, list(compress(samples, ~held)), label, jobs)
        fitted.append(Fold(detector, list(compress(samples, held))))
    return fitted


def predict_folds(folds: Sequence[Fold], jobs: int | None) -> Predictions:
    """The detections of each detector in its held-out samples."""
    parts = [predict(detector, held_out, jobs, "Validating") for detector, held_out in folds]
    samples = [sample for part in parts for sample in part.samples]
    classes = {name for detector, _ in folds for name in detector.labels}
    if any(stage.names_classes for stage in folds[0].detector.stages):
        classes |= object_classes(samples) - {""}
    return Predictions(
        samples,
        [found for part in parts for found in part.require_found()],
        jobs=thread_count(jobs),
        classes=tuple(sorted(classes)) if len(classes) > 1 else (),
    )


def _with_one_range(
    spec: Spec, samples: Sequence[Sample], jobs: int
) -> tuple[Sequence[Sample], PixelRange | None]:
    """One for the whole set, since a temperature or a density can be the signal."""
    images = TrainingData(pipeline=spec, samples=samples).images()
    pixel_range = PixelRange(*spec.range) if spec.range else measure_range(images, jobs)
    ranged = partial(with_range, pixel_range=pixel_range)
    return [evolve(s, image=spec.scanner.each_image(s.image, ranged)) for s in samples], pixel_range


def _fit_detector(
    spec: Spec, data: TrainingData, validation: Sequence[Sample], label: str
) -> FitResult:
    protocols = spec.evaluation.protocols

    def validate(detector: StagedDetector) -> Assessment:
        predictions = predict(detector, validation, data.jobs, "Validating", protocols)
        return assess(predictions, protocols[:1])

    fitted = data.with_fitted_parts()
    if spec.scanner.geometry.turns:
        posed = spec.scanner.posed([in_context(sample, spec.window) for sample in data.samples])
        data, fitted = evolve(data, samples=posed), evolve(fitted, samples=posed)
    with step(share := 1 / (1 + len(spec.stages)), loops=2 + spec.training.rounds):
        scan = bootstrap(fitted, None, validate if validation else None, spec.search)
    if not spec.stages:
        return scan
    images, boxes = scan.negatives
    later = StageData(
        **attrs.asdict(data, recurse=False),
        detector=evolve(scan.detector, label=label),
        validation=validation,
        validation_found=(scan.validation and scan.validation.predictions.found) or (),
        negatives={int(index): boxes[images == index] for index in np.unique(images)},
        judge=protocols[0].judge_singly,
    )
    for stage in spec.stages:
        with step(share, loops=1):
            later = evolve(later, detector=_with_stage(stage, later))
    last = spec.final_suppressor and spec.final_suppressor.fit(data)
    detector = evolve(later.detector, final_suppressor=last, threshold=later.detector.raw_scale[1])
    if not detector.thresholds_nest:
        detector = evolve(detector, cut=detector.scorer.floor)
    return evolve(scan, detector=detector, validation=validate(detector) if validation else None)


def _with_stage(stage: Stage, data: StageData) -> StagedDetector:
    if stage.needs_validation and not data.validation:
        raise SlideboxError(f"{stage.name} needs validation images, and there are too few.")
    if not data.quiet:
        log.info("Stage: %s", stage.name)
    detector = data.detector
    if not stage.keeps_scores and not detector.rescores:
        detector = evolve(detector, cut=stage.cut(data))
    data = evolve(data, detector=detector)
    if detector.geometry.turns and not stage.takes_turned:
        data = upright_stage_data(data)
    return evolve(detector, stages=(*detector.stages, stage.fit(data)))
