"""One classifier for every view, with its scores pooled."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Classifier,
    Features,
    Floats,
    Pipeline,
    Projection,
    Reducer,
    Scorer,
    TrainingSet,
    parameter,
)
from slidebox.components import fit_scorer, joined_scorer, restore_scorer, scorer_arrays
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.views import (
    by_view,
    may_stop_early,
    score_view,
    seen_in,
    split_views,
    stored_views,
    view_count,
)

POOLS: dict[str, Callable[..., Array]] = {
    "mean": np.nanmean,
    "median": np.nanmedian,
    "min": np.nanmin,
    "max": np.nanmax,
}


@frozen(kw_only=True)
class PooledViews(Classifier):
    """Scores each view alike, and pools the scores of the views that see the volume.

    Nothing in it belongs to one camera, so `slidebox lift` can fill it from a 2D model.
    """

    name = "pooled-views"

    pool: Literal["mean", "median", "min", "max"] = parameter("mean", "How scores are joined.")
    classifier: Classifier = parameter(LinearSvm(), "The classifier of a single view.")
    reducer: Reducer | None = parameter(None, "A reducer of a single view.")

    def check(self, pipeline: Pipeline) -> None:
        for part in filter(None, (self.reducer, self.classifier)):
            part.check(pipeline)

    def fit(self, examples: TrainingSet) -> Scorer:
        singles, _ = by_view(examples)
        fitted = fit_scorer(self.reducer, self.classifier, singles)
        return self.pooled(*fitted, view_count(examples))

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        views = stored_views(arrays, width)
        fitted = restore_scorer(self.reducer, self.classifier, arrays, width // views)
        return self.pooled(*fitted, views)

    def pooled(self, projection: Projection | None, scorer: Scorer, views: int) -> Scorer:
        """The scorer of several views, from that of one."""
        kept = {"views": np.array(views)} | scorer_arrays(projection, scorer)
        return _Pooled(joined_scorer(projection, scorer), self.pool, views, kept)


@frozen(eq=False)
class _Pooled(Scorer):
    single: Scorer
    pool: str
    views: int
    kept: dict[str, Array]

    @property
    def floor(self) -> float:
        """Lower than one view's, since an object is often hidden in some.

        But a volume that every view gave up must stay under it.
        """
        if self.views == 1 or may_stop_early(self.single):
            return self.single.floor
        return 2 * self.single.floor - self.boundary

    @property
    def boundary(self) -> float:
        return self.single.boundary

    def score(self, features: Features) -> Floats:
        if self.views == 1:
            return self.single.score(features)
        parts = split_views(features, self.views)
        present = np.array([seen_in(part) for part in parts])
        scores = np.array([score_view(self.single, part) for part in parts])
        # One view that hides the object must not outvote all the others.
        lowest = np.float32(3 * self.single.floor - 2 * self.boundary)
        scores = np.where(present, np.maximum(scores, lowest), np.float32("nan"))
        scores[0, ~present.any(axis=0)] = lowest
        return np.asarray(POOLS[self.pool](scores, axis=0), np.float32)

    def fold(self, matrix: Floats, offset: Floats) -> Scorer | None:
        return self.single.fold(matrix, offset) if self.views == 1 else None

    def arrays(self) -> dict[str, Array]:
        return self.kept
