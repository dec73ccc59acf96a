"""The lifecycle of a part that may learn from the training images: fit, arrays, restore."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import attrs

from slidebox.core.component import Component, parameter_fields
from slidebox.support.arrays import Array, from_folder, in_folder


class Learner(Component):
    """A descriptor, scanner, suppressor or stage. Fitting gives a copy with `learned` fields set.

    By default, each step is passed on to the learners among its parameters. Reducers and
    classifiers take the same three steps, on rows of features.
    """

    def fit(self, data: Any) -> Self:
        """A copy that has learned from `TrainingData`. The same data must give the same result."""
        return _with_learners(self, lambda _, part: part.fit(data))

    def arrays(self) -> dict[str, Array]:
        """What the model file keeps of `fit`."""
        arrays: dict[str, Array] = {}
        _with_learners(self, lambda key, part: arrays.update(in_folder(part.arrays(), key)) or part)
        return arrays

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        """The fitted copy again. Check the arrays with `stored_array`."""
        return restore_learners(self, arrays)


def restore_learners[Table](table: Table, arrays: Mapping[str, Array]) -> Table:
    """The table, with each learner in it restored from the folder named by its key."""
    return _with_learners(table, lambda key, part: part.restore(from_folder(arrays, key)))


def _with_learners[Table](table: Table, change: Callable[[str, Learner], Learner]) -> Table:
    def changed(key: str, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(changed(f"{key}/{index}", item) for index, item in enumerate(value))
        return change(key, value) if isinstance(value, Learner) else value

    old = {key: getattr(table, key) for key in parameter_fields(type(table))}
    new = {key: after for key in old if (after := changed(key, old[key])) != old[key]}
    return attrs.evolve(table, **new) if new else table  # type: ignore[misc]  # an attrs class
