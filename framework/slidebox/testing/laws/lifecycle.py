"""Laws of descriptors, scanners, suppressors and stages as learners: fit, arrays, restore."""

from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve

from slidebox.boxes.geometry import UPRIGHT
from slidebox.core.learner import Learner
from slidebox.core.suppressor import Suppressor
from slidebox.core.window import Window
from slidebox.detectors.stage import Stage
from slidebox.models.archive import array_bytes, arrays_in
from slidebox.specs.alone import pipeline_around
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure, unstructure
from slidebox.testing.law import BrokenLaw, Case, law, require, require_same
from slidebox.testing.laws.stage import stage_results
from slidebox.testing.scenes import scene, stage_data, training_data


def fitted[Part](component: Part, window: Window, jobs: int = 1) -> Part:
    """The component as its other laws get it. One with its own kind of input stays as it is."""
    if not isinstance(component, Learner) or hasattr(component, "example_input"):
        return component
    data = stage_data(window) if isinstance(component, Stage) else training_data(window, component)
    return component.fit(evolve(data, jobs=jobs))


def _results(case: Case[Any], part: Learner) -> Array:
    sample = scene(20, case.window)
    if isinstance(part, Stage):
        return stage_results(case, part)
    if isinstance(part, Suppressor):
        boxes = UPRIGHT.jitter(sample.boxes.repeat(9, axis=0), 1, 0.2, np.random.default_rng(0))
        return np.column_stack(part.suppress(boxes, np.linspace(1, 0, 9)))
    return pipeline_around(case.window, part).open(sample.image).rows(sample.boxes)


@law("Take all randomness from `data.generator`.", varied=False)
def repeatable_fit(case: Case[Learner]) -> None:
    """The same images give the same fit, with any number of jobs."""
    first, second = case.component.arrays(), fitted(case.unfitted, case.window, jobs=2).arrays()
    require(first.keys() == second.keys(), f"One fit keeps {[*first]}, another {[*second]}.")
    for name, array in first.items():
        require_same(second[name], array, f"'{name}' of two fits", tolerance=1e-6)


@law("Put all `learned` fields in `arrays()`, and read each with `stored_array` in `restore`.")
def save_and_load(case: Case[Learner]) -> None:
    """It gives the same results after saving and loading, and refuses missing arrays."""
    if hasattr(case.component, "example_input"):
        return
    arrays = arrays_in({f"{k}.npy": array_bytes(v) for k, v in case.component.arrays().items()})
    stored = structure(unstructure(case.component), type(case.component))
    loaded = _results(case, stored.restore(arrays))
    require_same(loaded, _results(case, case.component), "Loaded and fitted", tolerance=1e-6)
    if arrays:
        with suppress(SlideboxError):
            stored.restore({})
            raise BrokenLaw("It accepts no arrays.")


LAWS = repeatable_fit, save_and_load
