"""The windows and the scales that a class's boxes call for."""

import math

import numpy as np

from slidebox import Array, Boxes, Window
from slidebox.boxes import sizes
from slidebox.components import log
from slidebox.data import aspect_ratios

CELL, CELLS_ACROSS, CROP_CELLS = 4, 6, 10
"""A cell's side in pixels, and the cells along the side of a square object and of a square crop."""
LEAST_CELLS, MOST_CELLS = 2.5, 48
"""Along the object's shorter side, and along its longer one."""


def window_for(boxes: Boxes) -> Window:
    """The boxes' usual shape, with some context."""
    cells = _cells(boxes, CELLS_ACROSS)
    width, height = (CELL * cells).round(1).clip(min=1).tolist()
    columns, rows = np.round(cells + max(2, cells.min() * 2 / 3)).astype(int).tolist()
    return Window((CELL * columns, CELL * rows), (width, height))


def crop_window(crops: Boxes) -> tuple[Window, int]:
    """A crop is the whole window. The cell is small enough for it never to be enlarged."""
    columns, rows = np.round(_cells(crops, CROP_CELLS)).clip(min=2).astype(int).tolist()
    cell = int(np.clip(np.median(sizes(crops)[:, 1]) // rows, 2, CELL))
    return Window((cell * columns, cell * rows)), cell


def _cells(boxes: Boxes, across: float) -> Array:
    aspect = np.exp(np.median(np.log(aspect_ratios(boxes))))
    cells = across * np.array([aspect**0.5, aspect**-0.5])
    return np.asarray(cells * min(max(1, LEAST_CELLS / cells.min()), MOST_CELLS / cells.max()))


def size_range(boxes: Boxes, window: Window) -> tuple[float, float]:
    """The least and greatest height to scan for. Fewer boxes say less, and get a wider range."""
    low, high = np.quantile(window.zooms(boxes) * window.object[1], [0.1, 0.97], method="nearest")
    slack = 1 + 2 / math.sqrt(len(boxes))
    # The smallest scales take most of the time and give most false alarms, and an object a
    # little under the range is still found. Large ones cost next to nothing.
    least = max(low / min(slack, 1.5), window.object[1] / 4, 1)
    if least > 1.2 * low:
        log.warning(
            "Some objects are only %.0f px tall. Those under about %.0f px will be missed.",
            low,
            least,
        )
    return round(float(least), 1), round(float(max(high * slack**2, least)), 1)


def half_size(boxes: Boxes, window: Window) -> float:
    """The least height to scan for, so as to find objects half as large as the smallest."""
    smallest = np.quantile(window.zooms(boxes), 0.03, method="nearest")
    # `locate` shrinks a box that is a little too large. Under 12 px there is too little to see.
    return float(max(0.6 * smallest, 0.5) * window.object[1])
