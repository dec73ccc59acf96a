"""Scanner: the only part that knows where windows are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from attrs import frozen

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.core.component import Component
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.window import Window
from slidebox.support.arrays import Array, Boxes, Floats, Indices

if TYPE_CHECKING:
    from slidebox.cameras.views import Rig
    from slidebox.data.sample import Sample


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

    def aspects(self, boxes: Boxes, headings: Array) -> Array:
        """(boxes, views): how each object faces each view, from 1 (front) to -1 (rear), or NaN."""
        return np.full((len(boxes), 1), np.nan)


class Scanner(Component, ABC):
    """Moves the window over an input."""

    kind = "scanner"
    dimensions: ClassVar[int] = 2

    @abstractmethod
    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        """Decode an input: an image, or whatever else this scanner searches."""

    def decoded(self, image: Any) -> Any:
        """The input in a form that is cheap to open twice."""
        return image

    @property
    def view_count(self) -> int:
        """A row of features is this many descriptions side by side."""
        return 1

    @property
    def rig(self) -> Rig | None:
        """The cameras that an input has a frame from, and the region searched, if there are any."""
        return None

    def prepared(
        self, descriptor: Descriptor, samples: Sequence[Sample], seed: int, jobs: int
    ) -> Scanner:
        """This scanner with what it takes from the training data: cameras, or a power law."""
        return self

    def arrays(self) -> dict[str, Array]:
        """What the model file keeps of `prepared`, for `restored`."""
        return {}

    def restored(self, arrays: Mapping[str, Array]) -> Scanner:
        """The prepared scanner again. Check the arrays with `stored_array`."""
        return self

    def with_fewer_views(self) -> list[Scanner]:
        """For the report: with all views masked but the first, then the first two, and so on."""
        return []

    def with_other_focus(self) -> list[Scanner]:
        """For the report: with no focus of attention, then with ever stricter ones."""
        return []
