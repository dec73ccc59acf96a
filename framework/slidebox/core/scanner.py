"""Scanner: the only part that knows where windows are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import frozen

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.core.component import Component
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.window import Window
from slidebox.support.arrays import Boxes, Floats, Indices


@frozen(eq=False)
class Windows:
    """Some windows of a scene: their features, and the object's box in any of them."""

    features: Features
    boxes: Callable[[Indices], Boxes]


Region: TypeAlias = Callable[[], Windows]
"""A piece of a scan, of bounded size. Regions may run in any order, on any thread."""


class Scene(ABC):
    """One input, ready to be searched.

    Its law: `rows` of a box that a region yields equals that region's features for the box.
    """

    @abstractmethod
    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        """The whole scan. Sizes are heights of the object, and replace the scanner's own."""

    @abstractmethod
    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        """The features of the window around each box."""

    @abstractmethod
    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        """Up to `count` places where the scan looks."""

    def jitter(self, boxes: Boxes, shift: float, zoom: float, rng: np.random.Generator) -> Boxes:
        """The boxes, each moved and resized by up to these shares of its size."""
        size = sizes(boxes)
        moved = centres(boxes) + size.min(axis=1, keepdims=True) * rng.uniform(
            -shift, shift, size.shape
        )
        return boxes_around(moved, size * (1 + zoom) ** rng.uniform(-1, 1, (len(boxes), 1)))


class Scanner(Component, ABC):
    """Moves the window over an input."""

    kind = "scanner"
    dimensions: ClassVar[int] = 2

    @abstractmethod
    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        """Decode an input: an image, or whatever else this scanner searches."""
