"""Choosing a recipe on held-out images, and then training it on all of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, frozen

from slidebox.core.sample import Sample
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.assessment import Assessment, assess
from slidebox.images.picture import Picture
from slidebox.planning.plan import Subset
from slidebox.planning.recipe import Recipe
from slidebox.registry import installed
from slidebox.specs.files import load_spec
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Mask
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import step
from slidebox.training.fit import Fold, fit_all, fit_folds, predict_folds
from slidebox.training.groups import folds_of, grouped
from slidebox.training.threshold import set_operating_point, unvalidated

TO_MEASURE, TO_COMPARE, ENOUGH = 8, 20, 30
"""Held-out objects: the fewest that give a rough figure, that tell recipes apart, and enough."""
AS_GOOD, WORTH_TURNING = 0.01, 0.02
SHRUNK_IMAGES, SHRUNK_WEIGHT = 15, 0.1
"""How many half-size copies measure a wider search, and how much they count beside the others."""


@frozen(eq=False)
class TrainedScan:
    """One scan with its stages, the spec that made it, and its figures on held-out images."""

    detector: StagedDetector
    spec: Spec
    validation: Assessment | None = None
    recipe: Recipe | None = None
    """None if the spec was given."""


class Candidate(NamedTuple):
    """A recipe and its spec."""

    recipe: Recipe
    spec: Spec


def candidates(
    subset: Subset,
    classical: bool,
    changes: Mapping[str, Any],
    turns: bool | None = False,
    degrees: float | None = None,
) -> list[Candidate]:
    """What the installed recipes propose, the cheapest first.

    If it is not known whether the model `turns`, the costliest may also enter with a search over
    angles.
    """

    def proposed(recipes: Iterable[Recipe | None]) -> list[Candidate]:
        return [
            Candidate(recipe, load_spec(spec, subset.data_keys | dict(changes)))
            for recipe in filter(None, recipes)
            if (spec := recipe.spec(subset.samples))
            and (spec.names_classes or len(subset.classes) == 1)
        ]

    kinds = sorted(installed().of_kind(Recipe), key=lambda kind: kind.cost)  # type: ignore[type-abstract]
    recipes = [kind() for kind in kinds if kind.classical or not classical]
    if turns:  # which takes too long to train twice, so only the costliest enters
        each = (proposed([recipe.turning(subset.samples, degrees)]) for recipe in recipes[::-1])
        return next(filter(None, each), [])
    upright, objects = proposed(recipes), sum(len(sample.objects) for sample in subset.samples)
    if turns is None and objects >= TO_COMPARE:
        return upright + proposed(
            recipe.turning(subset.samples, None) for recipe, _ in upright[-1:]
        )
    return upright


def validation_folds(plan: Sequence[Subset], jobs: int) -> list[Mask]:
    """The images to hold out in turn: one part, or two where that tells more."""
    same_images = zip(*(subset.samples for subset in plan), strict=True)
    samples = [max(same, key=lambda sample: len(sample.objects)) for same in same_images]
    shown = sum(bool(len(sample.objects)) for sample in samples)
    count = 2 if shown < 9 else 3 if shown < 40 else max(5, shown // 200)
    folds = folds_of(grouped(samples, 1, count, jobs), count)
    one, two = (_held_objects(samples, folds[:count]) for count in (1, 2))
    return folds[: 1 if one >= ENOUGH or (one >= TO_MEASURE and two < TO_COMPARE) else 2]


def _held_objects(samples: Sequence[Sample], folds: Sequence[Mask]) -> int:
    return sum(len(sample.objects) for held in folds for sample in compress(samples, held))


def train_best(
    subset: Subset, options: Sequence[Candidate], folds: Sequence[Mask], jobs: int
) -> TrainedScan:
    """With too few objects to tell the candidates apart, the costliest is taken to be the best."""
    turns = options[0].spec.scanner.geometry.turns  # a search over angles must prove its worth
    default = [option for option in options if option.spec.scanner.geometry.turns == turns][-1]
    if _held_objects(subset.samples, folds) < TO_COMPARE:
        options = [default]
    (recipe, spec), fitted, held_out = default, list[Fold](), None
    for candidate, own, measured in _validated(subset, options, folds, jobs):
        starts_turning = candidate.spec.scanner.geometry.turns > spec.scanner.geometry.turns
        margin = WORTH_TURNING if starts_turning else AS_GOOD
        if held_out is None or _merit(measured) > _merit(held_out) + margin:
            (recipe, spec), fitted, held_out = candidate, own, measured
        if _merit(measured) >= 1 - AS_GOOD:
            break
    with step(0.5 if held_out else 0.95):
        detector = fit_all(spec, subset.samples, subset.label, jobs)
    if wide := recipe.widened(detector, subset.samples):
        if held_out is None:
            detector = wide
        elif measured_wide := _if_wider_pays(recipe, subset, fitted, held_out, jobs):
            detector, held_out = wide, measured_wide
    if held_out is None:
        return TrainedScan(unvalidated(spec, detector), spec, None, recipe)
    predictions = set_operating_point(spec, evolve(held_out.predictions, detector=detector))
    validation = assess(predictions, spec.evaluation.protocols)
    return TrainedScan(predictions.require_detector().single(), spec, validation, recipe)


def _merit(measured: Assessment) -> float:
    """At most 1. A mean over classes alone would swing with each object of a rare one."""
    pooled = measured.protocol.counts(measured.predictions).f_score(1).max(initial=0)
    return float(measured.merit + measured.protocol.lower_is_better + pooled) / 2


def _validated(
    subset: Subset, options: Sequence[Candidate], folds: Sequence[Mask], jobs: int
) -> Iterator[tuple[Candidate, list[Fold], Assessment]]:
    shown = np.array([len(sample.objects) > 0 for sample in subset.samples])
    folds = [held for held in folds if shown[held].any() and shown[~held].any()]
    for recipe, spec in options if folds else ():
        try:
            with step(0.4 * recipe.cost / sum(option.recipe.cost for option in options)):
                fitted = fit_folds(recipe.cheaper(spec), subset.samples, folds, subset.label, jobs)
        except SlideboxError:  # the background was all held out; any other fault comes up again
            continue
        measured = assess(predict_folds(fitted, jobs), options[0].spec.evaluation.protocols)
        yield Candidate(recipe, spec), fitted, measured


def _if_wider_pays(
    recipe: Recipe, subset: Subset, narrow: Sequence[Fold], usual: Assessment, jobs: int
) -> Assessment | None:
    """The wider search's figures, if it gains more on half-size copies than it loses otherwise."""

    def measure(folds: Sequence[Fold]) -> Assessment:
        return assess(predict_folds(folds, jobs), [usual.protocol])

    wide = [Fold(recipe.widened(own, subset.samples) or own, held) for own, held in narrow]
    shrunk = [[_halved(sample, own) for sample in _spread(held)] for own, held in narrow]
    before, after = (
        _merit(measure([Fold(own, small) for (own, _), small in zip(folds, shrunk, strict=True)]))
        for folds in (narrow, wide)
    )
    if after <= before:
        return None
    measured = measure(wide)
    return (
        measured if SHRUNK_WEIGHT * (after - before) >= _merit(usual) - _merit(measured) else None
    )


def _spread(samples: Sequence[Sample]) -> Sequence[Sample]:
    shown = [sample for sample in samples if len(sample.objects)]
    return shown[:: -(-len(shown) // SHRUNK_IMAGES)]


def _halved(sample: Sample, detector: StagedDetector) -> Sample:
    image = Picture(detector.open(sample.image).image).halved()
    turned = None if sample.turned is None else sample.turned * (0.5, 0.5, 0.5, 0.5, 1)
    return evolve(sample, image=image, boxes=sample.boxes / 2, turned=turned)
