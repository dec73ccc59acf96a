"""What a multi-view detector searches: a frame from each camera of a rig."""

from collections.abc import Callable, Sequence
from functools import lru_cache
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


def as_region(numbers: Sequence[float]) -> tuple[Vector, Vector]:
    """The corners of a region that a user gave as six numbers."""
    values = np.array([float(number) for number in numbers])
    if len(values) != 6 or not np.isfinite(values).all() or (values[:3] > values[3:]).any():
        raise SlideboxError(
            "A region is X, Y and Z of the low corner, and then of the high corner, "
            f"not {values.tolist()}."
        )
    x1, y1, z1, x2, y2, z2 = values.tolist()
    return (x1, y1, z1), (x2, y2, z2)


def each_frame(source: Any, change: Callable[[Any], Any]) -> Any:
    """`Views`, or a list of images, with `change` made to each image."""
    if isinstance(source, Views):
        return Views(each_frame(source.images, change), source.rig)
    if isinstance(source, list | tuple):
        return tuple(None if frame is None else change(frame) for frame in source)
    return source  # which `read_views` refuses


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
    return frames, tuple(_resized(camera, frame.shape[1::-1]) for camera, frame in pairs)


_resized = lru_cache(maxsize=256)(Camera.resized)
"""Checking a new camera takes too long to do for every instant."""


def _same_cameras(first: Rig, second: Rig) -> bool:
    """By their poses, which no change of resolution touches."""
    if first.cameras == second.cameras:
        return True
    ours, theirs = (
        [[*np.ravel(camera.rotation), *camera.translation] for camera in rig.cameras]
        for rig in (first, second)
    )
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-4, atol=1e-4)
