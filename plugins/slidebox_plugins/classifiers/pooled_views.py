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
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.nesting import (
    by_view,
    may_stop_early,
    nested,
    stored_views,
    unnested,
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
        projection = self.reducer.fit(singles) if self.reducer else None
        if projection:
            singles = singles.reduced(projection.apply(singles.rows))
        return self._pooled(projection, self.classifier.fit(singles), examples.views)

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        views = stored_views(arrays, width)
        width, projection = width // views, None
        if self.reducer:
            projection = self.reducer.restore(unnested(arrays, "reducer"), width)
            width = projection.width
        scorer = self.classifier.restore(unnested(arrays, "classifier"), width)
        return self._pooled(projection, scorer, views)

    def _pooled(self, projection: Projection | None, scorer: Scorer, views: int) -> Scorer:
        kept = {"views": np.array(views)} | nested(scorer.arrays(), "classifier")
        if projection:
            kept, scorer = kept | nested(projection.arrays(), "reducer"), projection.then(scorer)
        return _Pooled(scorer, self.pool, views, kept)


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
        parts = features.split(self.views)
        present = np.array([part.present() for part in parts])
        scores = np.array([part.scored_by(self.single.score) for part in parts])
        # One view that hides the object must not outvote all the others.
        lowest = np.float32(3 * self.single.floor - 2 * self.boundary)
        scores = np.where(present, np.maximum(scores, lowest), np.float32("nan"))
        scores[0, ~present.any(axis=0)] = lowest
        return np.asarray(POOLS[self.pool](scores, axis=0), np.float32)

    def arrays(self) -> dict[str, Array]:
        return self.kept
