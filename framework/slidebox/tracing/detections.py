"""Detections in a graph."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from slidebox.support.arrays import Array, Boxes
from slidebox.tracing.control import branch, loop
from slidebox.tracing.graph import op


@frozen(eq=False)
class TracedDetections:
    """Traced arrays with a row for each detection."""

    boxes: Boxes
    scores: Array
    classes: Array
    """Indices into the `labels` of the last stage that has any; 0 before that."""

    @classmethod
    def of(cls, boxes: Boxes, scores: Array) -> TracedDetections:
        """All of the first class."""
        return cls(boxes, scores, np.full_like(scores, 0).astype(np.int64))

    @classmethod
    def joined(cls, parts: Sequence[TracedDetections]) -> TracedDetections:
        """One after another."""
        return cls(*map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))

    @property
    def columns(self) -> tuple[Boxes, Array, Array]:
        """The boxes, the scores and the classes."""
        return self.boxes, self.scores, self.classes

    @property
    def places(self) -> Any:
        """0, 1, 2 and so on, for each detection."""
        return op("Range", 0, op("Size", self.scores), 1)

    def __getitem__(self, chosen: Any) -> TracedDetections:
        if not isinstance(chosen, slice) and chosen.dtype == np.bool_:
            chosen = np.flatnonzero(chosen)
        return TracedDetections(*(column[chosen] for column in self.columns))

    def ranked(self) -> TracedDetections:
        """Best first."""
        return self[op("TopK", self.scores, op("Shape", self.scores), outputs=2)[1]]


def unless_empty(
    step: Callable[[TracedDetections], TracedDetections], found: TracedDetections
) -> TracedDetections:
    """`step(found)`, or nothing for nothing. Many operators refuse an empty input."""
    any_found = op("Size", found.scores) > 0
    return TracedDetections(*branch(any_found, lambda: step(found).columns, found.columns))


def traced_winners(found: TracedDetections, overlaps: Callable[[Any], Any]) -> Any:
    """Greedy suppression of ranked detections: for each, the one that suppresses it, or itself.

    `overlaps(index)` gives a mask of those that are on the same object as one detection.
    """
    places = found.places

    def step(winners: Any) -> Any:
        undecided = winners < 0
        best = undecided.argmax()
        return np.where(undecided & (overlaps(best) | (places == best)), best, winners)

    return loop(lambda winners: (winners < 0).any(), step, np.full_like(places, -1))
