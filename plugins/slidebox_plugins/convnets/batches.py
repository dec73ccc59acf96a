"""Training crops: patches, moved, turned and degraded anew each time, and their targets."""

import math
from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, Indices, kernel
from slidebox_plugins.convnets.contrast import normalised
from slidebox_plugins.convnets.degrading import degraded
from slidebox_plugins.convnets.patches import Patches
from slidebox_plugins.convnets.targets import targets_of
from slidebox_plugins.convnets.task import Task

JITTER = 0.08
"""The deviation of a stage's boxes, as a share of the object's size."""


class Batch(NamedTuple):
    """The network's input in fixed point, and for each window its label, shift and size."""

    images: Array
    targets: Floats


def batch(patches: Patches, chosen: Indices, occlusion: float, rng: np.random.Generator) -> Batch:
    task, settings = patches.task, patches.data.settings
    matrices, origins = _placements(patches, len(chosen), rng)
    crops = np.empty((len(chosen), patches.pixels.shape[1], *task.crop[::-1]), np.float32)
    _warp(patches.pixels, chosen, matrices, origins, crops)
    for index in np.flatnonzero(rng.random(len(crops)) < occlusion):
        _cover(crops[index], crops[rng.integers(len(crops))], task, rng)
    images = normalised(degraded(crops, settings.augment, rng), patches.colour)
    return Batch(images, targets_of(patches, chosen, matrices, origins))


def _placements(patches: Patches, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A crop's pixel at `p` from its middle is at `matrix @ p + origin` from its patch's middle."""
    task, settings = patches.task, patches.data.settings
    zooms = task.reach ** rng.random(count) * np.exp(rng.normal(0, 1.5 * JITTER, count))
    # Small turns are the likeliest, as in photos.
    angles = math.radians(settings.augment.rotation) * rng.triangular(-1, 0, 1, count)
    stretches = (1 + settings.augment.stretch) ** rng.uniform(-1, 1, count)
    stretches *= rng.choice((1, -1) if settings.mirror else (1,), count)
    cos, sin = np.cos(angles), np.sin(angles)
    matrices = np.array([[cos * stretches, -sin], [sin * stretches, cos]]).transpose(2, 0, 1)
    matrices = np.ascontiguousarray(matrices * (patches.zoom / zooms)[:, None, None])
    shifts = rng.normal(0, JITTER * math.sqrt(math.prod(task.window.object)), (count, 2))
    shifts += task.stride * rng.uniform(-1, 1, (count, 2))
    return matrices, (matrices @ shifts[..., None])[..., 0]


def _cover(crop: Floats, other: Floats, task: Task, rng: np.random.Generator) -> None:
    """From the left, the right or below, up to about the object's middle."""
    axis, sign = ((2, 1), (2, -1), (1, -1))[rng.integers(3)]
    clear = rng.uniform(0.05, 0.4) * task.window.object[2 - axis] * math.sqrt(task.reach)
    depth = max(round(crop.shape[axis] / 2 - clear), 0)
    covered, cover = (each.swapaxes(0, axis) for each in (crop, other))
    covered[::sign][:depth] = cover[::-sign][:depth]


@kernel
def _warp(patches: Array, chosen: Indices, matrices: Array, origins: Array, out: Floats) -> None:
    """Bilinear. Past a patch's edge, its last pixel is repeated."""
    (_, planes, rows, columns), (count, _, height, width) = patches.shape, out.shape
    corners, across, down = (
        np.empty(width, np.uint32),
        np.empty_like(out[0, 0, 0]),
        out[0, 0, 0] * 0,
    )
    right, below = np.uint32(1), np.uint32(columns)
    for index in range(count):
        (xx, xy), (yx, yy) = matrices[index, 0], matrices[index, 1]
        for row in range(height):
            v = row - (height - 1) / 2
            for column in range(width):
                u = column - (width - 1) / 2
                x = xx * u + xy * v + origins[index, 0] + (columns - 1) / 2
                y = yx * u + yy * v + origins[index, 1] + (rows - 1) / 2
                x, y = min(max(x, 0), columns - 1.001), min(max(y, 0), rows - 1.001)
                corners[column] = np.int32(y) * columns + np.int32(x)
                across[column], down[column] = x - np.int32(x), y - np.int32(y)
            for plane in range(planes):
                source, line = patches[chosen[index], plane].reshape(-1), out[index, plane, row]
                for column in range(width):
                    at, share = corners[column], across[column]
                    a, b = np.float32(source[at]), np.float32(source[at + right])
                    c, d = np.float32(source[at + below]), np.float32(source[at + below + right])
                    upper, lower = a + share * (b - a), c + share * (d - c)
                    line[column] = upper + down[column] * (lower - upper)
