"""Bilinear sampling along rows that run at any angle. Shares are whole 256ths, as in `resample`."""

import cmath
import math

import numpy as np

from slidebox.kernels import lanes
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.kernels.resample import octave_for
from slidebox.support.arrays import Array, Floats, Indices, Planes


@kernel
def warp(pixels: Array, octaves: Indices, places: Array, tiles: Indices, out: Planes) -> None:
    """Fill `tiles` of `out`, each x1, y1, x2, y2. Past the source's edge, its last pixel repeats.

    Each has a row of `places`: its middle in the source as x and y, a step, and an angle in
    degrees. `pixels` and `octaves` are as for `resample`.
    """
    numbers = np.arange(lanes.COUNT).astype(np.float32)
    for index in range(len(places)):
        (x, y, step, angle), (x1, y1, x2, y2) = places[index], tiles[index]
        if not (0 <= x1 <= x2 <= out.shape[2] and 0 <= y1 <= y2 <= out.shape[1]):
            raise ValueError("Each place needs a tile within the image.")
        octave = octave_for(step, len(octaves))
        # Points are x + iy, in the pixels of that halving.
        along = cmath.rect(step / 2**octave, -math.radians(angle))
        half = complex(x2 - x1 - 1, y2 - y1 - 1) / 2
        origin = complex(x, y) / 2**octave - (0.5 + 0.5j) - along * half
        for row in range(y2 - y1):
            start, at = origin + along * 1j * row, (y1 + row) * out.shape[2] + x1
            _fill_row(pixels, octaves[octave], start, along, numbers, out, at, x2 - x1)


@inner_kernel
def _fill_row(
    pixels: Array,
    octave: Indices,
    start: complex,
    along: complex,
    numbers: Floats,
    out: Planes,
    at: int,
    count: int,
) -> None:
    first, height, width = octave[0], octave[1], octave[2]
    channels, plane, below = len(out), out.shape[1] * out.shape[2], width * (height > 1)
    for vector in range(0, count, lanes.COUNT):
        column = max(min(vector, count - lanes.COUNT), 0)  # the last overlaps the one before
        columns = lanes.load(numbers, 0) + column
        left, across = _before(start.real + along.real * columns, width)
        top, down = _before(start.imag + along.imag * columns, height)
        for channel in range(channels):
            source = first + channel * height * width
            a, b = lanes.gather_pairs(pixels, source, width, top, left)
            c, d = lanes.gather_pairs(pixels, source + below, width, top, left)
            upper, lower = a + across * (b - a), c + across * (d - c)
            value = upper + down * (lower - upper) + 0.5
            if count < lanes.COUNT:
                lanes.store_some(out, channel * plane + at, value, count)
            else:
                lanes.store(out, channel * plane + at + column, value)


@inner_kernel
def _before(positions: lanes.Lanes, length: int) -> tuple[lanes.Lanes, lanes.Lanes]:
    """The pixel before each position, and the share of the one after."""
    # In this order, a position that is not a number becomes 0.
    positions = lanes.minimum(lanes.where(positions > 0, positions, 0), length - 1)
    before = lanes.minimum(lanes.floor(positions), max(length - 2, 0))
    return before, lanes.floor((positions - before) * 256 + 0.5) * (1 / 256)
