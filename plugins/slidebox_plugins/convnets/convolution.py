"""The kernel that runs a network, and the layout of weights that it reads.

Filters lie across the lanes, and `PIXELS` pixels at a time share each load of weights. Values are
taken in pairs: neighbouring pixels in the first layer, whose input is planes, and neighbouring
channels in the others.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from slidebox import Array, Floats, inner_kernel, kernel
from slidebox_plugins.convnets.fixed_point import (
    BLOCK,
    LIMIT,
    UNIT,
    add_pair,
    no_sums,
    quantised,
    store_sums,
)

PIXELS = 6
"""Their sums take 12 of AVX2's 16 registers."""


class Packed(NamedTuple):
    """All the layers, for `convolve`."""

    layers: Array
    """The blocks, height, width, channels and stride of each."""
    weights: Array
    """Flat. For each block of each layer: (pair of taps, filter, 2)."""
    scalings: Floats
    """For each block, what `store_sums` takes."""

    @classmethod
    def of(cls, weights: Sequence[Array], biases: Sequence[Array], strides: Sequence[int]) -> Self:
        """Filters of zeros fill each layer's last block."""
        layers, blocks, scalings = [], [], []
        for index, (own, bias, stride) in enumerate(zip(weights, biases, strides, strict=True)):
            spare, more = -len(own) % BLOCK, -own.shape[3] % BLOCK if index else 0
            own = np.pad(own, [(0, spare), (0, 0), (0, 0), (0, more)])
            layers.append((len(own) // BLOCK, *own.shape[1:], stride))
            own = own if index else own.transpose(0, 3, 1, 2)
            whole, scales = quantised(own.reshape(len(own), -1))
            blocks.append(whole.reshape(len(own) // BLOCK, BLOCK, -1, 2).swapaxes(1, 2).ravel())
            ends = (0, UNIT * LIMIT) if index < len(weights) - 1 else (1 - 2**15, 2**15 - 1)
            rows = np.broadcast_arrays(scales, UNIT * np.pad(bias, (0, spare)), *ends)
            scalings.append(np.array(rows, np.float32).reshape(4, -1, BLOCK).swapaxes(0, 1))
        flat = _aligned(sum(map(len, blocks)))
        np.concatenate(blocks, out=flat)
        return cls(np.array(layers), flat, np.ascontiguousarray(np.concatenate(scalings)))


@kernel
def convolve(
    images: Array, layers: Array, weights: Array, scalings: Floats, outputs: int
) -> Floats:
    """(count, channels, height, width) to (count, rows, columns, the first `outputs` filters)."""
    count, planes, rows, columns = images.shape
    values, across, size = images.reshape(-1), 1, planes * rows * columns
    for index in range(len(layers)):
        blocks, height, width, channels, stride = layers[index]
        if rows < height or columns < width or planes < channels:
            raise ValueError("The image is smaller than the network's window, or lacks channels.")
        down = columns * across
        if index:
            taps = _offsets((1, height, width * channels // 2), (0, down, 2))
        else:
            taps = _offsets((channels, height, width // 2), (rows * down, down, 2))
        rows, columns = (rows - height) // stride + 1, (columns - width) // stride + 1
        corners = _offsets((count, rows, columns), (size, stride * down, stride * across))
        planes = across = blocks * BLOCK
        size = rows * columns * planes
        out = _aligned(count * size)
        for block in range(blocks):
            _block(values, corners, taps, weights, scalings[block], out[block * BLOCK :], planes)
            weights = weights[2 * BLOCK * len(taps) :]
        values, scalings = out, scalings[blocks:]
    floats = np.empty((count * rows * columns, outputs), np.float32)
    for pixel in range(len(floats)):
        for output in range(outputs):
            floats[pixel, output] = values[np.uint64(pixel * planes + output)] * (1 / UNIT)
    return floats.reshape(count, rows, columns, outputs)


@inner_kernel
def _block(
    values: Array,
    corners: Array,
    taps: Array,
    weights: Array,
    scaling: Floats,
    out: Array,
    pitch: int,
) -> None:
    """Written out, so that the sums stay in registers. The last pixel fills the last group."""
    last = len(corners) - 1
    for p0 in range(0, len(corners), PIXELS):
        p1, p2, p3 = min(p0 + 1, last), min(p0 + 2, last), min(p0 + 3, last)
        p4, p5 = min(p0 + 4, last), min(p0 + 5, last)
        c0, c1, c2 = corners[np.uint64(p0)], corners[np.uint64(p1)], corners[np.uint64(p2)]
        c3, c4, c5 = corners[np.uint64(p3)], corners[np.uint64(p4)], corners[np.uint64(p5)]
        s0 = s1 = s2 = s3 = s4 = s5 = no_sums()
        for index in range(len(taps)):
            tap, start = taps[np.uint64(index)], 2 * BLOCK * index
            s0 = add_pair(s0, weights, start, values, c0 + tap)
            s1 = add_pair(s1, weights, start, values, c1 + tap)
            s2 = add_pair(s2, weights, start, values, c2 + tap)
            s3 = add_pair(s3, weights, start, values, c3 + tap)
            s4 = add_pair(s4, weights, start, values, c4 + tap)
            s5 = add_pair(s5, weights, start, values, c5 + tap)
        for pixel, sums in ((p0, s0), (p1, s1), (p2, s2), (p3, s3), (p4, s4), (p5, s5)):
            store_sums(out, pixel * pitch, sums, scaling)


@kernel
def _offsets(shape: tuple[int, int, int], pitches: tuple[int, int, int]) -> Array:
    """Where each element of such an array is."""
    offsets = np.empty(shape, np.int64)
    for i in range(shape[0]):
        for j in range(shape[1]):
            for k in range(shape[2]):
                offsets[i, j, k] = i * pitches[0] + j * pitches[1] + k * pitches[2]
    return offsets.reshape(-1)


@kernel
def _aligned(count: int) -> Array:
    """Unset values from the start of a cache line, since a vector across two is slow."""
    room = np.empty(count + 32, np.int16)
    start = -np.int64(room.ctypes.data // 2) % 32
    return room[start : start + count]
