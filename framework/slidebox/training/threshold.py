"""Choosing the threshold on validation images."""

import numpy as np
from attrs import evolve

from slidebox.core.platt import PlattScaling
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.counts import MatchCounts
from slidebox.evaluation.protocol import Predictions
from slidebox.specs.spec import Spec, Threshold

LOG_ODDS_PRIOR = 20
"""How many validation detections it takes to outweigh a stage's own log-odds."""


def unvalidated(spec: Spec, detector: StagedDetector) -> StagedDetector:
    """With no validation images, log-odds are turned into probabilities as they are."""
    if spec.scores == "raw" or not spec.gives_log_odds:
        return detector
    return evolve(detector, platt=PlattScaling(1, 0), threshold=0.5)


def set_operating_point(spec: Spec, predictions: Predictions) -> Predictions:
    """The predictions, with their detector's threshold set and its scores calibrated."""
    detector = predictions.require_detector().single()
    counts, (floor, boundary) = spec.evaluation.protocols[0].counts(predictions), detector.raw_scale
    # A stage's floor may be so low that halfway down to it would be no threshold at all.
    threshold = choose_threshold(
        counts, spec.threshold, boundary if detector.rescores else floor, boundary
    )
    if spec.scores == "raw" or not (len(counts.scores) or spec.gives_log_odds):
        return evolve(predictions, detector=evolve(detector, threshold=threshold))
    true = np.diff(counts.hits, prepend=0) > 0
    platt = PlattScaling.fit(counts.scores, true, LOG_ODDS_PRIOR if spec.gives_log_odds else 0)
    threshold = 0.5 if spec.threshold.rule == "even-odds" else float(platt.probability(threshold))
    return evolve(
        predictions,
        detector=evolve(detector, threshold=threshold, platt=platt),
        found=predictions.found
        and [evolve(f, scores=platt.probability(f.scores)) for f in predictions.found],
    )


def choose_threshold(counts: MatchCounts, rule: Threshold, floor: float, boundary: float) -> float:
    """The threshold that `rule` asks for.

    Any value between the last detection kept and the next is as good on these images. The
    middle is the one most likely to hold on others.
    """
    if rule.rule == "even-odds" or not counts.hits.any():
        return boundary
    next_scores = np.append(counts.scores[1:], min(floor, counts.scores[-1]))
    if rule.rule == "f-score":
        merit = counts.f_score(rule.beta)
    elif rule.rule == "cost":
        merit = rule.miss_cost * counts.hits - counts.false_alarms
    else:
        merit = np.where(counts.false_alarms_per_image <= rule.per_image, counts.hits, -1)
    merit = np.where(counts.can_cut, merit, -1)
    if merit.max() < 0:
        return float(np.nextafter(np.float32(counts.scores[0]), np.float32(np.inf)))
    best = int(np.argmax(merit))
    return float(counts.scores[best] + next_scores[best]) / 2
