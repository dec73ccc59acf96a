"""Matching detections to true objects."""

import numpy as np
from attrs import frozen

from slidebox.boxes.geometry import geometry_of
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Array, Boxes, Indices, Mask


@frozen(eq=False)
class Matches:
    """The fate of one image's detections."""

    truth: Indices
    """For each detection, the index of its object in `Sample.objects`, or -1."""
    ignored: Mask
    """Detections that count neither way."""

    @property
    def hits(self) -> Mask:
        """The detections that have an object."""
        return self.truth >= 0

    @property
    def false_alarms(self) -> Mask:
        """The detections that have no object and no excuse."""
        return (self.truth < 0) & ~self.ignored

    @classmethod
    def of(cls, truth: Indices, boxes: Boxes, ignore_regions: Boxes) -> Matches:
        """An ignore region absorbs the unmatched detections that are half inside it."""
        if not len(ignore_regions):
            return cls(truth, np.zeros(len(truth), np.bool_))
        inside = geometry_of(boxes).share_inside(boxes, ignore_regions)
        return cls(truth, (truth < 0) & (inside >= 0.5).any(axis=1))


def comparable(sample: Sample, found: Detections) -> tuple[Sample, Boxes]:
    """The sample and the detections' boxes in one geometry: turned only if both have angles."""
    if found.geometry.turns and (sample.turned is not None or sample.geometry.turns):
        return sample.in_geometry(found.geometry), found.outlines
    return sample, found.boxes


@kernel
def assign(overlaps: Array, minimum: float) -> Indices:
    """Each row in turn takes the free column that it overlaps most, or -1. Ties go to the last."""
    columns = np.full(overlaps.shape[0], -1, np.int64)
    taken = np.zeros(overlaps.shape[1], np.bool_)
    for row in range(overlaps.shape[0]):
        best = minimum
        for column in range(overlaps.shape[1]):
            if not taken[column] and overlaps[row, column] >= best:
                best, columns[row] = overlaps[row, column], column
        if columns[row] >= 0:
            taken[columns[row]] = True
    return columns
