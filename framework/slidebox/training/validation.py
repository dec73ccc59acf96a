"""Holding images back from training, and choosing the threshold on them."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox.core.calibration import Calibration
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Trial
from slidebox.evaluation.tally import Tally
from slidebox.specs.spec import Spec, Threshold
from slidebox.support.errors import SlideboxError
from slidebox.training.randomness import generator


def hold_back(spec: Spec, samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Images to train on, and images to validate on: a share of those with and without objects."""
    held: set[int] = set()
    for with_objects in (True, False):
        group = [i for i, sample in enumerate(samples) if bool(len(sample.objects)) == with_objects]
        wanted = round(len(group) * spec.data.validation) or int(spec.data.validation > 0)
        count = max(0, min(wanted, len(group) - 1))
        if with_objects and not count:
            break  # background alone validates nothing
        length = spec.data.held_together
        runs = [group[start : start + length] for start in range(0, len(group), length)]
        order = generator(spec.seed, "validation").permutation(len(runs))
        held.update([index for run in order for index in runs[run]][:count])
    training = [sample for i, sample in enumerate(samples) if i not in held]
    return training, [samples[i] for i in sorted(held)]


def folds_of(spec: Spec, samples: Sequence[Sample]) -> list[list[Sample]]:
    """Runs of images, dealt out in turn. Those with objects go first, so that each gets some."""
    length, count = spec.data.held_together, spec.data.folds
    runs = [samples[start : start + length] for start in range(0, len(samples), length)]
    shown = [run for run in runs if any(len(sample.objects) for sample in run)]
    if len(shown) < count:
        raise SlideboxError(
            f"data.folds is {count}, but only {len(shown)} runs of {length} (data.held_together) "
            "images show the object."
        )
    runs = shown + [run for run in runs if not any(len(sample.objects) for sample in run)]
    return [[sample for run in runs[fold::count] for sample in run] for fold in range(count)]


def set_operating_point(spec: Spec, trial: Trial) -> Trial:
    """The validation trial, with its detector's threshold set and its scores calibrated."""
    detector, tally = trial.require_detector(), spec.evaluation.protocols[0].tally(trial)
    scorer = detector.scorer
    # Fused scores have no floor of note: halfway down to it would be no threshold at all.
    floor, boundary = (0.0, 0.0) if detector.fusion else (scorer.floor, scorer.boundary)
    threshold = choose_threshold(tally, spec.threshold, floor, boundary)
    if spec.scores == "raw" or not len(tally.scores):
        return evolve(trial, detector=evolve(detector, threshold=threshold))
    calibration = Calibration.fit(tally.scores, np.diff(tally.hits, prepend=0) > 0)
    threshold = float(calibration.probability(threshold))
    return evolve(
        trial,
        detector=evolve(detector, threshold=threshold, calibration=calibration),
        found=trial.found
        and [evolve(f, scores=calibration.probability(f.scores)) for f in trial.found],
    )


def choose_threshold(tally: Tally, rule: Threshold, floor: float, boundary: float) -> float:
    """The threshold that `rule` asks for.

    Any value between the last detection kept and the next is as good on these images. The
    middle is the one most likely to hold on others.
    """
    if not tally.hits.any():
        return boundary
    next_scores = np.append(tally.scores[1:], min(floor, tally.scores[-1]))
    if rule.rule == "f-score":
        merit = tally.f_score(rule.beta)
    elif rule.rule == "cost":
        merit = rule.miss_cost * tally.hits - tally.false_alarms
    else:
        merit = np.where(tally.false_alarms_per_image <= rule.per_image, tally.hits, -1)
    merit = np.where(tally.can_cut, merit, -1)
    if merit.max() < 0:
        return float(np.nextafter(np.float32(tally.scores[0]), np.float32(np.inf)))
    best = int(np.argmax(merit))
    return float(tally.scores[best] + next_scores[best]) / 2
