"""Extract, fit, scan, mine, refit: the one loop that trains every pipeline."""

from collections.abc import Sequence

from attrs import evolve, frozen

from slidebox.core.classifier import Classifier, Scorer, TrainingSet
from slidebox.core.detector import Detector
from slidebox.data.sample import Sample
from slidebox.evaluation.trials import Assessment, assess, run_trial
from slidebox.specs.spec import Spec
from slidebox.specs.structure import unstructure
from slidebox.support.arrays import Boxes, Indices
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log
from slidebox.training.disguise import disguised
from slidebox.training.negatives import Among, hard_negatives, random_negatives
from slidebox.training.pool import Pool
from slidebox.training.positives import extract_positives, positive_count
from slidebox.training.search import Candidate, search


@frozen
class Round:
    """What one fit was given, and the first protocol's headline figure on validation images."""

    positives: int
    negatives: int
    mined: int
    validation: float | None


@frozen(eq=False)
class Trained:
    detector: Detector
    rounds: list[Round]
    validation: Assessment | None
    examples: TrainingSet
    """The rows of the last round, before any reducer."""
    candidates: list[Candidate]
    """The results of `training.search`."""
    negatives: tuple[Indices, Boxes]
    """For each negative among `examples`, the index of its training image and its box."""


def bootstrap(
    spec: Spec,
    samples: Sequence[Sample],
    validation: Sequence[Sample],
    label: str,
    jobs: int,
    quiet: bool,
    among: Among = None,
) -> Trained:
    protocol, settings = spec.evaluation.protocols[0], spec.training
    pool = _first_examples(spec, samples, jobs, among)
    rounds: list[Round] = []
    candidates: list[Candidate] = []
    best: Trained | None = None
    classifier, rounds_left, mined = spec.classifier, settings.rounds, 0
    while True:
        if not quiet:
            counts = len(rounds), pool.positives, pool.negatives
            log.info("Round %d: %d positives, %d negatives", *counts)
        examples = pool.examples(spec.seed, rounds_left, jobs)
        # Searched twice: mining needs fair values, and then changes which are best.
        searching = not rounds or not rounds_left
        detector, searched = _fit_once(spec, classifier, examples, label, searching)
        classifier, candidates = detector.pipeline.classifier, searched or candidates
        measured = (
            assess(
                run_trial(detector, validation, jobs, "Validating", spec.evaluation.protocols),
                [protocol],
            )
            if validation
            else None
        )
        figure = measured.metrics[protocol.headline] if measured else None
        rounds.append(Round(pool.positives, pool.negatives, mined, figure))

        if settings.until_no_gain and best and best.validation and figure is not None:
            gain = figure - best.validation.metrics[protocol.headline]
            if (-gain if protocol.lower_is_better else gain) <= 0:
                return evolve(best, examples=examples, negatives=pool.known_negatives())
        best = Trained(detector, rounds, measured, examples, candidates, pool.known_negatives())
        if not rounds_left:
            return best
        mined = _mine(spec, samples, pool, detector.window_scorer, jobs, among)
        # Nothing new means converged. The last fit is still made, for classifiers that save
        # their effort for it.
        rounds_left = rounds_left - 1 if mined else 0


def _first_examples(spec: Spec, samples: Sequence[Sample], jobs: int, among: Among) -> Pool:
    settings, positives = spec.training, positive_count(spec, samples)
    wanted = positives if settings.random_negatives == "balanced" else settings.random_negatives
    first = min(wanted, settings.max_negatives)
    room = min(first + settings.rounds * settings.per_round, settings.max_negatives)
    pool = Pool(spec, positives, room)
    origins = extract_positives(spec, samples, pool.rows[:positives], jobs)
    pool.groups[:positives], pool.aspects[:positives] = origins
    pool.append(disguised(spec, samples, random_negatives(spec, samples, first, jobs, among), jobs))
    if not pool.negatives:
        raise SlideboxError(
            "The training data has no background, or none as large as the window. "
            "Add images without the object, or use a smaller window."
        )
    return pool


def _fit_once(
    spec: Spec, classifier: Classifier, examples: TrainingSet, label: str, searching: bool
) -> tuple[Detector, list[Candidate]]:
    projection = spec.reducer.fit(examples) if spec.reducer else None
    if projection:
        examples = examples.reduced(projection.apply(examples.rows))
    candidates: list[Candidate] = []
    if searching and spec.search.values:
        classifier, candidates = search(classifier, spec.search, examples)
    scorer, pipeline = classifier.fit(examples), evolve(spec.pipeline, classifier=classifier)
    pipeline_keys = unstructure(pipeline)
    detector = Detector(
        pipeline=pipeline,
        projection=projection,
        scorer=scorer,
        label=label,
        threshold=scorer.boundary,
        experiment={key: v for key, v in unstructure(spec).items() if key not in pipeline_keys},
    )
    return detector, candidates


def _mine(
    spec: Spec, samples: Sequence[Sample], pool: Pool, scorer: Scorer, jobs: int, among: Among
) -> int:
    # Half the room stays with the old negatives, or the fit would swing between two sets.
    most = min(spec.training.per_round, max(pool.room - pool.negatives, (pool.room + 1) // 2))
    found = hard_negatives(spec, samples, scorer, pool.known_negatives(), most, jobs, among)
    mined = sum(len(part.rows) for part in found)
    pool.make_room(mined, scorer)
    pool.append(disguised(spec, samples, found, jobs))
    return mined
