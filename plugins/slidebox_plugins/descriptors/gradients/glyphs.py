"""Orientation histograms as pictures."""

import numpy as np

from slidebox import Array

SIDE = 21


def glyphs(cells: Array, angles: Array) -> Array:
    """A star for each of (rows, columns, bins), with a stroke along each bin's edge direction."""
    y, x = np.mgrid[:SIDE, :SIDE] - SIDE // 2
    across = np.abs(x * np.cos(angles)[:, None, None] + y * np.sin(angles)[:, None, None])
    strokes = (1 - across).clip(min=0) * (np.hypot(x, y) <= SIDE / 2)
    stars = (cells.clip(min=0)[..., None, None] * strokes).max(axis=2)
    return np.asarray(stars.transpose(0, 2, 1, 3).reshape(len(cells) * SIDE, -1))
