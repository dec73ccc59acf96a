"""Between volumes in the world and boxes in the views."""

from collections.abc import Sequence

import numpy as np

from slidebox.boxes.aligned import centres, sizes
from slidebox.multiview.camera import Camera
from slidebox.support.arrays import Array, Boxes, Mask

RIM = np.linspace(0, 2 * np.pi, 24, endpoint=False)
BATCH = 20_000


def outlines(camera: Camera, boxes: Boxes) -> Boxes:
    """The box in the view around each volume, or NaN where it is not in front of the camera.

    A volume is the ellipsoid that fills its box: a sphere in a cube, and in an upright box a
    spindle from the feet to the head. The box's own corners would give too loose a window.
    """
    if len(boxes) > BATCH:
        return np.vstack([outlines(camera, part) for part in np.array_split(boxes, 2)])
    middles, radii = centres(boxes), sizes(boxes) / 2
    # Scaled to a unit sphere, the rays that graze it touch it on a circle.
    with np.errstate(all="ignore"):
        eye = (camera.centre - middles) / radii
        squared = (eye**2).sum(axis=1, keepdims=True)
        side = np.cross(eye, [1e-9, 0, 1])
        side /= np.linalg.norm(side, axis=1, keepdims=True)
        up = np.cross(eye, side) / np.sqrt(squared)
        circle = np.cos(RIM)[:, None, None] * side + np.sin(RIM)[:, None, None] * up
        rim = middles + radii * (eye / squared + np.sqrt(1 - 1 / squared) * circle)
    pixels = camera.project(rim)
    return np.hstack([pixels.min(axis=0), pixels.max(axis=0)])


def in_frame(camera: Camera, boxes: Boxes, share: float = 0.5) -> Mask:
    """Which outlines have at least this share inside the camera's frame."""
    return np.asarray(camera.share_in_frame(boxes) >= share)


def triangulate(cameras: Sequence[Camera], pixels: Array) -> tuple[Array, Array]:
    """The point nearest to the rays of (points, views, 2) pixels, and its distance to the worst.

    NaN marks a view without a pixel. Points with under two rays, or parallel ones, come out NaN.
    """
    origins = np.array([camera.centre for camera in cameras])
    rays = np.stack([camera.rays(pixels[:, v]) for v, camera in enumerate(cameras)], axis=1)
    across = np.nan_to_num(np.eye(3) - rays[..., :, None] * rays[..., None, :])
    normal, pull = across.sum(axis=1), np.einsum("pvij,vj->pi", across, origins)
    points = np.full((len(pixels), 3), np.nan)
    sound = np.linalg.det(normal) > 1e-8
    points[sound] = np.linalg.solve(normal[sound], pull[sound, :, None])[..., 0]
    misses = np.einsum("pvij,pvj->pvi", across, points[:, None] - origins)
    return points, np.linalg.norm(misses, axis=2).max(axis=1)


def facing(cameras: Sequence[Camera], boxes: Boxes, headings: Array) -> Array:
    """(boxes, cameras): the cosine between an object's heading and the way to a camera."""
    ways = np.array([camera.centre for camera in cameras]) - centres(boxes)[:, None]
    return np.asarray(np.cos(np.arctan2(ways[..., 1], ways[..., 0]) - headings[:, None]))
