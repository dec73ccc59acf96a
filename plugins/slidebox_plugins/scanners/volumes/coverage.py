"""Whether the cameras see the region, and the cause if they do not."""

from collections.abc import Sequence

import numpy as np

from slidebox import Boxes, SlideboxError
from slidebox.boxes import centres, sizes
from slidebox.components import Mask
from slidebox.multiview import Camera, in_frame, outlines, with_frame
from slidebox_plugins.scanners.volumes.site import Layout

LEAST_HEIGHT = 4
"""In pixels. A view sees nothing of a smaller outline."""
SAMPLED = 20_000
"""The most volumes that a check projects."""
LARGEST_OBJECT, LARGEST_REGION = 3, 30
"""In multiples of the rig's extent. Anything larger was measured in a smaller unit."""


def visible(camera: Camera, shapes: Boxes, share: float) -> Mask:
    """Which outlines are in the frame, and large enough to describe."""
    return in_frame(camera, shapes, share) & (sizes(shapes)[:, 1] >= LEAST_HEIGHT)


def check_units(layout: Layout) -> None:
    """Refuse lengths that dwarf the rig. Cameras do see such giants, on their horizon."""
    cameras = layout.rig.cameras
    places = np.array([camera.centre for camera in cameras])
    span, distances = np.linalg.norm(np.ptp(places, axis=0)), np.linalg.norm(places, axis=1)
    extent = max(span, distances.max())
    axes = np.array([camera.rotation[2] for camera in cameras])
    # Cameras that look the same way, as in a stereo pair, may watch a space far larger than the
    # rig. If the origin is between them too, nothing in the calibration gives that space's size.
    parallel = (axes @ axes.T).min() > np.cos(np.radians(20))
    if not extent or (parallel and distances.min() <= 0.51 * span):
        return
    for what, length, most in (
        ("object", max(layout.size), LARGEST_OBJECT),
        ("region", np.ptp(layout.region, axis=0).max(), LARGEST_REGION),
    ):
        if length > most * extent * (10 if parallel else 1):
            raise SlideboxError(
                f"The {what} is {length:g} across, but the cameras are all within {extent:.3g} of "
                "each other and of the origin. Give the region and the size in the "
                "calibration's units."
            )


def check_seen(boxes: Boxes, cameras: Sequence[Camera], share: float, min_views: int) -> None:
    """Refuse volumes of which none is seen by enough cameras, before there is any frame."""
    cameras = [with_frame(camera, generous=True) for camera in cameras]
    some = sampled(boxes)
    counts = np.sum([visible(c, outlines(c, some), share) for c in cameras], axis=0)
    if not np.any(counts >= min_views):
        raise unseen_error(boxes, cameras, share, min_views)


def unseen_error(
    boxes: Boxes, cameras: Sequence[Camera], share: float, min_views: int
) -> SlideboxError:
    """The error for volumes that too few cameras see."""
    some = sampled(boxes)
    views = [(camera, outlines(camera, some)) for camera in cameras]
    depths = [centres(some) @ camera.rotation[2] + camera.translation[2] for camera in cameras]
    low, high = (np.round(end(centres(boxes), axis=0), 3).tolist() for end in (np.min, np.max))
    who, cause = "No camera sees", "it is outside every frame"
    if not cameras:
        cause = "they are all masked"
    elif any(visible(camera, shapes, share).any() for camera, shapes in views):
        who, cause = f"No {min_views} cameras see a point of", "their views do not overlap there"
    elif any(in_frame(camera, shapes, share).any() for camera, shapes in views):
        cause = f"the object would be under {LEAST_HEIGHT} pixels high"
    elif np.max(depths) <= 0:
        cause = "it is behind them all"
    return SlideboxError(
        f"{who} the region from {low} to {high}: {cause}. Check the region and the size against "
        "the calibration's units and axes; `slidebox check` draws the region into each view."
    )


def sampled(boxes: Boxes, most: int = SAMPLED) -> Boxes:
    return boxes[np.random.default_rng(0).permutation(len(boxes))[:most]]
