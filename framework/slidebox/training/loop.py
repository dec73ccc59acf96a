"""Extract, fit, scan, mine, refit: the one loop that trains every pipeline."""

from collections.abc import Callable

from attrs import evolve, frozen

from slidebox.core.classifier import Scorer, TrainingSet
from slidebox.core.pipeline import Pipeline
from slidebox.core.training_data import TrainingData
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.assessment import Assessment
from slidebox.specs.spec import Search
from slidebox.support.arrays import Boxes, Indices
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log
from slidebox.training.augment_negatives import augment_negatives
from slidebox.training.negatives import Among, hard_negatives, random_negatives
from slidebox.training.pool import Pool
from slidebox.training.positives import positive_count
from slidebox.training.search import Candidate, search


@frozen
class Round:
    """What one fit was given, and the first protocol's headline figure on validation images."""

    positives: int
    negatives: int
    mined: int
    validation: float | None


@frozen(eq=False)
class FitResult:
    """A trained detector, and how its training went."""

    detector: StagedDetector
    rounds: list[Round]
    validation: Assessment | None
    examples: TrainingSet
    """The rows of the last round, before any reducer."""
    candidates: list[Candidate]
    """The results of the spec's `search`."""
    negatives: tuple[Indices, Boxes]
    """For each negative among `examples`, the index of its training image and its box."""


def bootstrap(
    data: TrainingData,
    among: Among = None,
    validate: Callable[[StagedDetector], Assessment] | None = None,
    grid: Search | None = None,
) -> FitResult:
    """Train the pipeline's reducer and classifier, with rounds of hard negatives.

    Negatives come from `among` the given boxes, if any are. `validate` measures each round, and
    `grid` lists the classifier's parameters to search.
    """
    pool, settings = _first_examples(data, among), data.settings
    rounds: list[Round] = []
    candidates: list[Candidate] = []
    best: FitResult | None = None
    pipeline, rounds_left, mined = data.pipeline, settings.rounds, 0
    while True:
        if not data.quiet:
            counts = len(rounds), pool.positives, pool.negatives
            log.info("Round %d: %d positives, %d negatives", *counts)
        examples = pool.examples(rounds_left)
        # Searched twice: mining needs fair values, and then changes which are best.
        searching = not rounds or not rounds_left
        detector, searched = _fit_once(pipeline, examples, grid if searching else None)
        pipeline, candidates = detector.pipeline, searched or candidates
        measured = validate(detector) if validate else None
        figure = measured.headline if measured else None
        rounds.append(Round(pool.positives, pool.negatives, mined, figure))

        before = best.validation if best and settings.until_no_gain else None
        if best and before and measured and measured.merit <= before.merit:
            return evolve(best, examples=examples, negatives=pool.known_negatives())
        best = FitResult(detector, rounds, measured, examples, candidates, pool.known_negatives())
        if not rounds_left:
            return best
        mined = _mine(data, pool, detector.window_scorer, among)
        # Nothing new means converged. The last fit is still made, for classifiers that save
        # their effort for it.
        rounds_left = rounds_left - 1 if mined else 0


def _first_examples(data: TrainingData, among: Among) -> Pool:
    settings, positives = data.settings, positive_count(data)
    wanted = positives if settings.random_negatives == "balanced" else settings.random_negatives
    first = min(wanted, settings.max_negatives)
    room = min(first + settings.rounds * settings.per_round, settings.max_negatives)
    pool = Pool(data, positives, room)
    pool.append(augment_negatives(data, random_negatives(data, first, among)))
    if not pool.negatives:
        raise SlideboxError(
            "The training data has no background, or none as large as the window. "
            "Add images without the object, or use a smaller window."
        )
    return pool


def _fit_once(
    pipeline: Pipeline, examples: TrainingSet, grid: Search | None
) -> tuple[StagedDetector, list[Candidate]]:
    projection = pipeline.reducer.fit(examples) if pipeline.reducer else None
    if projection:
        examples = examples.reduced(projection.apply(examples.rows))
    classifier, candidates = pipeline.classifier, list[Candidate]()
    if grid and grid.values:
        classifier, candidates = search(classifier, grid, examples)
    scorer, pipeline = classifier.fit(examples), evolve(pipeline, classifier=classifier)
    detector = StagedDetector(
        pipeline=pipeline, projection=projection, scorer=scorer, threshold=scorer.boundary
    )
    if not detector.thresholds_nest:  # or `detect` would not give what validation measures
        detector = evolve(detector, cut=scorer.floor)
    return detector, candidates


def _mine(data: TrainingData, pool: Pool, scorer: Scorer, among: Among) -> int:
    # Half the room stays with the old negatives, or the fit would swing between two sets.
    most = min(data.settings.per_round, max(pool.room - pool.negatives, (pool.room + 1) // 2))
    found = hard_negatives(data, scorer, pool.known_negatives(), most, among)
    mined = sum(len(part.rows) for part in found)
    pool.make_room(mined, scorer)
    pool.append(augment_negatives(data, found))
    return mined
