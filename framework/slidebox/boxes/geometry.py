"""Geometry: what the numbers of a box mean, and all that depends on it."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, ClassVar

import numpy as np
from attrs import frozen
from PIL import Image, ImageDraw, ImageFont

from slidebox.boxes.aligned import boxes_around, centres, iou, share_inside, sizes
from slidebox.images.decode import viewable
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError

GREEN = "#00e676"


@frozen
class Geometry:
    """One kind of box. These rules are for boxes along the axes, in any number of dimensions."""

    columns: ClassVar[tuple[str, ...]]
    """The names of a box's numbers."""
    planar: ClassVar[bool]
    """Whether the input is one image, and boxes are in its pixels."""
    protocols: ClassVar[tuple[str, ...]]
    """What such boxes are measured by, unless the user says."""

    def empty(self) -> Boxes:
        """No boxes."""
        return np.empty((0, len(self.columns)))

    def overlap(self, first: Boxes, second: Boxes) -> Array:
        """Intersection over union, for each pair."""
        return iou(first, second)

    def share_inside(self, first: Boxes, second: Boxes) -> Array:
        """The share of each of `first` that lies inside each of `second`."""
        return share_inside(first, second)

    def jitter(self, boxes: Boxes, shift: float, zoom: float, rng: np.random.Generator) -> Boxes:
        """The boxes, each moved and resized by up to these shares of its size."""
        size = sizes(boxes)
        shifts = size.min(axis=1, keepdims=True) * rng.uniform(-shift, shift, size.shape)
        zooms = (1 + zoom) ** rng.uniform(-1, 1, (len(boxes), 1))
        return boxes_around(centres(boxes) + shifts, size * zooms)

    def moves(self, boxes: Boxes, targets: Boxes) -> Array:
        """What box regression predicts: shifts in shorter sides, then the logarithm of the zoom."""
        side = sizes(boxes).min(axis=1, keepdims=True)
        zoom = np.log(sizes(targets) / sizes(boxes)).mean(axis=1)
        return np.column_stack([(centres(targets) - centres(boxes)) / side, zoom])

    def moved(self, boxes: Boxes, moves: Array) -> Boxes:
        """The inverse of `moves`."""
        shifts = sizes(boxes).min(axis=1, keepdims=True) * moves[:, :-1]
        return boxes_around(centres(boxes) + shifts, sizes(boxes) * np.exp(moves[:, -1:]))

    def poses(self, boxes: Boxes, headings: Array) -> Array:
        """A row for each object: what is known of how it is seen, or NaN."""
        return np.empty((len(boxes), 0))

    def draw(self, image: Any, boxes: Boxes, captions: Sequence[str] = ()) -> Image.Image:
        """A picture of the input with the boxes on it. The first ends up on top."""
        raise SlideboxError(f"{type(self).__name__} boxes cannot be drawn.")


@frozen
class Upright(Geometry):
    """Rectangles along the sides of an image."""

    columns = "x1", "y1", "x2", "y2"
    planar = True
    protocols = "voc", "miss-rate"

    def draw(self, image: Any, boxes: Boxes, captions: Sequence[str] = ()) -> Image.Image:
        canvas = viewable(image)
        pen, line = ImageDraw.Draw(canvas), max(1, round(max(canvas.size) / 400))
        font = ImageFont.load_default(size=8 + 3 * line)
        for box, text in reversed(list(zip_longest(boxes.tolist(), captions, fillvalue=""))):
            pen.rectangle(box, outline=GREEN, width=line)
            corner = max(box[0], 0), max(box[1] - 9 - 4 * line, 0)
            pen.text(corner, text, GREEN, font, stroke_width=1, stroke_fill="black")
        return canvas


@frozen
class Cuboids(Geometry):
    """Volumes along the axes of a 3D space."""

    columns = "x1", "y1", "z1", "x2", "y2", "z2"
    planar = False
    protocols: ClassVar[tuple[str, ...]] = ("moda",)


UPRIGHT = Upright()


def aligned_geometry(holder: Any) -> Geometry:
    """The default for something with `boxes` that states no geometry."""
    return Cuboids() if holder.boxes.shape[1:] == (len(Cuboids.columns),) else UPRIGHT
