"""What classifiers of several views share: single views as examples, and inner arrays."""

from collections.abc import Mapping

import numpy as np
from attrs import evolve

from slidebox import Array, Indices, LinearScorer, Scorer, SlideboxError, TrainingSet, stored_array


def by_view(examples: TrainingSet) -> tuple[TrainingSet, Indices]:
    """An example for each view that sees one, and the row that it is from."""
    views = examples.views
    rows = examples.rows.reshape(len(examples.rows) * views, -1)
    origins = np.arange(len(rows)) // views
    singles = evolve(
        examples,
        rows=rows,
        positive=examples.positive[origins],
        groups=examples.groups[origins],
        views=1,
        aspects=None if examples.aspects is None else examples.aspects.reshape(-1, 1),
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


def nested(arrays: Mapping[str, Array], folder: str) -> dict[str, Array]:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def unnested(arrays: Mapping[str, Array], folder: str) -> dict[str, Array]:
    start = f"{folder}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
