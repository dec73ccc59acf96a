"""Pieringer's ensemble of classifiers: one layer for each view, and one over their scores."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Array,
    Classifier,
    Features,
    Floats,
    Pipeline,
    Rows,
    Scorer,
    SlideboxError,
    TrainingSet,
    parameter,
)
from slidebox.components import Mask, folds, from_folder, in_folder, stored_array
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.views import (
    by_view,
    facing_of,
    may_stop_early,
    score_view,
    seen_in,
    split_views,
    stored_views,
    view_count,
)


@frozen(kw_only=True)
class ViewEnsemble(Classifier):
    """Tells front, rear and background apart in each view, then weighs the views' scores.

    All views share the first layer. The second learns from scores of rows that the first did
    not see, since it would otherwise trust them too much.
    """

    name = "view-ensemble"

    strategy: Literal["one-vs-all", "one-vs-one", "binary"] = parameter(
        "one-vs-one", "Each class against the other two; each pair; or object and background alone."
    )
    first: Classifier = parameter(LinearSvm(), "The classifier of a single view.")
    second: Classifier = parameter(LinearSvm(C=1.0), "The classifier of all the views' scores.")

    def check(self, pipeline: Pipeline) -> None:
        self.first.check(pipeline)

    def fit(self, examples: TrainingSet) -> Scorer:
        singles, origins = by_view(examples)
        problems = list(self._problems(singles))

        def layer(among: Mask) -> list[Scorer]:
            return [
                self.first.fit(evolve(singles, positive=wanted).subset(used & among))
                for wanted, used in problems
            ]

        first = layer(np.ones(len(origins), np.bool_))
        scores = _view_scores(first, Rows(examples.rows), view_count(examples))
        for held in folds(examples.groups, examples.positive, 2):
            among = ~held[origins]
            if all(len(np.unique(wanted[used & among])) == 2 for wanted, used in problems):
                scores[held] = _view_scores(
                    layer(among), Rows(examples.rows[held]), view_count(examples)
                )
        return _Layers(first, self.second.fit(examples.reduced(scores)), view_count(examples))

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        views = stored_views(arrays, width)
        count = int(stored_array(arrays, "count", (), np.int64))
        if count not in (1, 3):
            raise SlideboxError(f"a first layer has 1 or 3 classifiers, not {count}")
        first = [
            self.first.restore(from_folder(arrays, f"first{index}"), width // views)
            for index in range(count)
        ]
        second = self.second.restore(from_folder(arrays, "second"), views * (count + 1))
        return _Layers(first, second, views)

    def _problems(self, singles: TrainingSet) -> Iterator[tuple[Mask, Mask]]:
        """For each classifier of the first layer: its positives, and the rows that it uses."""
        facing = facing_of(singles).ravel()
        front, rear = singles.positive & (facing >= 0), singles.positive & (facing < 0)
        background = ~singles.positive
        if self.strategy == "binary" or not (front.any() and rear.any()):  # or it has no headings
            yield singles.positive, np.ones_like(background)
        elif self.strategy == "one-vs-one":
            yield from ((front, front | background), (rear, rear | background))
            yield front, front | rear
        else:
            known = front | rear | background
            yield from ((front, known), (rear, known), (singles.positive, np.ones_like(known)))


def _view_scores(first: Sequence[Scorer], features: Features, views: int) -> Floats:
    """For each view: whether it sees the volume, and its scores if so."""
    columns = []
    for part in split_views(features, views):
        present = seen_in(part) if views > 1 else np.ones(len(part), np.bool_)
        scores = [np.maximum(score_view(each, part), _lowest(each)) for each in first]
        columns += [present, *(present * score for score in scores)]
    return np.column_stack(columns).astype(np.float32)


def _lowest(scorer: Scorer) -> float:
    return scorer.floor if may_stop_early(scorer) else -np.inf


@frozen(eq=False)
class _Layers(Scorer):
    first: Sequence[Scorer]
    second: Scorer
    views: int

    @property
    def floor(self) -> float:
        return self.second.floor

    @property
    def boundary(self) -> float:
        return self.second.boundary

    def score(self, features: Features) -> Floats:
        return self.second.score(Rows(_view_scores(self.first, features, self.views)))

    def fold(self, matrix: Floats, offset: Floats) -> Scorer | None:
        if self.views > 1:
            return None
        first = [folded for each in self.first if (folded := each.fold(matrix, offset))]
        return evolve(self, first=first) if len(first) == len(self.first) else None

    def arrays(self) -> dict[str, Array]:
        arrays = {"views": np.array(self.views), "count": np.array(len(self.first))}
        for index, scorer in enumerate(self.first):
            arrays |= in_folder(scorer.arrays(), f"first{index}")
        return arrays | in_folder(self.second.arrays(), "second")
