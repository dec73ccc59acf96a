"""One labelled input."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import Factory, field, frozen

from slidebox.support.arrays import Array, Boxes, Mask, as_mask, as_numbers, as_texts


def _as_boxes(value: Any) -> Boxes:
    boxes = as_numbers(value)
    return boxes if boxes.ndim == 2 else boxes.reshape(0, 4)


@frozen(eq=False)
class Sample:
    """An image, or whatever else the scanner opens, and the objects in it."""

    name: str
    image: Any = field(repr=False)
    """Usually a path, so that pixels are read only while they are needed."""
    boxes: Boxes = field(default=(), converter=_as_boxes)
    labels: Array = field(
        default=Factory(lambda self: [""] * len(self.boxes), takes_self=True),
        converter=as_texts,
    )
    """A class for each box. Empty text stands for whichever class is being detected."""
    ignored: Mask = field(
        default=Factory(lambda self: [False] * len(self.boxes), takes_self=True),
        converter=as_mask,
    )
    """Boxes that are neither trained on, mined nor counted."""
    background: bool = True
    """Whether everything outside the boxes is known to be background."""
    crop: bool = False
    """Whether the one box is the window, cut out with little or nothing around it."""
    headings: Array = field(
        default=Factory(lambda self: [float("nan")] * len(self.boxes), takes_self=True),
        converter=as_numbers,
    )
    """In 3D: the way that each object faces, in radians from X towards Y, or NaN."""
    difficult: Mask = field(
        default=Factory(lambda self: [False] * len(self.boxes), takes_self=True),
        converter=as_mask,
    )
    """The ignored boxes that are one object each, as in VOC. The others are regions to ignore."""

    def __attrs_post_init__(self) -> None:
        if not self.labels.shape == self.ignored.shape == (len(self.boxes),):
            raise ValueError(f"{self.name} must have one label and one ignored flag for each box.")

    @property
    def object_headings(self) -> Array:
        """Unknown where the boxes were changed without them."""
        fits = self.headings.shape == self.ignored.shape
        return self.headings[~self.ignored] if fits else np.full(len(self.objects), np.nan)

    @property
    def objects(self) -> Boxes:
        return self.boxes[~self.ignored]

    @property
    def ignore_regions(self) -> Boxes:
        return self.boxes[self.ignored]


def object_classes(samples: Iterable[Sample]) -> set[str]:
    """The classes of the boxes that count, with empty text if some have none."""
    return {str(name) for sample in samples for name in sample.labels[~sample.ignored]}
