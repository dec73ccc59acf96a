"""What kind of error each miss and false alarm is."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.evaluation.matching import comparable
from slidebox.evaluation.protocol import Predictions, Protocol
from slidebox.support.arrays import Array, Mask

TOUCHING, SAME_PLACE = 0.1, 0.5


class Outcome(Enum):
    """After Hoiem, Chodpathumwan and Dai (2012)."""

    HIT = auto()
    WRONG_CLASS = auto()
    """On a missed object, with another label."""
    MISPLACED = auto()
    """It touches a missed object of its class, but overlaps it too little."""
    SURPLUS = auto()
    """On an object that has a detection already, or on a part of one."""
    BACKGROUND = auto()
    MISS = auto()


class Finding(NamedTuple):
    """A detection above the threshold, or an object without one."""

    outcome: Outcome
    sample: Sample
    found: Detections
    """All those of the image that are above the threshold."""
    detection: int | None
    object: int | None
    """Its index in `sample.objects`."""
    score: float
    """For a miss, what it was found at below the threshold, or minus infinity."""


def findings(predictions: Predictions, protocol: Protocol) -> Iterator[Finding]:
    """Every counted detection and every object, once. An object with a wrong class is no miss."""
    for sample, everything in zip(predictions.samples, predictions.require_found(), strict=True):
        matches = protocol.judge(sample, everything, predictions.classes)
        kept = (everything.scores >= predictions.threshold) & ~matches.ignored
        found, truth = everything[kept], matches.truth[kept]
        alike, boxes = comparable(sample, found)
        overlaps = alike.geometry.overlap(boxes, alike.objects)
        missed = ~np.isin(np.arange(len(sample.objects)), truth)
        for index, one in enumerate(found):
            outcome, near = Outcome.HIT, int(truth[index])
            if near < 0:
                own = np.isin(sample.object_labels, ["", one.label]) | (not predictions.classes)
                outcome, near = _false_alarm(overlaps[index], own, missed)
            if outcome is Outcome.WRONG_CLASS:
                missed[near] = False
            yield Finding(outcome, sample, found, index, near if near >= 0 else None, one.score)
        scores = np.full(len(missed), -np.inf)
        scores[matches.truth[matches.hits]] = everything.scores[matches.hits]
        for index in np.flatnonzero(missed).tolist():
            yield Finding(Outcome.MISS, sample, found, None, index, scores[index])


def _false_alarm(overlaps: Array, own_class: Mask, missed: Mask) -> tuple[Outcome, int]:
    """Its kind, and the object that it is on, or -1."""
    for outcome, among, least in (
        (Outcome.WRONG_CLASS, missed & ~own_class, SAME_PLACE),
        (Outcome.MISPLACED, missed & own_class, TOUCHING),
        (Outcome.SURPLUS, np.ones_like(missed), TOUCHING),
    ):
        if (overlaps * among).max(initial=0) >= least:
            return outcome, int((overlaps * among).argmax())
    return Outcome.BACKGROUND, -1
