"""Bilinear sampling along rows that run at any angle."""

import numpy as np

from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Array, Planes


@kernel
def warp(source: Planes, origin: complex, step: complex, out: Array) -> None:
    """Fill the planes `out`. Past the edge of `source`, its last pixel is repeated.

    Points are x + iy. The pixel (x, y) comes from `origin + step * (x + iy)`.
    """
    (channels, height, width), f, u = source.shape, np.float32, np.uint32
    count, pixels = out.shape[2], source.reshape(channels, -1)
    places, shares = np.empty(count, np.uint32), np.empty((2, count), np.uint16)
    corners = np.empty((4, count), np.uint8)
    right, below = u(width > 1), u(width * (height > 1))
    for row in range(out.shape[1]):
        start = origin + step * 1j * row
        # Three loops, of which only the one that fetches pixels is not vector code.
        for i in range(count):
            x = min(max(f(start.real) + f(step.real) * f(np.int32(i)), f(0)), f(width - 1))
            y = min(max(f(start.imag) + f(step.imag) * f(np.int32(i)), f(0)), f(height - 1))
            left = min(np.int32(x), np.int32(max(width - 2, 0)))
            top = min(np.int32(y), np.int32(max(height - 2, 0)))
            places[i] = top * np.int32(width) + left
            shares[0, i] = np.int32((x - f(left)) * f(256) + f(0.5))
            shares[1, i] = np.int32((y - f(top)) * f(256) + f(0.5))
        for channel in range(channels):
            plane, line = pixels[channel], out[channel, row]
            for i in range(count):
                at = places[i]
                corners[0, i], corners[1, i] = plane[at], plane[at + right]
                corners[2, i], corners[3, i] = plane[at + below], plane[at + below + right]
            for i in range(count):
                across, down = f(shares[0, i]) / f(256), f(shares[1, i]) / f(256)
                upper = f(corners[0, i]) + across * (f(corners[1, i]) - f(corners[0, i]))
                lower = f(corners[2, i]) + across * (f(corners[3, i]) - f(corners[2, i]))
                corners[0, i] = np.int32(upper + down * (lower - upper) + f(0.5))
            for i in range(count):
                line[i] = corners[0, i]
