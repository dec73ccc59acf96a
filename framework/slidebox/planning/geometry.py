"""The windows and the scales that a class's boxes call for."""

import math

import numpy as np

from slidebox.core.boxes import sizes, volumes
from slidebox.core.window import Window
from slidebox.data.shapes import aspects
from slidebox.support.arrays import Array, Boxes
from slidebox.support.progress import log

MAX_SHAPES = 3
REACH = math.log(1.6)
"""A window this much wider or taller than a box of its area still overlaps it at IoU 0.65."""
CELL, CELLS_ACROSS = 4, 8
"""A cell's side in pixels, and the cells along the side of a square object."""
LEAST_CELLS, MOST_CELLS = 2.5, 48
"""Along the object's shorter side, and along its longer one."""


def shape_limits(boxes: Boxes) -> list[float]:
    """The aspect ratios that part one window's boxes from the next one's. Usually none."""
    logs = np.log(aspects(boxes))
    least = max(3, len(logs) / 10)  # boxes that are worth a window
    middles = np.array([np.median(logs)])
    while len(middles) < MAX_SHAPES:
        if (np.abs(logs[:, None] - middles).min(axis=1) > REACH).sum() < least:
            break
        from sklearn.cluster import KMeans  # slow to import, and seldom needed

        clusters = KMeans(len(middles) + 1, n_init=4, random_state=0).fit(logs[:, None])
        if np.bincount(clusters.labels_).min() < least:
            break
        middles = np.sort(clusters.cluster_centers_[:, 0])
    return [round(math.exp(limit), 3) for limit in (middles[1:] + middles[:-1]) / 2]


def window_for(boxes: Boxes) -> Window:
    """The boxes' usual shape, with some context."""
    cells = _cells(boxes)
    width, height = (CELL * cells).round(1).clip(min=1).tolist()
    columns, rows = np.round(cells + max(2, cells.min() / 2)).astype(int).tolist()
    return Window((CELL * columns, CELL * rows), (width, height))


def crop_window(crops: Boxes) -> tuple[Window, int]:
    """A crop is the whole window. The cell is small enough for it never to be enlarged."""
    columns, rows = np.round(1.25 * _cells(crops)).clip(min=2).astype(int).tolist()
    cell = int(np.clip(np.median(sizes(crops)[:, 1]) // rows, 2, CELL))
    return Window((cell * columns, cell * rows)), cell


def _cells(boxes: Boxes) -> Array:
    # In steps, so that classes of about one shape get one window and can share a scan.
    aspect = 2 ** (round(4 * float(np.median(np.log2(aspects(boxes))))) / 4)
    cells = CELLS_ACROSS * np.array([aspect**0.5, aspect**-0.5])
    return np.asarray(cells * min(max(1, LEAST_CELLS / cells.min()), MOST_CELLS / cells.max()))


def size_range(boxes: Boxes, window: Window) -> tuple[float, float]:
    """The least and greatest height to scan for. Fewer boxes say less, and get a wider range."""
    low, high = np.quantile(_heights(boxes, window), [0.1, 0.97], method="nearest")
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


def _heights(boxes: Boxes, window: Window) -> Array:
    """The height at which the scan reports each box, by the rule of `window_rows`."""
    width, height = window.object
    tall = height >= 1.5 * width
    return sizes(boxes)[:, 1] if tall else np.sqrt(volumes(boxes) * height / width)
