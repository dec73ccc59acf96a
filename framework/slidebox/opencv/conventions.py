"""OpenCV's images, rectangles and grouping, in our terms."""

from typing import Any

import numpy as np
from attrs import evolve

from slidebox.core.scanner import Scanner
from slidebox.core.suppressor import Suppressor
from slidebox.detectors.staged import StagedDetector
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure

type Found = Array | tuple[()]
"""OpenCV gives an empty tuple in place of an empty array."""


def as_rgb(image: Any) -> Array:
    """Of 8-bit grey, BGR or BGRA."""
    if not isinstance(image, np.ndarray):
        raise SlideboxError(f"The image must be an array, not {type(image).__name__}.")
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise SlideboxError(
            f"The image must be 8-bit grey or BGR, not {image.dtype} {image.shape}."
        )
    return image if image.ndim == 2 else image[..., 2::-1]


def scanning(detector: StagedDetector, **settings: Any) -> StagedDetector:
    """The detector with OpenCV's pyramid, and boxes that are whole windows."""
    scanner = structure({"name": "opencv-pyramid", **settings}, Scanner)
    window = evolve(detector.pipeline.window, object=detector.pipeline.window.size)
    return evolve(detector, pipeline=evolve(detector.pipeline, scanner=scanner, window=window))


def grouped(boxes: Boxes, scores: Array, neighbours: float, score: str) -> tuple[Boxes, Array]:
    """As by `groupRectangles`, which leaves all as they are unless neighbours are asked for."""
    if neighbours < 1:
        return boxes, np.ones(len(boxes)) if score == "count" else scores
    table = {"name": "neighbours", "least": int(neighbours) + 1, "score": score}
    return structure(table | {"whole_pixels": True}, Suppressor).suppress(boxes, scores)


def rectangles(boxes: Boxes, image: Array) -> Found:
    """x, y, width and height in whole pixels, within the image."""
    # In single precision, halves round as they do in OpenCV.
    low, size = np.rint(np.array([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]], np.float32))
    low, high = np.clip([low, low + size], 0, image.shape[1::-1])
    return found(np.hstack([low, high - low]), np.int32)


def found(values: Array, kind: type) -> Found:
    """An array as OpenCV returns it."""
    return values.astype(kind) if len(values) else ()
