"""The sliding window, and the positions that it takes."""

import numpy as np
from attrs import Factory, frozen

from slidebox.core.component import parameter
from slidebox.support.arrays import Array, Boxes

_MIDDLE = np.array([[0.5, 0, 0, 0], [0, 0.5, 0, 0]] * 2)
"""Takes a box to its middle and two zeros. For a few boxes, each call of NumPy counts."""


@frozen
class Window:
    """The patch that a descriptor sees, and the object in its middle."""

    size: tuple[int, int] = parameter(help="Width and height in pixels.", at_least=4, at_most=1024)
    object: tuple[float, float] = parameter(
        Factory(lambda window: window.size, takes_self=True),
        "Width and height of the object in the middle of the window; the whole window if left out.",
        at_least=1,
        at_most=2048,
    )

    def zooms(self, boxes: Boxes) -> Array:
        """How many times larger than the window's object each box is.

        Nothing is stretched. A tall object is fitted by its height, since the width of an upright
        thing varies most, and any other by its area.
        """
        width, height = self.object
        if height >= 1.5 * width:
            return np.divide(boxes[:, 3] - boxes[:, 1], height)
        return np.sqrt((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) / (width * height))

    def places(self, boxes: Boxes, size: tuple[int, int], mirror: bool = False) -> Array:
        """What `Picture.samples` takes, for `size` pixels around each box, at its zoom."""
        step = -1.0 if mirror else 1.0
        from_middle = np.array([-step * size[0] / 2, -size[1] / 2, step, 1.0])
        places: Array = boxes @ _MIDDLE + self.zooms(boxes)[:, None] * from_middle
        return places


@frozen
class Lattice:
    """Windows `stride` pixels apart, numbered row by row."""

    window: Window
    stride: int
    columns: int
    rows: int

    def __len__(self) -> int:
        return self.columns * self.rows

    def extent(self, margin: int = 0) -> tuple[int, int]:
        """The width and height that the windows cover, with `margin` on every side."""
        width, height = self.window.size
        return (
            (self.columns - 1) * self.stride + width + 2 * margin,
            (self.rows - 1) * self.stride + height + 2 * margin,
        )
