"""Pieringer's best collection of aspects: the highest score of any circular shift of the views."""

from collections.abc import Mapping

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Array,
    Classifier,
    Features,
    Floats,
    Indices,
    Pipeline,
    Rows,
    Scorer,
    SideBySide,
    TrainingSet,
    parameter,
)
from slidebox.components import from_folder, in_folder
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.views import (
    facing_of,
    split_views,
    stored_views,
    view_count,
)


@frozen(kw_only=True)
class BestShift(Classifier):
    """Learns objects with their most frontal view first, and tries each view as the first.

    The views must be in their order round the region.
    """

    name = "best-shift"

    classifier: Classifier = parameter(LinearSvm(), "The classifier of the aligned views.")

    def check(self, pipeline: Pipeline) -> None:
        self.classifier.check(pipeline)

    def fit(self, examples: TrainingSet) -> Scorer:
        views, count = view_count(examples), len(examples.rows)
        if views == 1:
            return _Shifts(self.classifier.fit(examples), views)
        facing = facing_of(examples)
        known, frontal = np.isfinite(facing).all(axis=1), facing.argmax(axis=1)
        shifts = np.where(known, frontal, np.arange(count) % views)
        draft = _Shifts(self.classifier.fit(_shifted(examples, shifts)), views)
        # A scan keeps the best shift, so that is the one at which background must score low.
        shifts = np.where(known, frontal, draft.each(Rows(examples.rows)).argmax(axis=0))
        return _Shifts(self.classifier.fit(_shifted(examples, shifts)), views)

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        views = stored_views(arrays, width)
        return _Shifts(self.classifier.restore(from_folder(arrays, "aligned"), width), views)


def _shifted(examples: TrainingSet, shifts: Indices) -> TrainingSet:
    count, views = len(shifts), view_count(examples)
    order = np.arange(count)[:, None], (shifts[:, None] + np.arange(views)) % views
    rows = examples.rows.reshape(count, views, -1)[order].reshape(count, -1)
    return evolve(examples, rows=rows, poses=facing_of(examples)[order])


@frozen(eq=False)
class _Shifts(Scorer):
    aligned: Scorer
    views: int

    @property
    def floor(self) -> float:
        return self.aligned.floor

    @property
    def boundary(self) -> float:
        return self.aligned.boundary

    def each(self, features: Features) -> Floats:
        """(shifts, windows)."""
        if self.views == 1:
            return self.aligned.score(features)[None]
        parts = list(split_views(features, self.views))
        turns = (SideBySide(parts[shift:] + parts[:shift]) for shift in range(self.views))
        return np.array([self.aligned.score(turn) for turn in turns])

    def score(self, features: Features) -> Floats:
        return np.asarray(self.each(features).max(axis=0))

    def fold(self, matrix: Floats, offset: Floats) -> Scorer | None:
        return self.aligned.fold(matrix, offset) if self.views == 1 else None

    def arrays(self) -> dict[str, Array]:
        return {"views": np.array(self.views)} | in_folder(self.aligned.arrays(), "aligned")
