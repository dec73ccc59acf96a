"""Where each place of a region appears in each view, and what a 2D model must search there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Floats
from slidebox.boxes import centres, sizes
from slidebox.multiview import Camera, outlines, rolls_of, upright_camera

SEEN, GLIMPSED = 0.5, 0.15
"""The shares of an outline in the frame from which a view sees it, and may still detect it."""
UNDERSIZED = 1.15
SLACK = 1.25
"""Objects and their detections may be so much larger than their volumes."""


class Lookout(NamedTuple):
    """What to search in one upright view."""

    min_size: float
    max_size: float
    region: list[float]
    outlines: Floats
    """Of the places that it may detect, from the region's corner."""


@frozen(eq=False)
class Sightlines:
    """The places that two views see. Arrays are (places, views, ...), for upright views."""

    boxes: Boxes
    rolls: tuple[float, ...]
    outlines: Floats
    """NaN where a view cannot detect the object."""
    distances: Floats
    exposure: Floats
    """From 0 to 1: how surely a view would detect an object that nothing hides."""
    lookouts: list[Lookout | None]

    @classmethod
    def of(cls, boxes: Boxes, cameras: Sequence[Camera], least: float) -> Sightlines:
        """`least` is the height in pixels of the smallest object that can be searched for."""
        rolls = rolls_of(cameras, boxes)
        cameras = list(map(upright_camera, cameras, rolls, strict=True))
        shapes: Array = np.stack([outlines(c, boxes).astype(np.float32) for c in cameras], axis=1)
        shares = np.column_stack([c.share_in_frame(shapes[:, v]) for v, c in enumerate(cameras)])
        heights = np.nan_to_num(shapes[..., 3] - shapes[..., 1])
        shares[heights < least] = 0
        kept = (shares >= SEEN).sum(axis=1) >= min(2, len(cameras))
        boxes, shapes, shares, heights = boxes[kept], shapes[kept], shares[kept], heights[kept]

        shapes[shares < GLIMPSED] = np.nan
        exposure = np.interp(shares, [0.4, 0.9], [0, 1]) * np.interp(
            heights / least, [1, 2], [0, 1]
        )
        eyes = np.array([camera.centre for camera in cameras])
        distances = np.linalg.norm(centres(boxes)[:, None] - eyes, axis=2)
        lookouts = [_lookout(shapes[:, v], shares[:, v]) for v in range(len(cameras))]
        return cls(
            boxes,
            rolls,
            shapes,
            distances.astype(np.float32),
            exposure.astype(np.float32),
            lookouts,
        )


def _lookout(shapes: Array, shares: Array) -> Lookout | None:
    if not len(seen := shapes[shares >= SEEN]):
        return None
    heights = sizes(seen)[:, 1]
    context = (SLACK - 1) * 2 * sizes(seen).max(axis=1, keepdims=True)
    low = np.floor((seen[:, :2] - context).min(axis=0).clip(min=0))
    region = [*low.tolist(), *(seen[:, 2:] + context).max(axis=0).tolist()]
    # Shuffled, so that a box soon meets one that it fits.
    own = np.random.default_rng(0).permutation(shapes[shares >= GLIMPSED]) - np.tile(low, 2)
    # The smallest size sets the cost, and a scan still finds what is a little under it.
    least = min(np.quantile(heights, 0.1), UNDERSIZED * heights.min())
    return Lookout(float(least), SLACK * float(heights.max()), region, own)
