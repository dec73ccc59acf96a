"""The angles of training objects, where their labels do not say which way is up."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox import Array, Boxes, Picture, Sample
from slidebox.boxes import centres, sizes, split_turned, turned_boxes, wrap_angles

SIDE = 48
"""A box is looked at with about so many pixels along its longer side."""
NEAR_AXIS = 20
"""Within so many degrees of an axis, an upright box tells the sides of its object well."""
PRIOR = 0.15
"""The weight of a class's usual shape, against the fit to an object's own box."""


def long_side_up(sample: Sample) -> Sample:
    """The turned sample, with no box wider than it is high."""
    middles, sides, angles = split_turned(sample.boxes)
    angles = wrap_angles(angles + 90 * (sides[:, 0] > sides[:, 1]))
    return evolve(sample, boxes=turned_boxes(middles, np.sort(sides), angles))


def along_edges(samples: Sequence[Sample]) -> list[Sample]:
    """The samples with turned boxes that follow each object's edges and fill its upright box."""
    if not any(len(sample.boxes) for sample in samples):
        return list(samples)
    boxes = np.vstack([sample.boxes for sample in samples])
    labels = np.concatenate([sample.labels for sample in samples])
    angles = np.concatenate([_edge_angles(sample) for sample in samples])
    aspects = np.ones(len(boxes))
    first = np.sort(_sides(boxes, angles, aspects, 0.01))
    for label in np.unique(labels):
        clear = (labels == label) & (abs(wrap_angles(angles, 90)) < NEAR_AXIS)
        if clear.any():
            aspects[labels == label] = np.median(first[clear, 0] / first[clear, 1])
    turned = turned_boxes(centres(boxes), _sides(boxes, angles, aspects, PRIOR), angles)
    ends = np.cumsum([len(sample.boxes) for sample in samples])[:-1]
    return [evolve(s, turned=own) for s, own in zip(samples, np.split(turned, ends), strict=True)]


def _edge_angles(sample: Sample) -> Array:
    """For each box, the turn from upright of the direction in which most of its edges run."""
    from scipy.ndimage import gaussian_filter, gaussian_filter1d  # detection does without

    angles, picture = np.zeros(len(sample.boxes)), None
    for index in np.flatnonzero(~sample.ignored):
        picture, box = picture or Picture(sample.image, False), sample.boxes[index]
        step = (box[2:] - box[:2]).max() / SIDE
        width, height = np.ceil((box[2:] - box[:2]) / step).astype(int) + 4
        crop = picture.sample(tuple(box[:2] - 2 * step), (step, step), (width, height))[0]
        across, down = (gaussian_filter(crop.astype(float), 1.2, o) for o in ((0, 1), (1, 0)))
        degrees = np.degrees(np.arctan2(-down, across)).round().astype(int) % 180
        votes = np.bincount(degrees.ravel(), (across**2 + down**2).ravel(), 180)
        angles[index] = gaussian_filter1d(votes, 5, mode="wrap").argmax()
    return wrap_angles(angles, 180)


def _sides(boxes: Boxes, angles: Array, aspects: Array, prior: float) -> Array:
    """Of the turned boxes that have these around them. At 45 degrees only `aspects` can tell."""
    cosine, sine = abs(np.cos(np.radians(angles))), abs(np.sin(np.radians(angles)))
    equations = np.array([[cosine, sine], [sine, cosine], [prior + 0 * sine, -prior * aspects]])
    wanted = np.pad(sizes(boxes), [(0, 0), (0, 1)])[..., None]
    sides = (np.linalg.pinv(equations.transpose(2, 0, 1)) @ wanted)[..., 0]
    return np.asarray(np.maximum(sides, 0.1 * sides.max(axis=1, keepdims=True)))
