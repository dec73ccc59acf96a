"""Training crops: patches, moved, turned and degraded anew each time, and their targets."""

import math
from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, Indices, kernel
from slidebox.components import Augmentation
from slidebox_plugins.convnets.contrast import normalised
from slidebox_plugins.convnets.fixed_point import UNIT
from slidebox_plugins.convnets.patches import DIFFICULT, OBJECT, REGION, Patches
from slidebox_plugins.convnets.task import SHIFT_UNIT, Task

POSITIVE, NEGATIVE, NEAR, UNKNOWN = 1, 0, -1, -2
"""A window that is near an object learns its place, but no score."""
JITTER = 0.08
"""The deviation of a stage's boxes, as a share of the object's size."""


class Batch(NamedTuple):
    """The network's input, and for each window its label, shift and size."""

    images: Floats
    targets: Floats


def batch(patches: Patches, chosen: Indices, occlusion: float, rng: np.random.Generator) -> Batch:
    task, settings = patches.task, patches.data.settings
    matrices, origins = _placements(patches, len(chosen), rng)
    crops = np.empty((len(chosen), patches.pixels.shape[1], *task.crop[::-1]), np.float32)
    _warp(patches.pixels, chosen, matrices, origins, crops)
    for index in np.flatnonzero(rng.random(len(crops)) < occlusion):
        _cover(crops[index], crops[rng.integers(len(crops))], task, rng)

    targets = np.zeros((len(chosen), task.cells, task.cells, 4), np.float32)
    rule = (*map(float, task.window.object), task.reach, task.match, settings.negative_overlap)
    places = zip(chosen, np.linalg.inv(matrices), origins, targets, strict=True)
    for index, inverse, origin, own in places:
        known = patches.background[index]
        _label(patches.boxes[index], known, inverse, origin, task.stride, rule, own)
    images = normalised(_degraded(crops, settings.augment, rng), patches.colour)
    return Batch(images * np.float32(1 / UNIT), targets)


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


def _degraded(crops: Floats, settings: Augmentation, rng: np.random.Generator) -> Array:
    """As bytes again, since dim light loses most by rounding."""
    count = len(crops)

    def some(share: float, low: float, high: float) -> Array:
        return rng.uniform(low, high, count) * (rng.random(count) < share)

    light = min(settings.lighting, 1)
    # Saturation, blur, tone curve, haze, shadow, gain, noise, two tints, and the shadow's edge.
    changes = np.array(
        [
            np.where(rng.random(count) < settings.grey, 0, 1 + light * some(1, -0.5, 0.4)),
            some(0.3, 0, min(settings.blur, 1) / 3),
            light * some(1, -0.8, 0.8),
            light * some(0.15, 0, 0.7),
            light * some(0.2, 0.3, 0.8),
            (1 + settings.lighting) ** some(0.25, -3, 0.5),
            40 * some(0.4, 0, settings.noise),
            *light * rng.normal(0, 0.06, (2, count)),
            *rng.normal(0, 0.4, (3, count)),
        ]
    )
    out = np.empty(crops.shape, np.uint8)
    noise = rng.standard_normal(crops[0].size + count, np.float32)  # each crop starts one further
    _degrade(crops, np.ascontiguousarray(changes.T, np.float32), noise, out)
    return out


@kernel
def _degrade(crops: Floats, changes: Floats, noise: Floats, out: Array) -> None:
    count, planes, height, width = crops.shape
    size, one = height * width, np.float32(1)
    across = (np.arange(size) % width - width / 2).astype(np.float32)
    down = (np.arange(size) // width - height / 2).astype(np.float32)
    for index in range(count):
        saturation, blur, curve, haze, shadow, gain, grain, warm, cool, nx, ny, edge = changes[
            index
        ]
        crop = crops[index].reshape(planes, size)
        grey = (crop[0] + crop[planes // 2] * np.float32(2) + crop[-1]) / np.float32(4)
        for plane in range(planes):
            tint = one + saturation * (
                warm if plane == 0 else cool if plane == 2 else np.float32(0)
            )
            values = (grey + saturation * (crop[plane] - grey)) * (tint / np.float32(255))
            for gap in (1, width) if blur else (size, size):
                middle = values[gap:-gap]
                middle += blur * (values[: -2 * gap] + values[2 * gap :] - middle - middle)
            own, target = (
                noise[index + plane * size * (saturation > 0) :],
                out[index, plane].ravel(),
            )
            for at in range(size):
                value = values[at] + curve * values[at] * (one - values[at])
                value += haze * (np.float32(0.85) - value)
                side = nx * across[at] + ny * down[at] + np.float32(4) * edge
                value *= one - shadow * min(max(side, np.float32(0)), one)
                value = gain * (np.float32(255) * value + grain * own[at]) + np.float32(0.5)
                target[at] = np.int32(min(max(value, np.float32(0)), np.float32(255)))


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


@kernel
def _label(
    boxes: Array,
    background: bool,
    inverse: Array,
    origin: Array,
    stride: int,
    rule: tuple[float, ...],
    targets: Floats,
) -> None:
    """Each window goes by the object that it overlaps most, taken in the window's own shape."""
    width, height, reach, match, negative_overlap = rule
    scale, cells = math.hypot(inverse[1, 0], inverse[1, 1]), len(targets)
    for row in range(cells):
        for column in range(cells):
            best, known, excused, target = 0.0, background, False, targets[row, column]
            for x, y, zoom, box_width, box_height, kind in boxes:
                x, y, zoom = x - origin[0], y - origin[1], zoom * scale
                dx = inverse[0, 0] * x + inverse[0, 1] * y - (column - (cells - 1) / 2) * stride
                dy = inverse[1, 0] * x + inverse[1, 1] * y - (row - (cells - 1) / 2) * stride
                inside = 2 * abs(dx) < box_width * scale and 2 * abs(dy) < box_height * scale
                size = min(max(zoom, 1), reach)
                shared = _shared(dx, stride, width * size, width * zoom)
                shared *= _shared(dy, stride, height * size, height * zoom)
                overlap = shared / (width * height * (size**2 + zoom**2) - shared)
                if kind == OBJECT:
                    known |= inside and zoom > reach
                    if overlap > best:
                        best, unit = overlap, SHIFT_UNIT * math.sqrt(width * height)
                        target[1], target[2] = dx / unit, dy / unit
                        target[3] = math.log(zoom / math.sqrt(reach)) / SHIFT_UNIT
                elif kind == DIFFICULT:
                    excused |= overlap > 0.2 or (inside and 0.5 < zoom < 2 * reach)
                elif kind == REGION:
                    excused |= inside
            if best >= match:
                target[0] = POSITIVE
            elif best >= negative_overlap:
                target[0] = NEAR
            else:
                target[0] = NEGATIVE if known and not excused else UNKNOWN


@kernel
def _shared(shift: float, stride: int, first: float, second: float) -> float:
    """The length that two intervals share, if half a stride of their shift is forgiven."""
    return max(min((first + second) / 2 - max(abs(shift) - stride / 2, 0), first, second), 0)
