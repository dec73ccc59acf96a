"""How many windows the shapes of the boxes call for."""

import math

import numpy as np

from slidebox.data.shapes import aspect_ratios
from slidebox.support.arrays import Boxes

MAX_SHAPES = 3
REACH = math.log(2.5)
"""A window this much wider or taller than a box of its area still overlaps it at IoU 0.46."""


def shape_limits(boxes: Boxes) -> list[float]:
    """The aspect ratios that part one window's boxes from the next one's. Usually none."""
    logs = np.log(aspect_ratios(boxes))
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
