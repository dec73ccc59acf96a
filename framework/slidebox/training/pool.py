"""The examples that are being trained on."""

from collections.abc import Iterable

import numpy as np

from slidebox.core.classifier import Scorer, TrainingSet
from slidebox.core.features import Rows
from slidebox.core.training_data import TrainingData
from slidebox.support.arrays import Boxes, Indices
from slidebox.support.limits import MAX_TRAINING_BYTES
from slidebox.training.negatives import Negatives
from slidebox.training.positives import extract_positives


class Pool:
    """The positives, then the negatives, in one matrix that is never copied or outgrown."""

    def __init__(self, data: TrainingData, positives: int, negatives: int) -> None:
        capacity, width = positives + negatives, data.pipeline.feature_count
        MAX_TRAINING_BYTES.enforce(
            4 * capacity * width, f"A training set of {capacity:,} windows of {width:,} features"
        )
        self.data, self.rows = data, np.empty((capacity, width), np.float32)
        self.images = np.empty(capacity, np.int64)
        self._boxes = np.empty((capacity, len(data.pipeline.scanner.geometry.columns)))
        self.images[:positives], self._poses = extract_positives(data, self.rows[:positives])
        self.positives = self.count = positives
        self.room = negatives

    @property
    def negatives(self) -> int:
        return self.count - self.positives

    def examples(self, rounds_left: int) -> TrainingSet:
        data = self.data
        groups = np.array([i if s.group is None else s.group for i, s in enumerate(data.samples)])
        return TrainingSet(
            self.rows[: self.count],
            np.arange(self.count) < self.positives,
            groups[self.images[: self.count]],
            data.seed,
            rounds_left,
            data.jobs,
            data.pipeline.feature_shape,
            np.pad(self._poses, [(0, self.negatives), (0, 0)], constant_values=np.nan),
        )

    def known_negatives(self) -> tuple[Indices, Boxes]:
        return self.images[self.positives : self.count], self._boxes[self.positives : self.count]

    def append(self, parts: Iterable[Negatives]) -> None:
        for part in parts:
            slots = slice(self.count, self.count + len(part.rows))
            self.rows[slots], self._boxes[slots] = part.rows, part.boxes
            self.images[slots], self.count = part.image, slots.stop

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
            for column in (self.rows, self.images, self._boxes):
                column[gap] = column[survivor]
        self.count = end
