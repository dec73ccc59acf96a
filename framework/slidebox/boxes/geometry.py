"""Geometry: what the numbers of a box mean, and all that depends on it."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, frozen
from PIL import Image, ImageDraw

from slidebox.boxes.aligned import boxes_around, centres, iou, ratio, share_inside, sizes, volumes
from slidebox.boxes.captions import GREEN, write_captions
from slidebox.boxes.turned import (
    bounds_of,
    corners_of,
    rotate,
    split_turned,
    turned_boxes,
    turned_intersections,
    wrap_angles,
)
from slidebox.images.decode import viewable
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError

DEGREES_PER_MOVE = 100
"""It makes the usual turn about as large a number as the usual shift."""


@frozen
class Geometry:
    """One kind of box. These rules are for boxes along the axes, in any number of dimensions."""

    columns: ClassVar[tuple[str, ...]]
    """The names of a box's numbers."""
    planar: ClassVar[bool]
    """Whether the input is one image, and boxes are in its pixels."""
    protocols: ClassVar[tuple[str, ...]]
    """What such boxes are measured by, unless the user says."""
    turns: ClassVar[bool] = False
    """Whether boxes have an angle."""

    def empty(self) -> Boxes:
        """No boxes."""
        return np.empty((0, len(self.columns)))

    def bounds(self, boxes: Boxes) -> Boxes:
        """The box along the axes around each."""
        return boxes

    def volumes(self, boxes: Boxes) -> Array:
        """The area or volume of each."""
        return volumes(boxes)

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

    def clipped(self, boxes: Boxes, size: tuple[int, int]) -> tuple[Boxes, Geometry]:
        """The boxes and their geometry, such that `bounds` are within an image of this size."""
        raise SlideboxError("Only boxes in one image can be clipped.")

    def poses(self, boxes: Boxes, headings: Array) -> Array:
        """A row for each object: what is known of how it is seen, or NaN."""
        return np.empty((len(boxes), 0))

    def draw(
        self, image: Any, boxes: Boxes, captions: Sequence[str] = (), colours: Sequence[str] = ()
    ) -> Image.Image:
        """A picture of the input with the boxes on it. The first ends up on top."""
        raise SlideboxError(f"{type(self).__name__} boxes cannot be drawn.")


@frozen
class Rectangles(Geometry):
    """Boxes in one image."""

    planar = True
    protocols: ClassVar[tuple[str, ...]] = "voc", "miss-rate"

    def draw(
        self, image: Any, boxes: Boxes, captions: Sequence[str] = (), colours: Sequence[str] = ()
    ) -> Image.Image:
        canvas = viewable(image)
        pen, line = ImageDraw.Draw(canvas), max(1, round(max(canvas.size) / 400))
        colours = colours or [GREEN] * len(boxes)
        for box, colour in zip(boxes[::-1].tolist(), colours[::-1], strict=True):
            self.outline(pen, box, colour, line)
        write_captions(
            canvas, zip(self.bounds(boxes), captions, colours, strict=False), 8 + 3 * line
        )
        return canvas

    def outline(self, pen: ImageDraw.ImageDraw, box: list[float], colour: str, line: int) -> None:
        """Draw one box."""
        pen.rectangle(box, outline=colour, width=line)


@frozen
class Upright(Rectangles):
    """Rectangles along the sides of an image."""

    columns = "x1", "y1", "x2", "y2"

    def clipped(self, boxes: Boxes, size: tuple[int, int]) -> tuple[Boxes, Geometry]:
        # One that lies wholly outside keeps the nearest row or column.
        return boxes.clip((0, 0, 1, 1), (size[0] - 1, size[1] - 1, *size)), self


@frozen
class Turned(Rectangles):
    """Rectangles at any angle: x1 y1 x2 y2 before the turn about the middle, and the angle.

    An angle is in degrees, anticlockwise on the screen.
    """

    columns = "x1", "y1", "x2", "y2", "angle"
    protocols = ("voc",)
    turns = True

    period: float = 360
    """The least turn after which an object looks the same."""
    tolerance: float = 15
    """How far a window's angle may be from its object's, and so how far `jitter` turns."""
    image_size: tuple[int, int] | None = None
    """What `bounds` are clipped to, if anything. A turned box itself would be no rectangle."""

    def bounds(self, boxes: Boxes) -> Boxes:
        bounds = bounds_of(boxes)
        return UPRIGHT.clipped(bounds, self.image_size)[0] if self.image_size else bounds

    def clipped(self, boxes: Boxes, size: tuple[int, int]) -> tuple[Boxes, Geometry]:
        return boxes, evolve(self, image_size=size)

    def volumes(self, boxes: Boxes) -> Array:
        return volumes(boxes[:, :4])

    def overlap(self, first: Boxes, second: Boxes) -> Array:
        shared = turned_intersections(first, second)
        return ratio(shared, self.volumes(first)[:, None] + self.volumes(second) - shared)

    def share_inside(self, first: Boxes, second: Boxes) -> Array:
        return ratio(turned_intersections(first, second), self.volumes(first)[:, None])

    def jitter(self, boxes: Boxes, shift: float, zoom: float, rng: np.random.Generator) -> Boxes:
        angles = boxes[:, 4] + self.tolerance * rng.uniform(-1, 1, len(boxes))
        angles += self.period * rng.integers(round(360 / self.period), size=len(boxes))
        return np.column_stack([UPRIGHT.jitter(boxes[:, :4], shift, zoom, rng), angles])

    def moves(self, boxes: Boxes, targets: Boxes) -> Array:
        """Shifts along the box's own sides, the logarithm of the zoom, and the turn."""
        (middles, _, angles), (goals, sides, wanted) = split_turned(boxes), split_turned(targets)
        seen = boxes_around(middles + rotate(goals - middles, -angles), sides)
        turns = wrap_angles(wanted - angles, self.period) / DEGREES_PER_MOVE
        return np.column_stack([UPRIGHT.moves(boxes[:, :4], seen), turns])

    def moved(self, boxes: Boxes, moves: Array) -> Boxes:
        (middles, _, angles), seen = split_turned(boxes), UPRIGHT.moved(boxes[:, :4], moves[:, :3])
        goals = middles + rotate(centres(seen) - middles, angles)
        angles = wrap_angles(angles + moves[:, 3] * DEGREES_PER_MOVE, self.period)
        return turned_boxes(goals, sizes(seen), angles)

    def outline(self, pen: ImageDraw.ImageDraw, box: list[float], colour: str, line: int) -> None:
        """The object's own top side is thicker."""
        corners = corners_of(np.array([box]))[0]
        pen.line(np.resize(corners, 12).tolist(), colour, line, joint="curve")
        pen.line(corners[:2].ravel().tolist(), colour, 2 * line)


@frozen
class Cuboids(Geometry):
    """Volumes along the axes of a 3D space."""

    columns = "x1", "y1", "z1", "x2", "y2", "z2"
    planar = False
    protocols: ClassVar[tuple[str, ...]] = ("moda",)


UPRIGHT, TURNED = Upright(), Turned()


def geometry_of(boxes: Boxes) -> Geometry:
    """The default for boxes that state no geometry, by their number of columns."""
    known: dict[tuple[int, ...], Geometry] = {(5,): TURNED, (6,): Cuboids()}
    return known.get(boxes.shape[1:], UPRIGHT)
