"""What a scanner of several views adds to the common interfaces."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import frozen
from PIL import Image

from slidebox.boxes.aligned import sizes
from slidebox.boxes.geometry import Cuboids
from slidebox.core.classifier import Scorer
from slidebox.core.features import Features, Shape
from slidebox.core.scanner import Scanner
from slidebox.multiview.drawing import draw_views
from slidebox.multiview.projection import facing
from slidebox.multiview.views import Rig, Views, each_frame
from slidebox.support.arrays import Array, Boxes, Floats, Mask


@frozen
class Volumes(Cuboids):
    """Volumes in the world that a rig of cameras sees."""

    protocols = "moda", "per-view"

    rig: Rig
    views: tuple[int, ...] = ()
    """The cameras that a row of features has a part for, counted from 1; all if empty."""
    on_ground: bool = False

    def jitter(self, boxes: Boxes, shift: float, zoom: float, rng: np.random.Generator) -> Boxes:
        moved = super().jitter(boxes, shift, zoom, rng)
        if self.on_ground:
            moved[:, 5], moved[:, 2] = boxes[:, 2] + sizes(moved)[:, 2], boxes[:, 2]
        return moved

    def poses(self, boxes: Boxes, headings: Array) -> Array:
        """How each object faces each view, from 1 (front) to -1 (rear)."""
        cameras = [self.rig.cameras[number - 1] for number in self.views] or self.rig.cameras
        return facing(cameras, boxes, headings)

    def draw(
        self, image: Any, boxes: Boxes, captions: Sequence[str] = (), colours: Sequence[str] = ()
    ) -> Image.Image:
        frames = image.images if isinstance(image, Views) else tuple(image)
        return draw_views(Views(frames, self.rig), boxes, colours)


class MultiViewScanner(Scanner):
    """Searches a frame from each camera. A row of features is the views' windows side by side."""

    @property
    @abstractmethod
    def view_count(self) -> int:
        """How many windows a row holds."""

    def row_shape(self, shape: Shape) -> Shape:
        return {"view": self.view_count, **shape}

    def each_image(self, source: Any, change: Callable[[Any], Any]) -> Any:
        return each_frame(source, change)


class ViewFeatures(Features):
    """One view's windows of many volumes, which share windows and may not be seen at all."""

    @abstractmethod
    def seen(self) -> Mask:
        """Which volumes the view sees. The others have a row of zeros."""

    @abstractmethod
    def scored_by(self, scorer: Scorer) -> Floats:
        """`scorer.score(self)`, with each shared window scored once."""
