"""Which scans a model needs: usually one, and more for shapes that no one window suits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from slidebox.core.sample import Sample, object_classes
from slidebox.data.one_shape import OneShape
from slidebox.data.shapes import of_shape
from slidebox.data.source import Source
from slidebox.planning.shapes import shape_limits
from slidebox.specs.spec import Spec
from slidebox.tables import unstructure


@frozen(eq=False)
class Subset:
    """The objects that one scan learns. All subsets have the same images, in one order."""

    name: str
    classes: tuple[str, ...]
    samples: list[Sample]
    source: Source

    @property
    def label(self) -> str:
        """What the scan calls its objects."""
        return self.classes[0] if len(self.classes) == 1 else "object"

    @property
    def data_keys(self) -> dict[str, Any]:
        """What a spec needs, so that `slidebox run` trains on the same."""
        label = list(self.classes) if len(self.classes) > 1 else self.label
        return {"data.train": [unstructure(self.source)], "data.test": [], "data.label": label}


def subsets(
    samples: Sequence[Sample],
    classes: Sequence[str],
    source: Source,
    given: Spec | None = None,
    turns: bool = False,
) -> list[Subset]:
    """Each class gets its own scan if there are crops, or a `given` spec that names no classes."""

    def subset(name: str, own: Sequence[str]) -> Subset:
        return Subset(name, tuple(own), [sample.of_classes(*own) for sample in samples], source)

    crops = any(sample.crop for sample in samples)
    if not (given.names_classes if given else not crops):
        return [subset(name, [name]) for name in classes]
    whole = subset("", classes)
    limits = [] if given or turns else shape_limits(np.vstack([s.objects for s in whole.samples]))
    if not limits:
        return [whole]
    parts = []
    for number, (least, below) in enumerate(zip([None, *limits], [*limits, None], strict=True), 1):
        # Classes that never take this shape are its background.
        present = object_classes(of_shape(sample, least, below) for sample in whole.samples)
        part = subset(f"shape-{number}", [name for name in classes if name in present] or classes)
        shaped = [of_shape(sample, least, below) for sample in part.samples]
        reader = OneShape(labels=source.format, at_least=least, below=below)
        parts.append(evolve(part, samples=shaped, source=evolve(source, format=reader)))
    return parts
