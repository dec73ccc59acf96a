"""What each window of a training crop should answer."""

import math

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel
from slidebox_plugins.convnets.patches import DIFFICULT, OBJECT, REGION, Patches
from slidebox_plugins.convnets.task import SHIFT_UNIT

POSITIVE, NEGATIVE, NEAR, UNKNOWN = 1, 0, -1, -2
"""A window that is near an object learns its place, but no score."""


def targets_of(patches: Patches, chosen: Indices, matrices: Array, origins: Array) -> Floats:
    """For each crop, row and column: the label, the shift in x and y, and the size."""
    task, overlap = patches.task, patches.data.settings.negative_overlap
    out = np.zeros((len(chosen), task.cells, task.cells, 4), np.float32)
    rule = (*map(float, task.window.object), task.reach, task.match, overlap)
    labels = patches.boxes, patches.starts, patches.background
    _label_all(*labels, chosen, np.linalg.inv(matrices), origins, task.stride, rule, out)
    return out


@kernel
def _label_all(
    boxes: Array,
    starts: Indices,
    background: Array,
    chosen: Indices,
    inverses: Array,
    origins: Array,
    stride: int,
    rule: tuple[float, ...],
    out: Floats,
) -> None:
    for index, patch in enumerate(chosen):
        near = boxes[starts[patch] : starts[patch + 1]]
        _label(near, background[patch], inverses[index], origins[index], stride, rule, out[index])


@inner_kernel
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


@inner_kernel
def _shared(shift: float, stride: int, first: float, second: float) -> float:
    """The length that two intervals share, if half a stride of their shift is forgiven."""
    return max(min((first + second) / 2 - max(abs(shift) - stride / 2, 0), first, second), 0)
