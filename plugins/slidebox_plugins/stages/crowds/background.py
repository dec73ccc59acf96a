"""What fixed cameras show when the site is empty, and what differs from that."""

from collections.abc import Iterable, Sequence

import numpy as np

from slidebox import Array, Boxes, Floats, Picture, Planes, Sample, kernel
from slidebox.boxes import sizes
from slidebox.components import Mask
from slidebox.multiview import Camera, outlines
from slidebox_plugins.scanners.sliding_box import Instant

OBJECT_PIXELS, LONGEST_SIDE = 48, 480
"""A background is so coarse that an object's longer side has these pixels, or its own has those."""
SAME, DIFFERENT = 16, 56
"""Grey levels from the background: up to the first is noise, and from the second foreground."""
MARGIN = 0.15
"""Round an object's outline, as a share of it: limbs, and errors of the label."""


def empty_views(
    instants: Iterable[Instant], samples: Sequence[Sample], objects: Boxes
) -> tuple[Planes, ...]:
    """Each pixel's median over the frames in which no label covers it, or else over all.

    `objects` are all that are known, which tell how fine the backgrounds need to be.
    """
    frames, extents = [], list[tuple[int, int]]()
    for instant, sample in zip(instants, samples, strict=True):
        cameras = [instant.cameras[number - 1] for number in instant.numbers]
        extents = extents or [_size(camera, objects) for camera in cameras]
        views = zip(instant.pictures, cameras, extents, strict=True)
        frames.append([(_shrunk(p, size), _covered(c, sample.boxes, size)) for p, c, size in views])
    return tuple(
        _median(*map(np.array, zip(*view, strict=True))) for view in zip(*frames, strict=True)
    )


def _covered(camera: Camera, boxes: Boxes, size: tuple[int, int]) -> Mask:
    covered = np.zeros((3, *size[::-1]), np.bool_)
    shapes = outlines(camera, boxes) * np.tile(np.divide(size, camera.size or size), 2)
    shapes += np.tile(sizes(shapes), 2) * MARGIN * (-1, -1, 1, 1)
    for x1, y1, x2, y2 in np.nan_to_num(shapes).clip(0, 2 * size).round().astype(int):
        covered[:, y1:y2, x1:x2] = True
    return covered


def _median(frames: Array, covered: Mask) -> Planes:
    clear = np.where(covered & ~covered.all(axis=0), np.float32("nan"), frames)
    return np.asarray(np.nanmedian(clear, axis=0)).round().astype(np.uint8)


def foreground(picture: Picture, background: Planes) -> Floats:
    """From 0 to 1 for each pixel of the background. A change of exposure or tint is undone."""
    planes = _shrunk(picture, (background.shape[2], background.shape[1]))
    now, then = (
        each[:, 3::7, 3::7].reshape(3, -1) + np.float32(8) for each in (planes, background)
    )
    gains = np.median(then / now, axis=1) if now.size else np.ones(3)
    return _differences(planes, background, gains.astype(np.float32))


def _size(camera: Camera, objects: Boxes) -> tuple[int, int]:
    frame, sides = np.array(camera.size), sizes(outlines(camera, objects)).max(axis=1)
    typical = np.median(sides[np.isfinite(sides)]) if np.isfinite(sides).any() else np.inf
    zoom = min(1, OBJECT_PIXELS / typical, LONGEST_SIDE / frame.max())
    width, height = np.maximum(frame * zoom, 1).round().astype(int).tolist()
    return width, height


def _shrunk(picture: Picture, size: tuple[int, int]) -> Planes:
    """With three channels, whatever the picture has."""
    planes = picture.sample((0, 0), (picture.width / size[0], picture.height / size[1]), size)
    return planes[:3] if len(planes) >= 3 else planes[:1].repeat(3, axis=0)


@kernel
def _differences(planes: Planes, background: Planes, gains: Array) -> Floats:
    largest = np.zeros(planes[0].size, np.float32)
    for channel in range(3):
        now, then = planes[channel].reshape(-1), background[channel].reshape(-1)
        gain, offset = gains[channel], np.float32(8 * gains[channel] - 8)
        for i in range(len(largest)):
            largest[i] = max(
                largest[i], abs(np.float32(now[i]) * gain + offset - np.float32(then[i]))
            )
    for i in range(len(largest)):
        largest[i] = min(max((largest[i] - SAME) / (DIFFERENT - SAME), 0), 1)
    return largest.reshape(planes.shape[1:])
