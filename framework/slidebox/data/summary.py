"""The counts, sizes and shapes of 2D boxes, class by class."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from slidebox.boxes.aligned import sizes
from slidebox.core.sample import Sample, object_classes
from slidebox.data.shapes import aspect_ratios


@frozen
class ClassSummary:
    """Each list is the least, the median and the greatest."""

    objects: int
    images: int
    width: list[float]
    height: list[float]
    aspect: list[float]
    """Width over height."""


def summarise(samples: Sequence[Sample]) -> dict[str, ClassSummary]:
    summaries = {}
    for name in sorted(object_classes(samples)):
        each = [sample.boxes[(sample.labels == name) & ~sample.ignored] for sample in samples]
        boxes, images = np.vstack(each), sum(bool(len(own)) for own in each)
        table = np.column_stack([sizes(boxes), aspect_ratios(boxes)])
        spreads = np.quantile(table, [0, 0.5, 1], axis=0).T.tolist()
        summaries[name or "object"] = ClassSummary(len(boxes), images, *spreads)
    return summaries
