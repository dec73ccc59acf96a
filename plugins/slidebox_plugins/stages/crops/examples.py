"""Boxes to learn from: on, near and away from the objects."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Sample, boxes_around, iou
from slidebox.boxes import centres, share_inside, sizes
from slidebox.components import Mask

NEAR = 0.25
"""The IoU from which a box is near enough to an object to be moved onto it."""
MOVE_UNITS = np.array([5, 5, 3, 3])
"""They make the usual move about 1."""
LARGEST_MOVE = 0.7
PLAIN, MIRRORED, TURNED = np.eye(2), np.diag([-1.0, 1]), np.array([[0.0, -1], [1, 0]])


def moves_to(boxes: Boxes, targets: Boxes) -> Array:
    """The shift in x and y as shares of the sides, and the logarithms of the sides' growth."""
    shift = (centres(targets) - centres(boxes)) / sizes(boxes)
    return np.asarray(np.hstack([shift, np.log(sizes(targets) / sizes(boxes))]) * MOVE_UNITS)


def moved(boxes: Boxes, moves: Array) -> Boxes:
    """The inverse of `moves_to`, for moves that are not wild."""
    shift, growth = np.hsplit(moves / MOVE_UNITS, 2)
    shift, growth = shift.clip(-LARGEST_MOVE, LARGEST_MOVE), growth.clip(-1, 1)
    return boxes_around(centres(boxes) + shift * sizes(boxes), sizes(boxes) * np.exp(growth))


def jittered(boxes: Boxes, spread: Array | float, rng: np.random.Generator) -> Boxes:
    """Moved, resized and reshaped, by about this share of their sides."""
    shift, growth = rng.normal(size=(2, len(boxes), 2)) * spread
    growth += rng.normal(size=(len(boxes), 1)) * spread * 0.8
    size = sizes(boxes)
    return boxes_around(centres(boxes) + 0.75 * shift * size, size * np.exp(growth))


def ramp(overlaps: Array, low: float, high: float) -> Array:
    """A soft label: 0 up to the IoU `low`, and 1 from `high`."""
    return ((overlaps - low) / (high - low)).clip(0, 1)


def are_known(boxes: Boxes, sample: Sample) -> Mask:
    """Whether the labels tell what is in each box."""
    overlaps = iou(boxes, sample.objects).max(axis=1, initial=0)
    regions = sample.ignore_regions
    ignored = ((share_inside(boxes, regions) > 0.6) | (iou(boxes, regions) > NEAR)).any(axis=1)
    return np.asarray((overlaps >= 0.5) | ~ignored & (sample.background | (overlaps >= NEAR)))


def copies_per_object(samples: Sequence[Sample], total: float) -> dict[str, float]:
    """By class. A rare class gets more copies of each, but not as many in all as a common one."""
    labels = np.concatenate([sample.object_labels for sample in samples])
    names, counts = np.unique(labels, return_counts=True)
    return dict(zip(names.tolist(), total / np.sqrt(counts).sum() / np.sqrt(counts), strict=True))


@frozen
class Views:
    """How each crop is turned and mirrored."""

    angles: Array
    symmetries: Array
    """(crops, 2, 2): mirrorings and quarter turns, which are applied after the angles."""

    @classmethod
    def alike(cls, symmetry: Array, count: int) -> Views:
        """One symmetry for all."""
        return cls(np.zeros(count), np.tile(symmetry, (count, 1, 1)))

    @classmethod
    def draw(
        cls, boxes: Boxes, rotation: float, mirror: bool, turns: bool, rng: np.random.Generator
    ) -> Views:
        """Random ones. Some crops are not turned, since those that are blur a little."""
        count, size = len(boxes), sizes(boxes)
        # Turning a long object moves its ends far, and out of its box.
        reach = np.radians(rotation) * np.minimum(1, 2 * size.min(axis=1) / size.max(axis=1))
        angles = reach * rng.uniform(-1, 1, count) * (rng.random(count) < 0.6)
        symmetries = _rotations(rng.integers(4 if turns else 1, size=count) * np.pi / 2).round()
        symmetries[:, 0] *= rng.choice([1, -1] if mirror else [1], (count, 1))
        return cls(angles, symmetries)

    def warps(self, boxes: Boxes) -> Array:
        """For `cut_warped`. The turn is the image's, not that of the stretched square."""
        size = sizes(boxes)
        turned = _rotations(self.angles) * size[:, None, :] / size[:, :, None]
        return np.asarray(turned @ self.symmetries)

    def sizes(self, boxes: Boxes) -> Array:
        """The width and height that each box seems to have."""
        return _times(sizes(boxes), np.abs(self.symmetries))

    def moves(self, boxes: Boxes, targets: Boxes) -> Array:
        """`moves_to`, as seen in the crops. A turned object is taken to be an ellipse."""
        turns = _rotations(self.angles)
        middles = centres(boxes) + _times(centres(targets) - centres(boxes), turns)
        seen = boxes_around(middles, np.sqrt(_times(sizes(targets) ** 2, turns**2)))
        shift, growth = np.hsplit(moves_to(boxes, seen), 2)
        return np.hstack([_times(shift, self.symmetries), _times(growth, np.abs(self.symmetries))])


def _rotations(angles: Array) -> Array:
    cosine, sine = np.cos(angles), np.sin(angles)
    return np.stack([cosine, -sine, sine, cosine], axis=1).reshape(-1, 2, 2)


def _times(vectors: Array, matrices: Array) -> Array:
    return np.asarray((vectors[:, None] @ matrices)[:, 0])
