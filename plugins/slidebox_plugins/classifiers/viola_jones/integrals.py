"""Integral images, laid out so that neighbouring windows read neighbouring values.

A table is dealt into a plane for each phase of the stride in x and y. A window is then at
`row * pitch + column`, and finds its corner (x, y) `across[x] + down[y]` further on.
Sums wrap around at 32 bits, which leaves their differences exact.
"""

from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel, lanes

LEAST_DEVIATION = 10
"""In grey levels. OpenCV's Haar cascades reject a flatter window unseen."""


class Integrals(NamedTuple):
    """The upright table and then any tilted one, each of `length` values; and that of squares."""

    sums: Array
    squares: Array
    length: int
    pitch: int
    across: Indices
    down: Indices


@inner_kernel
def _deal(row: Array, table: Array, across: Indices, stride: int) -> None:
    if stride == 1:  # a constant stride is vectorised
        for x in range(len(row)):
            table[x] = row[x]
    elif stride == 2:
        odd = table[across[1] :]
        for x in range(len(row) // 2):
            table[x], odd[x] = row[2 * x], row[2 * x + 1]
    else:
        for x in range(len(row)):
            table[across[x]] = row[x]


@inner_kernel
def _add(row: Array, total: Array) -> None:
    for x in range(len(row)):
        total[x] += row[x]


@kernel
def integrals(image: Array, stride: int, squared: bool, tilted: bool) -> Integrals:
    """The tables of a grey image, for windows `stride` pixels apart."""
    height, width = image.shape
    count = (width + 2) // 2 * 2  # the corners in a row, made even
    pitch = count // stride + 1
    plane = pitch * (height // stride + 1)
    across, down = np.empty(count, np.int64), np.empty(height + 1, np.int64)
    for x in range(count):
        across[x] = x % stride * plane + x // stride
    for y in range(height + 1):
        down[y] = y % stride * stride * plane + y // stride * pitch
    length = stride * stride * plane + lanes.COUNT  # read in whole vectors
    # As one block, which the allocator keeps. Several it gives back, and pages fault anew.
    both = np.empty(length * (1 + tilted + squared), np.int32)
    sums, squares = both[: length * (1 + tilted)], both[length * (1 + tilted) :]
    rows = np.zeros((7, count + height + 1), np.int32)
    left, left_squares, above, above_squares = rows[0, :count], rows[1, :count], rows[2], rows[3]
    rising, falling, difference = rows[4], rows[5], rows[6, :count]
    for y in range(height + 1):
        _deal(above[:count], sums[down[y] :], across, stride)
        if squared:
            _deal(above_squares[:count], squares[down[y] :], across, stride)
        if tilted:
            _deal(difference, sums[length + down[y] :], across, stride)
        if y == height:
            break
        pixels, total, total_squares = image[y], np.int64(0), np.int64(0)
        if squared:
            for x in range(width):
                pixel = np.int64(pixels[x])
                total, total_squares = total + pixel, total_squares + pixel * pixel
                left[x + 1], left_squares[x + 1] = total, total_squares
            _add(left_squares, above_squares)
        else:
            for x in range(width):
                total += pixels[x]
                left[x + 1] = total
        _add(left, above)
        if tilted:
            # The triangle above a corner is what lies left of one diagonal but not of the other.
            one, other = rising[y:], falling[height - y :]
            _add(left, one)
            _add(left[:-1], other[1:])
            for x in range(count):
                difference[x] = one[x] - other[x]
    return Integrals(sums, squares, length, pitch, across, down)


@kernel
def contrast_scales(tables: Integrals, size: tuple[int, int], rows: int) -> Floats:
    """One over each window's area and deviation, without its outer pixels; 0 if it is too flat."""
    (width, height), count = size, rows * tables.pitch
    left, right = tables.across[1], tables.across[width - 1]
    top, bottom = tables.down[1], tables.down[height - 1]
    corners = top + left, top + right, bottom + left, bottom + right
    sums, squares = tables.sums, tables.squares
    a, b, c, d = sums[corners[0] :], sums[corners[1] :], sums[corners[2] :], sums[corners[3] :]
    e, f = squares[corners[0] :], squares[corners[1] :]
    g, h = squares[corners[2] :], squares[corners[3] :]
    area, scales = float((width - 2) * (height - 2)), np.zeros(count + lanes.COUNT, np.float32)
    least = (LEAST_DEVIATION * area) ** 2
    for at in range(min(count, len(a), len(b), len(c), len(d))):
        total = float(np.int32(a[at] - b[at] - c[at] + d[at]))
        spread = area * np.uint32(e[at] - f[at] - g[at] + h[at]) - total * total
        scale = np.float32(1) / np.sqrt(np.float32(spread))
        scales[at] = scale if spread > least else np.float32(0)
    return scales
