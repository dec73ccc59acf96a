"""Hits and false alarms as the threshold falls, which every curve is made from."""

from collections.abc import Iterable

import numpy as np
from attrs import frozen

from slidebox.evaluation.matching import Matches
from slidebox.support.arrays import Array, Indices, Mask


@frozen(eq=False)
class MatchCounts:
    """Running counts over all the detections, best first."""

    scores: Array
    hits: Indices
    false_alarms: Indices
    objects: int
    images: int

    @classmethod
    def of(
        cls, images: Iterable[tuple[Array, Matches]], objects: int, crops: int = 0
    ) -> MatchCounts:
        """From each image's scores and matches. Ties keep the order of the images.

        Crops have no room for a false alarm, so they do not count as images.
        """
        counted = [(scores[~m.ignored], m.hits[~m.ignored]) for scores, m in images]
        scores, hits = (np.concatenate(column) for column in zip(*counted, strict=True))
        order = np.argsort(-scores, kind="stable")
        return cls(
            scores[order],
            hits[order].cumsum(),
            (~hits[order]).cumsum(),
            objects,
            max(len(counted) - crops, 1),
        )

    @property
    def can_cut(self) -> Mask:
        """After which detections a threshold can fall: not between equal scores."""
        return np.append(self.scores[1:] < self.scores[:-1], True)

    @property
    def recall(self) -> Array:
        """After each detection."""
        return np.asarray(self.hits / self.objects)

    @property
    def precision(self) -> Array:
        """After each detection."""
        return np.asarray(self.hits / (self.hits + self.false_alarms))

    @property
    def precision_envelope(self) -> Array:
        """The best precision at this recall or any higher."""
        return np.maximum.accumulate(self.precision[::-1])[::-1]

    @property
    def average_precision(self) -> float:
        """The area under the envelope."""
        return float(np.diff(self.recall, prepend=0) @ self.precision_envelope)

    @property
    def false_alarms_per_image(self) -> Array:
        """After each detection."""
        return np.asarray(self.false_alarms / self.images)

    def f_score(self, beta: float = 1.0) -> Array:
        """After each detection. `beta` weighs recall against precision."""
        kept = self.hits + self.false_alarms
        return np.asarray((1 + beta**2) * self.hits / (beta**2 * self.objects + kept))

    def at(self, threshold: float) -> dict[str, float]:
        """The figures of one operating point."""
        kept = int((self.scores >= threshold).sum())
        hits = int(self.hits[kept - 1]) if kept else 0
        return {
            "precision": hits / kept if kept else 1.0,
            "recall": hits / self.objects,
            "false_alarms_per_image": (kept - hits) / self.images,
        }
