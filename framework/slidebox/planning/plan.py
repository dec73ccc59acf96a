"""Which detectors a model needs: one for each class, and for each shape that its boxes take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from slidebox.core.sample import Sample
from slidebox.data.shapes import of_shape
from slidebox.data.source import Source
from slidebox.data.sources import of_class
from slidebox.planning.recipe import Recipe
from slidebox.planning.shapes import shape_limits
from slidebox.registry import installed
from slidebox.specs.files import load_spec
from slidebox.specs.spec import Spec
from slidebox.tables import unstructure

SHARED_SCAN = 1.5
"""How much a class's range of sizes may grow at either end, for the sake of a shared scan."""


@frozen(eq=False)
class Task:
    """One detector to train."""

    label: str
    shape: int
    """From 1, or 0 if the class has only one."""
    samples: list[Sample]
    specs: list[Spec]
    """The candidates. Each names its data, so that `slidebox run` can take it."""


def plan(
    samples: Sequence[Sample], labels: Sequence[str], source: Source, given: Spec | None = None
) -> list[Task]:
    """With a spec `given`, each class is trained by that one."""
    tasks = []
    for label in labels:
        own = of_class(samples, label)
        whole = given is not None or any(sample.crop for sample in own)
        limits = [] if whole else shape_limits(np.vstack([sample.objects for sample in own]))
        for index, (least, below) in enumerate(zip([None, *limits], [*limits, None], strict=True)):
            part, table = own, unstructure(source)
            if limits:
                part = [of_shape(sample, least, below) for sample in own]
                shape = {"labels": source.format, "at_least": least, "below": below}
                table["format"] = {"name": "one-shape", **unstructure(shape)}
            data = {"data.train": [table], "data.test": [], "data.label": label}
            specs = [load_spec(spec, data) for spec in ([given] if given else candidates(part))]
            tasks.append(Task(label, index + 1 if limits else 0, part, specs))
    return tasks if given else _sharing_scans(tasks)


def _sharing_scans(tasks: list[Task]) -> list[Task]:
    """Give one range of sizes to the specs that differ only a little in theirs."""
    groups: list[list[Spec]] = []
    for spec in (spec for task in tasks for spec in task.specs):
        group = next((group for group in groups if _can_share([*group, spec])), None)
        if group is None:
            groups.append(group := [])
        group.append(spec)
    shared = {id(spec): _widened(spec, group) for group in groups for spec in group}
    return [evolve(task, specs=[shared[id(spec)] for spec in task.specs]) for task in tasks]


def _ranges(specs: Sequence[Spec]) -> Any:
    tables = [unstructure(spec.scanner) for spec in specs]
    return np.array([(table.get("min_size", 0), table.get("max_size", 0)) for table in tables])


def _can_share(specs: Sequence[Spec]) -> bool:
    first, ranges = specs[0], _ranges(specs)
    alike = all((s.window, s.descriptor) == (first.window, first.descriptor) for s in specs)
    return alike and bool(ranges.all() and (ranges.max(0) <= SHARED_SCAN * ranges.min(0)).all())


def _widened(spec: Spec, group: Sequence[Spec]) -> Spec:
    if len(group) == 1:
        return spec
    least, most = _ranges(group).T.tolist()
    return load_spec(spec, {"scanner.min_size": min(least), "scanner.max_size": max(most)})


def candidates(samples: Sequence[Sample]) -> list[Spec]:
    """What the installed recipes propose, the cheapest first."""
    recipes = sorted(installed().of_kind(Recipe), key=lambda recipe: recipe.cost)  # type: ignore[type-abstract]
    return [spec for recipe in recipes if (spec := recipe().spec(samples))]
