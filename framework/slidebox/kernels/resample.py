"""Bilinear resampling of planes of bytes."""

import math

import numpy as np

from slidebox.kernels import lanes
from slidebox.kernels.filters import round_up, scratch
from slidebox.kernels.gather import pick, plan_picks
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.support.arrays import Array, Floats


@kernel
def _taps(
    line: tuple[float, float], count: int, length: int, reflect: bool
) -> tuple[Array, Floats]:
    """For each sample along an axis: the pixel before it, and the next one's share.

    The last sample is repeated to fill a vector. Shares are whole 256ths, so sums are exact.
    """
    (start, step), last = line, 256 * (length - 1)
    before = np.empty(round_up(count, lanes.COUNT), np.int32)
    shares = np.empty(len(before), np.float32)
    for i in range(len(before)):
        # The nudge settles exact halves the same way, however the start was computed.
        position = math.floor((start + (min(i, count - 1) + 0.5) * step - 0.5) * 256 + 0.5001)
        if reflect and last > 0 and not 0 <= position <= last:
            position = last - abs(position % (2 * last) - last)
        position = min(max(position, 0), last)
        before[i], shares[i] = position >> 8, (position & 255) / 256
    return before, shares


@inner_kernel
def _blend(first: lanes.Lanes, second: lanes.Lanes, share: lanes.Lanes) -> lanes.Lanes:
    """With a half added, so that cutting the fraction off rounds it."""
    return first + 0.5 + share * (second - first)


@kernel
def resample(
    source: Array,
    shape: tuple[int, int, int],
    across: tuple[float, float],
    down: tuple[float, float],
    reflect: bool,
    round_once: bool,
    out: Array,
    size: tuple[int, int],
) -> None:
    """`across` and `down` are each a start and a step.

    `source` and `out` are flat, and go on for a vector after their planes.
    """
    (channels, source_height, source_width), (width, height) = shape, size
    columns, x_shares = _taps(across, width, source_width, reflect)
    rows, y_shares = _taps(down, height, source_height, reflect)
    starts, near = plan_picks(columns)
    first, last = source_width, 0
    for column in columns:
        first, last = min(first, column), max(last, min(column + 1, source_width - 1))
    row = scratch(last - first + 4 * lanes.COUNT)
    for channel in range(channels):
        for y in range(height):  # in order, since a row's last vector spills into the next
            upper = (channel * source_height + rows[y]) * source_width + first
            lower, share = upper + source_width * (y_shares[y] > 0), y_shares[y]
            for x in range(0, last + 1 - first, lanes.COUNT):
                # The processor does not foresee the jump between rows of a wide image.
                lanes.prefetch(source, upper + x + 6 * source_width)
                lanes.prefetch(source, upper + x + 7 * source_width)
                above, below = lanes.load(source, upper + x), lanes.load(source, lower + x)
                blended = _blend(above, below, share)
                lanes.store(row, x, blended - 0.5 if round_once else lanes.floor(blended))
            for x in range(0, width, lanes.COUNT):
                left = pick(row, -first, columns, starts, near, x)
                right = pick(row, 1 - first, columns, starts, near, x)
                pixels = _blend(left, right, lanes.load(x_shares, x))
                lanes.store(out, (channel * height + y) * width + x, pixels)
