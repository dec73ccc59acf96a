"""Boxes by their shape: the width over the height."""

import numpy as np
from attrs import evolve

from slidebox.core.boxes import sizes
from slidebox.data.sample import Sample
from slidebox.support.arrays import Array, Boxes, Mask

ODD = 3.0
"""A box this many times wider or taller than its class's usual one is odd, if few are like it."""


def aspects(boxes: Boxes) -> Array:
    width, height = sizes(boxes).T
    return np.asarray(width / height)


def of_shape(sample: Sample, least: float | None, below: float | None) -> Sample:
    """The sample with its boxes of other shapes ignored, so that they are not mined either."""
    ratios = aspects(sample.boxes)
    other = (ratios < (least or 0)) | (ratios >= (below or np.inf))
    return evolve(sample, ignored=sample.ignored | other)


def odd_shapes(boxes: Boxes) -> Mask:
    """Which of one class's boxes are probably slips of the mouse."""
    logs = np.log(aspects(boxes))
    ranked = np.sort(logs)
    alike = np.searchsorted(ranked, logs + 0.4) - np.searchsorted(ranked, logs - 0.4)
    far = np.abs(logs - np.median(logs)) > np.log(ODD)
    return np.asarray(far & (alike < max(3, len(boxes) // 50)) & (len(boxes) >= 4))
