"""What a multi-view detector searches: a frame from each camera of a rig."""

from typing import Any

import numpy as np
from attrs import field, frozen

from slidebox.images.decode import read_image
from slidebox.multiview.camera import Camera, Vector
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError


@frozen(cache_hash=True)
class Rig:
    """Cameras, and the space that they watch."""

    cameras: tuple[Camera, ...]
    region: tuple[Vector, Vector] | None = None
    """The low and the high corner of where objects may be, if it is known."""


@frozen(eq=False)
class Views:
    """One instant of multi-view data: the `image` of its `Sample`."""

    images: tuple[Any, ...] = field(repr=False)
    rig: Rig


def read_views(source: Any, rig: Rig | None = None) -> tuple[list[Array], tuple[Camera, ...]]:
    """The pixels of `Views`, or of a list of images from `rig`, and the cameras at their size."""
    if isinstance(source, Views):
        if rig and not _same_cameras(rig, source.rig):
            raise SlideboxError(
                f"These views are from other cameras than the model's {len(rig.cameras)}. "
                "Train on this rig, or lift a 2D model onto it."
            )
        source, rig = source.images, rig or source.rig
    if rig is None:
        raise SlideboxError("The scanner needs multi-view data, with cameras.")
    count = len(source) if isinstance(source, list | tuple) else 1
    if count != len(rig.cameras) or not isinstance(source, list | tuple):
        raise SlideboxError(
            f"The rig has {len(rig.cameras)} cameras and needs a list with an image from each, "
            f"in their order, but got {count}."
        )
    frames = []
    for number, image in enumerate(source, 1):
        if image is None:
            raise SlideboxError(f"View {number} is missing.")
        try:
            frames.append(read_image(image))
        except SlideboxError as error:
            raise SlideboxError(f"View {number}: {error}") from None
    pairs = zip(rig.cameras, frames, strict=True)
    return frames, tuple(camera.resized(frame.shape[1::-1]) for camera, frame in pairs)


def _same_cameras(first: Rig, second: Rig) -> bool:
    """By their poses, which no change of resolution touches."""
    if first.cameras == second.cameras:
        return True
    ours, theirs = (
        [[*np.ravel(camera.rotation), *camera.translation] for camera in rig.cameras]
        for rig in (first, second)
    )
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-4, atol=1e-4)
