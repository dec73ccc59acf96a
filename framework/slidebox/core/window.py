"""The sliding window, and the positions that it takes."""

import numpy as np
from attrs import Factory, frozen

from slidebox.boxes.aligned import sizes, volumes
from slidebox.core.component import parameter
from slidebox.support.arrays import Array, Boxes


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
            return np.divide(sizes(boxes)[:, 1], height)
        return np.sqrt(volumes(boxes) / (width * height))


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
