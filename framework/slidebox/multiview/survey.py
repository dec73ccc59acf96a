"""What a calibration alone says of a site: its unit of length, and the space that is watched."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.multiview.camera import Camera, Vector
from slidebox.multiview.projection import outlines
from slidebox.multiview.views import Rig
from slidebox.support.arrays import Array, Mask
from slidebox.support.errors import SlideboxError

PERSON = 0.5, 0.5, 1.8
"""In metres."""
UNITS = {1: "metres", 100: "centimetres", 1000: "millimetres"}
"""By the length of a metre."""
MOUNTED = 0.5, 40
"""How high cameras stand, in metres."""
FRAMED = 1 / 40, 2
"""A person's height, in heights of the frame."""
SAMPLED = 60_000


def with_frame(camera: Camera, generous: bool = False) -> Camera:
    """A frame of unknown size has the principal point in its middle, or is half as large again."""
    width, height = (round((3 if generous else 2) * row[2]) for row in camera.matrix[:2])
    return camera if camera.size or min(width, height) < 1 else evolve(camera, size=(width, height))


def metre_of(cameras: Sequence[Camera]) -> int | None:
    """A metre in the calibration's units, if cameras that watch people on Z = 0 settle it."""
    height = float(np.median([camera.centre[2] for camera in cameras]))
    floor = _watched(cameras, 0.0) if height > 0 else np.empty((0, 3))
    if not len(floor):
        return None
    fitting = [
        metre
        for metre in UNITS
        if MOUNTED[0] <= height / metre <= MOUNTED[1]
        and FRAMED[0] <= _framed(cameras, floor, np.multiply(PERSON, metre)) <= FRAMED[1]
    ]
    # Of 2 m and 20 m, the first is far the likelier. Of 0.7 m and 7 m, neither is.
    if len(fitting) == 2 and height >= fitting[1]:
        return fitting[1]
    return fitting[0] if len(fitting) == 1 else None


def watched_region(
    cameras: Sequence[Camera], size: Sequence[float], on_ground: bool = True
) -> tuple[Vector, Vector]:
    """The corners of where two cameras see an object. One on the ground stands on Z = 0."""
    if on_ground and min(camera.centre[2] for camera in cameras) <= 0:
        raise SlideboxError(
            "The cameras are not all above Z = 0, so that is not the floor. Z must point up; "
            "give the region, whose low corner is on the floor."
        )
    points = _watched(cameras, size[2] / 2 if on_ground else None)
    if not len(points):
        raise SlideboxError(
            "No two cameras see the object at one place. Check its size against the "
            "calibration's units, or give the region."
        )
    unit = round_length(float(np.ptp(points, axis=0).max() or 1) / 30)
    low, high = np.floor(points.min(axis=0) / unit), np.ceil(points.max(axis=0) / unit)
    (x1, y1, z1), (x2, y2, z2) = (np.array([low, high]) * unit).round(9).tolist()
    return ((x1, y1, 0.0), (x2, y2, float(size[2]))) if on_ground else ((x1, y1, z1), (x2, y2, z2))


def surveyed(
    cameras: tuple[Camera, ...], region: tuple[Vector, Vector] | None
) -> tuple[Rig, list[str]]:
    """The rig with this region, or else with that of people on its floor, and what is wrong."""
    try:
        person = np.multiply(PERSON, metre_of(cameras) or 0).tolist()
        low, high = region or watched_region(cameras, person)
    except SlideboxError as error:
        return Rig(cameras), [str(error)]
    points = np.random.default_rng(0).uniform(low, high, (SAMPLED, 3))
    seen = np.array([_sees(camera, points, np.inf) for camera in cameras])
    blind = np.flatnonzero(~seen.any(axis=1)) + 1
    problems = [f"Camera {number} sees nothing of the region." for number in blind]
    if len(cameras) > 1 and seen.sum(axis=0).max() == 1:
        problems.append("No two cameras see the same part of the region.")
    return Rig(cameras, (low, high)), problems


def round_length(length: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no longer."""
    power = 10.0 ** np.floor(np.log10(length) + 1e-9)
    return float(max(step * power for step in (1, 2, 5) if step * power <= length * (1 + 1e-8)))


def _watched(cameras: Sequence[Camera], height: float | None) -> Array:
    """Points that two cameras see within their reach, at this height or at any."""
    eyes, reach = np.array([camera.centre for camera in cameras]), _reach(cameras)
    low, high = eyes.min(axis=0) - reach, eyes.max(axis=0) + reach
    if height is not None:
        low[2] = high[2] = height
    elif (eyes[:, 2] > 0).all():
        low[2] = 0
    points = np.random.default_rng(0).uniform(low, high, (SAMPLED, 3))
    counts = np.sum([_sees(camera, points, reach) for camera in cameras], axis=0)
    return np.asarray(points[counts >= min(2, len(cameras))])


def _sees(camera: Camera, points: Array, reach: float) -> Mask:
    pixels = camera.project(points)
    inside = ((pixels >= 0) & (pixels <= np.array(with_frame(camera).size or np.inf))).all(axis=1)
    return np.asarray(inside & (np.linalg.norm(points - camera.centre, axis=1) <= reach))


def _reach(cameras: Sequence[Camera]) -> float:
    """Views run on to the horizon. A rig is for what lies between its cameras, or where they aim.

    The farthest camera is one limit. The other is twice as far as the axes meet the floor.
    """
    eyes = np.array([camera.centre for camera in cameras])
    dips = np.array([-camera.rotation[2][2] for camera in cameras])
    aimed = np.median(np.abs(eyes[:, 2]) / dips.clip(min=0.2))
    return float(max(np.linalg.norm(eyes[:, None] - eyes, axis=2).max(), 2 * aimed))


def _framed(cameras: Sequence[Camera], floor: Array, size: Array) -> float:
    """How much of a frame's height an object in the middle of the floor typically takes."""
    box = boxes_around(np.median(floor, axis=0)[None] + (0, 0, size[2] / 2), size)
    shares = [
        np.nan_to_num(sizes(outlines(camera, box)).max(), nan=np.inf)
        / min(with_frame(camera).size or [np.inf])
        for camera in cameras
        if (centres(box)[0] - camera.centre) @ camera.rotation[2] > 0
    ]
    return float(np.median(shares)) if shares else np.inf
