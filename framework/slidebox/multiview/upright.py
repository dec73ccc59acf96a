"""Cameras that are mounted on their side or at a slant, and their frames set upright."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import asdict, frozen

from slidebox.boxes.aligned import centres
from slidebox.images.picture import Picture, TurnedImage
from slidebox.multiview.camera import Camera
from slidebox.multiview.projection import in_frame, outlines
from slidebox.multiview.survey import with_frame
from slidebox.support.arrays import Array, Boxes

SAMPLED = 1000
SLIGHT = 8
"""Degrees of lean that detectors bear, and that are not worth resampling a frame for."""
AGREEMENT = 0.8
"""The mean length of the ways up in a view. It is near 0 from overhead, where they fan out."""


def rolls_of(cameras: Sequence[Camera], boxes: Boxes) -> tuple[float, ...]:
    """How far these volumes lean in each view, in degrees anticlockwise, or 0 if hardly."""
    some = boxes[np.random.default_rng(0).permutation(len(boxes))[:SAMPLED]]
    return tuple(_roll(with_frame(camera), some) for camera in cameras)


def _roll(camera: Camera, boxes: Boxes) -> float:
    boxes = boxes[in_frame(camera, outlines(camera, boxes))]
    middles = centres(boxes)
    higher = middles + (0, 0, 0.1) * (boxes[:, 3:] - middles)
    ups = (camera.project(higher) - camera.project(middles)) @ (1, 1j)
    ups = ups[np.abs(ups) > 0]
    if not len(ups) or abs(up := (ups / np.abs(ups)).mean()) < AGREEMENT:
        return 0.0
    roll = -float(np.angle(1j * up, deg=True))
    square = 90 * round(roll / 90)
    return float(square if abs(roll - square) < SLIGHT else round(roll))


def set_upright(
    frames: Sequence[Array], cameras: Sequence[Camera], rolls: Sequence[float]
) -> tuple[list[Array], tuple[Camera, ...]]:
    """The frames and their cameras, turned back by their rolls. Without rolls, as they are."""
    upright_frames, upright_cameras = list(frames), list(cameras)
    for view, roll in enumerate(rolls):
        if roll:
            frame = frames[view]
            turned = TurnedImage(frame, partial(Picture, frame), frame.shape[1::-1], roll)
            upright_frames[view] = turned.pixels()
            upright_cameras[view] = upright_camera(cameras[view], roll)
    return upright_frames, tuple(upright_cameras)


def upright_camera(camera: Camera, roll: float) -> Camera:
    """The camera whose frames are this one's, turned back by `roll`."""
    if not (roll and camera.size):
        return camera
    values: dict[str, Any] = asdict(camera, recurse=False) | {"size": _turn(camera.size, roll).size}
    return _TurnedCamera(**values, source_size=camera.size, roll=roll)


def _turn(size: tuple[int, int], roll: float) -> TurnedImage:
    """For its geometry alone."""
    return TurnedImage("", partial(Picture, ""), size, roll)


@frozen(kw_only=True, cache_hash=True)
class _TurnedCamera(Camera):
    source_size: tuple[int, int]
    roll: float

    def project(self, points: Array) -> Array:
        return _turn(self.source_size, self.roll).from_source(super().project(points))

    def rays(self, pixels: Array) -> Array:
        return super().rays(_turn(self.source_size, self.roll).to_source(pixels))

    def share_in_frame(self, boxes: Boxes) -> Array:
        """A slanted frame leaves the corners of the upright one empty."""
        middles = _turn(self.source_size, self.roll).to_source(centres(boxes))
        inside = ((middles >= 0) & (middles <= self.source_size)).all(axis=1)
        return np.asarray(super().share_in_frame(boxes) * (inside | (self.roll % 90 == 0)))
