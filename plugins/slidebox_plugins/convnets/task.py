"""What a network is asked: which windows hold an object, and where exactly it is."""

import math

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Window, boxes_around
from slidebox.boxes import centres, sizes
from slidebox_plugins.convnets.contrast import RADIUS

SHIFT_UNIT = 0.25
"""Shifts are in this share of the root of the object's area, and sizes in this logarithm."""


@frozen(kw_only=True)
class Task:
    """The geometry of a dense scan, or with the defaults, of a stage."""

    window: Window
    field: tuple[int, int]
    """The width and height that the network sees."""
    stride: int = 0
    """Between windows. An object may be half of this from the middle at no cost."""
    reach: float = 1.0
    """Objects up to so many times as large as the window's count alike."""
    match: float = 0.5
    """The IoU that makes a window a positive, after those two allowances."""

    @property
    def cells(self) -> int:
        """A training crop holds so many windows across and down, which share most of the work."""
        return 1 + math.ceil(16 / self.stride) if self.stride else 1

    @property
    def crop(self) -> tuple[int, int]:
        """The width and height of a training crop."""
        extra = (self.cells - 1) * self.stride + 2 * RADIUS
        return self.field[0] + extra, self.field[1] + extra


def regressed(boxes: Boxes, outputs: Array, reach: float = 1.0) -> Boxes:
    """Boxes of the window's object, after the shifts and sizes that the network gave."""
    size, changes = sizes(boxes), SHIFT_UNIT * outputs[:, 1:].clip(-8, 8).astype(np.float64)
    middles = centres(boxes) + changes[:, :2] * np.sqrt(size[:, :1] * size[:, 1:])
    return boxes_around(middles, size * np.exp(changes[:, 2:]) * math.sqrt(reach))
