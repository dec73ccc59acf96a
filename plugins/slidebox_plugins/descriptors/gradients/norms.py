"""Block normalisation, with OpenCV's small constants."""

from typing import Literal

import numpy as np

from slidebox import Floats, inner_kernel, kernel

type Norm = Literal["none", "l1", "l1-sqrt", "l2", "l2-hys"]

SOFTENING, SECOND_SOFTENING = 0.1, 1e-3
CHUNK = 256  # blocks at a time, so that each pass finds them in the cache


def normalise(blocks: Floats, norm: Norm, clip: float) -> None:
    """In place, along the first axis."""
    if norm != "none":
        values = blocks.reshape(len(blocks), -1)
        _normalise(values, norm.startswith("l2"), clip if norm == "l2-hys" else 0.0)
    if norm == "l1-sqrt":
        np.sqrt(blocks.clip(min=0), out=blocks)


def traced_normalised(blocks: Floats, norm: Norm, clip: float) -> Floats:
    """`normalise` in an ONNX graph, along the second axis."""

    def rescaled(values: Floats, softening: float) -> Floats:
        total = (values * values if "l2" in norm else values).sum(axis=1, keepdims=True)
        scaled: Floats = values / ((np.sqrt(total) if "l2" in norm else total) + softening)
        return scaled

    if norm != "none":
        blocks = rescaled(blocks, SOFTENING * blocks.shape[1])
    if norm == "l2-hys":
        return rescaled(np.minimum(blocks, clip), SECOND_SOFTENING)
    return np.sqrt(blocks.clip(min=0)) if norm == "l1-sqrt" else blocks


@inner_kernel
def _rescale(
    values: Floats, start: int, squared: bool, softening: float, clip: float, scales: Floats
) -> None:
    count, ceiling = min(CHUNK, values.shape[1] - start), np.float32(clip)
    for x in range(count):
        scales[x] = 0
    for plane in range(len(values)):
        chunk = values[plane, start:]
        for x in range(count):
            scales[x] += chunk[x] * chunk[x] if squared else chunk[x]
    for x in range(count):
        length = np.sqrt(scales[x]) if squared else scales[x]
        scales[x] = np.float32(1) / (length + np.float32(softening))
    for plane in range(len(values)):
        chunk = values[plane, start:]
        for x in range(count):
            chunk[x] = min(chunk[x] * scales[x], ceiling)


@kernel
def _normalise(values: Floats, squared: bool, clip: float) -> None:
    scales = np.empty(CHUNK, np.float32)
    for start in range(0, values.shape[1], CHUNK):
        _rescale(values, start, squared, SOFTENING * len(values), clip or np.inf, scales)
        if clip:
            _rescale(values, start, squared, SECOND_SOFTENING, np.inf, scales)
