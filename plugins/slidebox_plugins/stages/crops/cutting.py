"""Cutting boxes out as squares of one size and contrast."""

import numpy as np

from slidebox import Array, Boxes, Floats, Picture, kernel
from slidebox.boxes import centres, sizes
from slidebox.components import for_kernel
from slidebox.tracing import TracedPicture

BRIGHTNESS, CONTRAST = 120.0, 52.0
"""The mean and the standard deviation that crops are given: about those of a photograph."""
FLAT = 2.5
"""A crop with less contrast than this is mostly noise, and is not raised all the way."""


def cut(picture: Picture | TracedPicture, boxes: Boxes, side: int, context: float) -> Array:
    """(boxes, planes, side, side): each box, enlarged `context` times about its middle."""
    extents = sizes(boxes) * context
    return picture.samples(np.hstack([centres(boxes) - extents / 2, extents / side]), (side, side))


def cut_warped(picture: Picture, boxes: Boxes, side: int, context: float, warps: Array) -> Array:
    """The same through a 2x2 matrix for each, which maps (x, y) in the result to the plain crop."""
    wider = side + 2 * int(side * (np.abs(warps).sum(axis=2).max(initial=1) - 1) / 2)
    plain = cut(picture, boxes, wider, context * wider / side)
    crops = np.empty((*plain.shape[:2], side, side), np.uint8)
    _warp(plain, for_kernel(warps, np.float32), crops)
    return crops


@kernel
def _warp(plain: Array, warps: Floats, out: Array) -> None:
    f, (count, planes, side, _) = np.float32, out.shape
    middle, last = f(side - 1) / f(2), f(plain.shape[2] - 1)
    for crop in range(count):
        (xx, xy), (yx, yy) = warps[crop]
        for row in range(side):
            for column in range(side):
                across, down = f(column) - middle, f(row) - middle
                x = min(max(xx * across + xy * down + last / f(2), f(0)), last - f(0.001))
                y = min(max(yx * across + yy * down + last / f(2), f(0)), last - f(0.001))
                left, top, one = np.uint32(x), np.uint32(y), np.uint32(1)
                x, y = x - f(left), y - f(top)
                for plane in range(planes):
                    upper = f(plain[crop, plane, top, left]) * (f(1) - x)
                    upper += f(plain[crop, plane, top, left + one]) * x
                    lower = f(plain[crop, plane, top + one, left]) * (f(1) - x)
                    lower += f(plain[crop, plane, top + one, left + one]) * x
                    out[crop, plane, row, column] = np.uint8(upper + (lower - upper) * y + f(0.5))


def normalise(crops: Array) -> None:
    """Give each crop one mean and contrast, so that dim and hazy copies look alike."""
    _normalise(crops.reshape(len(crops), -1))


def traced_normalised(crops: Array) -> Array:
    """`normalise` in an ONNX graph."""
    centred = crops - crops.mean(axis=(1, 2, 3), keepdims=True)
    deviation = np.sqrt((centred * centred).mean(axis=(1, 2, 3), keepdims=True))
    levels: Array = np.floor(centred * (CONTRAST / (deviation + FLAT)) + (BRIGHTNESS + 0.5)).clip(
        0, 255
    )
    return levels


@kernel
def _normalise(crops: Array) -> None:
    f = np.float32
    for index in range(len(crops)):
        values, total, squares = crops[index], np.int64(0), np.int64(0)
        for i in range(len(values)):
            total += np.int32(values[i])
            squares += np.int32(values[i]) * np.int32(values[i])
        mean = total / len(values)
        gain = f(CONTRAST / (np.sqrt(max(squares / len(values) - mean * mean, 0)) + FLAT))
        offset = f(BRIGHTNESS + 0.5 - mean * gain)
        for i in range(len(values)):
            values[i] = np.uint8(min(max(f(values[i]) * gain + offset, f(0)), f(255)))
