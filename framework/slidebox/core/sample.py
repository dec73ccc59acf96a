"""One labelled input."""

import os
import zlib
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from attrs import Factory, evolve, field, frozen
from attrs.converters import optional

from slidebox.boxes.geometry import UPRIGHT, Geometry, geometry_of
from slidebox.support.arrays import Array, Boxes, Indices, Mask, as_mask, as_numbers, as_texts

COLUMNS = "boxes", "labels", "ignored", "headings", "difficult", "turned"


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
    headings: Array = field(default=(), converter=as_numbers)
    """In 3D: the way that each object faces, in radians from X towards Y, or NaN."""
    difficult: Mask = field(default=(), converter=as_mask)
    """The ignored boxes that are one object each, as in VOC. The others are regions to ignore."""
    group: Hashable | None = None
    """What near copies share, such as their video. Validation keeps a group on one side."""
    geometry: Geometry = Factory(lambda self: geometry_of(self.boxes), takes_self=True)
    turned: Boxes | None = field(default=None, converter=optional(as_numbers))
    """If the labels have angles: each of `boxes` as a row of the `Turned` geometry."""

    def __attrs_post_init__(self) -> None:
        if not self.labels.shape == self.ignored.shape == (len(self.boxes),):
            raise ValueError(f"{self.name} must have one label and one ignored flag for each box.")
        for name, unknown in (("headings", np.nan), ("difficult", False)):
            if len(getattr(self, name)) != len(self.boxes):  # left out, or the boxes have changed
                object.__setattr__(self, name, np.full(len(self.boxes), unknown))
        if self.turned is not None and len(self.turned) != len(self.boxes):
            object.__setattr__(self, "turned", None)

    @property
    def identity(self) -> Hashable:
        """Equal for two samples of one image, whatever they are called."""
        if isinstance(self.image, str | os.PathLike):
            return os.path.realpath(self.image)
        if isinstance(self.image, np.ndarray):
            return self.name, zlib.crc32(self.image.tobytes())
        return self.name

    @property
    def objects(self) -> Boxes:
        """The boxes that count."""
        return self.boxes[~self.ignored]

    @property
    def outlines(self) -> Boxes:
        """`objects`, as turned boxes if the labels have angles."""
        return self.objects if self.turned is None else self.turned[~self.ignored]

    @property
    def object_labels(self) -> Array:
        """The class of each of `objects`."""
        return self.labels[~self.ignored]

    @property
    def ignore_regions(self) -> Boxes:
        """The boxes that do not count, difficult objects among them."""
        return self.boxes[self.ignored]

    def select(self, chosen: Indices | Mask) -> Sample:
        """The sample with only these boxes."""
        columns = {name: getattr(self, name) for name in COLUMNS}
        return evolve(self, **{n: own[chosen] for n, own in columns.items() if own is not None})

    def in_geometry(self, geometry: Geometry) -> Sample:
        """For a geometry that turns, the sample with turned `boxes`: at angle 0 if it has none."""
        if not geometry.turns:
            return self
        if self.geometry != UPRIGHT:
            return evolve(self, geometry=geometry) if self.geometry.turns else self
        boxes = np.pad(self.boxes, [(0, 0), (0, 1)]) if self.turned is None else self.turned
        return evolve(self, boxes=boxes, geometry=geometry)

    def of_classes(self, *labels: str) -> Sample:
        """The sample with the boxes of these classes. Other classes become background."""
        if set(self.labels.tolist()) <= {"", *labels}:
            return self
        return self.select(np.isin(self.labels, ["", *labels]))


def object_classes(samples: Iterable[Sample]) -> set[str]:
    """The classes of the boxes that count, with empty text if some have none."""
    return {str(name) for sample in samples for name in sample.object_labels}
