"""What classifiers of several views share."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve

from slidebox import (
    Array,
    Features,
    Floats,
    Indices,
    LinearScorer,
    Rows,
    Scorer,
    SideBySide,
    SlideboxError,
    TrainingSet,
)
from slidebox.components import Mask, stored_array
from slidebox.multiview import ViewFeatures


def by_view(examples: TrainingSet) -> tuple[TrainingSet, Indices]:
    """An example for each view that sees one, and the row that it is from."""
    views = view_count(examples)
    rows = examples.rows.reshape(len(examples.rows) * views, -1)
    origins = np.arange(len(rows)) // views
    singles = evolve(
        examples,
        rows=rows,
        positive=examples.positive[origins],
        groups=examples.groups[origins],
        shape={axis: length for axis, length in examples.shape.items() if axis != "view"},
        poses=facing_of(examples).reshape(-1, 1),
    )
    seen = np.flatnonzero(rows.any(axis=1) | (views == 1))
    return singles.subset(seen), origins[seen]


def may_stop_early(scorer: Scorer) -> bool:
    """Whether its scores under the floor may say no more than that a window was given up."""
    return not isinstance(scorer, LinearScorer)


def stored_views(arrays: Mapping[str, Array], width: int) -> int:
    views = int(stored_array(arrays, "views", (), np.int64))
    if views < 1 or width % views:
        raise SlideboxError(f"{width} features cannot be from {views} views")
    return views


def view_count(examples: TrainingSet) -> int:
    return examples.shape.get("view", 1)


def facing_of(examples: TrainingSet) -> Array:
    """(rows, views): from 1 for the front to -1 for the rear, or NaN."""
    count, views = len(examples.rows), view_count(examples)
    # A reducer mixes the views into one, which then counts as the first.
    known = examples.poses.shape[1] >= views
    return examples.poses[:, :views] if known else np.full((count, views), np.nan)


def split_views(features: Features, count: int) -> Sequence[Features]:
    """The columns as `count` equal parts."""
    if count == 1:
        return [features]
    widths = [features.width // count] * count
    if isinstance(features, SideBySide) and [part.width for part in features.parts] == widths:
        return features.parts
    rows = features.values if isinstance(features, Rows) else features.matrix()
    return [Rows(part) for part in np.hsplit(rows, count)]


def seen_in(view: Features) -> Mask:
    """Which volumes the view sees. One that it does not has a row of zeros."""
    if isinstance(view, ViewFeatures):
        return view.seen()
    return np.concatenate([batch.any(axis=1) for batch in view.batches()])


def score_view(scorer: Scorer, view: Features) -> Floats:
    return view.scored_by(scorer) if isinstance(view, ViewFeatures) else scorer.score(view)
