"""Boxes by their shape: the width over the height."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import sizes
from slidebox.boxes.geometry import TURNED
from slidebox.core.sample import Sample
from slidebox.support.arrays import Array, Boxes, Mask

ODD = 3.0
"""A box this many times wider or taller than its class's usual one is odd, if few are like it."""


def aspect_ratios(boxes: Boxes) -> Array:
    """Width over height."""
    width, height = sizes(boxes).T
    return np.asarray(width / height)


def of_shape(sample: Sample, least: float | None, below: float | None) -> Sample:
    """The sample with its boxes of other shapes ignored, so that they are not mined either."""
    ratios = aspect_ratios(sample.boxes)
    other = (ratios < (least or 0)) | (ratios >= (below or np.inf))
    return evolve(sample, ignored=sample.ignored | other)


def odd_boxes(samples: Sequence[Sample]) -> list[str]:
    """A line for each box whose shape is far from that of the rest of its class."""
    classes: dict[str, list[tuple[str, Array, Array]]] = {}
    turned = any(sample.turned is not None for sample in samples)
    for sample in samples:
        if sample.geometry.planar and not sample.crop:
            sides = sizes(sample.in_geometry(TURNED).objects[:, :4] if turned else sample.objects)
            rows = sample.object_labels, sample.objects, np.sort(sides) if turned else sides
            for label, box, own_sides in zip(*rows, strict=True):
                classes.setdefault(str(label), []).append((sample.name, box, own_sides))
    return [
        f"{name}: the box {tuple(box.round(2).tolist())} has an odd shape "
        f"for '{label or 'object'}'; kept."
        for label, own in classes.items()
        for name, box, _ in compress(own, _odd(np.array([sides for *_, sides in own])))
    ]


def _odd(sides: Array) -> Mask:
    logs = np.log(sides[:, 0] / sides[:, 1])
    ranked = np.sort(logs)
    alike = np.searchsorted(ranked, logs + 0.4) - np.searchsorted(ranked, logs - 0.4)
    far = np.abs(logs - np.median(logs)) > np.log(ODD)
    return np.asarray(far & (alike < max(3, len(sides) // 50)) & (len(sides) >= 4))
