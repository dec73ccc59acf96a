"""What a network is asked: which windows hold an object, and where exactly it is."""

import math
from typing import Any

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Floats, Window, inner_kernel, kernel
from slidebox.components import for_kernel
from slidebox_plugins.convnets.contrast import RADIUS

SHIFT_UNIT = 0.25
"""Shifts are in this share of the root of the object's area, and sizes in this logarithm."""


@frozen(kw_only=True)
class Task:
    """The geometry of a dense scan, or with the defaults, of a stage."""

    window: Window
    field: tuple[int, int]
    """The width and height that the network sees."""
    stride: int = 0
    """Between windows. An object may be half of this from the middle at no cost."""
    reach: float = 1.0
    """Objects up to so many times as large as the window's count alike."""
    match: float = 0.5
    """The IoU that makes a window a positive, after those two allowances."""

    @property
    def cells(self) -> int:
        """A training crop holds so many windows across and down, which share most of the work."""
        return 1 + math.ceil(16 / self.stride) if self.stride else 1

    @property
    def crop(self) -> tuple[int, int]:
        """The width and height of a training crop."""
        extra = (self.cells - 1) * self.stride + 2 * RADIUS
        return self.field[0] + extra, self.field[1] + extra


def regressed(boxes: Boxes, outputs: Array, reach: float = 1.0) -> Boxes:
    """Boxes of the window's object, after the shifts and sizes that the network gave."""
    if not isinstance(boxes, np.ndarray):  # in an ONNX graph, a column at a time
        return np.column_stack(_moved(boxes.T, outputs.T, math.sqrt(reach)))
    if boxes.shape != outputs.shape:  # the kernel checks no bounds
        raise ValueError("Each box needs a row of outputs.")
    return _all_moved(for_kernel(boxes, np.float64), for_kernel(outputs, np.float32), reach**0.5)


@kernel
def _all_moved(boxes: Boxes, outputs: Floats, zoom: float) -> Boxes:
    out = np.empty((len(boxes), 4))
    for i in range(len(boxes)):
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = _moved(boxes[i], outputs[i], zoom)
    return out


@inner_kernel
def _moved(box: Array, outputs: Array, zoom: float) -> tuple[Any, Any, Any, Any]:
    width, height = box[2] - box[0], box[3] - box[1]
    side, half = np.sqrt(width * height), np.exp(_change(outputs[3])) * (zoom / 2)
    x = (box[0] + box[2]) / 2 + _change(outputs[1]) * side
    y = (box[1] + box[3]) / 2 + _change(outputs[2]) * side
    return x - half * width, y - half * height, x + half * width, y + half * height


@inner_kernel
def _change(output: Any) -> Any:
    return SHIFT_UNIT * np.minimum(np.maximum(output, -8.0), 8.0)
