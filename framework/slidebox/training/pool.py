"""The examples that are being trained on."""

from collections.abc import Iterable

import numpy as np

from slidebox.core.classifier import Scorer, TrainingSet
from slidebox.core.features import Rows
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Boxes, Indices
from slidebox.support.limits import MAX_TRAINING_BYTES
from slidebox.training.negatives import Negatives


class Pool:
    """The positives, then the negatives, in one matrix that is never copied or outgrown."""

    def __init__(self, spec: Spec, positives: int, negatives: int) -> None:
        capacity = positives + negatives
        MAX_TRAINING_BYTES.enforce(
            4 * capacity * spec.feature_count,
            f"A training set of {capacity:,} windows of {spec.feature_count:,} features",
        )
        self.rows = np.empty((capacity, spec.feature_count), np.float32)
        self.groups = np.empty(capacity, np.int64)
        self.aspects = np.full((capacity, spec.scanner.view_count), np.nan)
        self._boxes = np.empty((capacity, 2 * spec.scanner.dimensions))
        self.positives = self.count = positives
        self.room = negatives

    @property
    def negatives(self) -> int:
        return self.count - self.positives

    def examples(self, seed: int, rounds_left: int, jobs: int) -> TrainingSet:
        rows, groups = self.rows[: self.count], self.groups[: self.count]
        positive = np.arange(self.count) < self.positives
        views, aspects = self.aspects.shape[1], self.aspects[: self.count]
        return TrainingSet(rows, positive, groups, seed, rounds_left, jobs, views, aspects)

    def known_negatives(self) -> tuple[Indices, Boxes]:
        return self.groups[self.positives : self.count], self._boxes[self.positives : self.count]

    def append(self, parts: Iterable[Negatives]) -> None:
        for part in parts:
            slots = slice(self.count, self.count + len(part.rows))
            self.rows[slots], self._boxes[slots] = part.rows, part.boxes
            self.groups[slots], self.count = part.group, slots.stop

    def make_room(self, count: int, scorer: Scorer) -> None:
        """Drop the negatives that `scorer` finds easiest until `count` more fit."""
        excess = self.count + count - len(self.rows)
        if excess <= 0:
            return
        scores = scorer.score(Rows(self.rows[self.positives : self.count]))
        dropped = self.positives + np.argsort(scores, kind="stable")[:excess]
        end = self.count - excess
        survivors = np.setdiff1d(np.arange(end, self.count), dropped)
        for gap, survivor in zip(dropped[dropped < end], survivors, strict=True):
            for column in (self.rows, self.groups, self._boxes):
                column[gap] = column[survivor]
        self.count = end
