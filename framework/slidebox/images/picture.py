"""A decoded image that can be sampled at any position and scale.

Pyramid levels and training crops both come from `Picture.sample`, which is why a training row
equals the scanned window.
"""

import math
from typing import Literal, TypeAlias

import numpy as np

from slidebox.images.decode import ImageLike, read_image
from slidebox.images.grey import as_grey
from slidebox.kernels import lanes
from slidebox.kernels.filters import scratch
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.kernels.picks import pick, plan_picks
from slidebox.support.arrays import Array, Floats, Planes, for_kernel

Border: TypeAlias = Literal["edge", "reflect"]


class Picture:
    """An image and its halvings. Colour that is not wanted, or not really there, becomes grey."""

    def __init__(self, image: ImageLike, colour: bool = True) -> None:
        pixels = read_image(image)
        self.height, self.width = pixels.shape[:2]
        planes = _room_for(1 if pixels.ndim == 2 else 3, self.height, self.width)
        if pixels.ndim == 2:
            planes[0] = pixels
        elif not _split(for_kernel(pixels, np.uint8), planes) or not colour:
            grey, planes = as_grey(planes), _room_for(1, self.height, self.width)
            planes[:] = grey
        self.channels, self._octaves = len(planes), [planes]
        while min(planes.shape[1:]) >= 8:
            half = _room_for(self.channels, *((side + 1) // 2 for side in planes.shape[1:]))
            _halve(planes, half)
            self._octaves.append(planes := half)

    def sample(
        self,
        corner: tuple[float, float],
        step: tuple[float, float],
        size: tuple[int, int],
        border: Border = "edge",
    ) -> Planes:
        """`size` pixels, each `step` of ours wide and high, from the top-left `corner` on.

        All pairs are (x, y), and a negative step mirrors. Sampling is bilinear, from the
        smallest halving that is fine enough, which keeps aliasing down.
        """
        finest = min(abs(step[0]), abs(step[1]))
        # The slack gives the same halving to a step of 2 and to one a rounding error below.
        octave = min(max(math.floor(math.log2(finest) + 1e-6), 0), len(self._octaves) - 1)
        source, shrink = self._octaves[octave], 0.5**octave
        across, down = (
            (corner[0] * shrink, step[0] * shrink),
            (corner[1] * shrink, step[1] * shrink),
        )
        planes = _room_for(self.channels, size[1], size[0])
        _resample(source.base, source.shape, across, down, border == "reflect", planes.base, size)
        return planes


def _room_for(channels: int, height: int, width: int) -> Planes:
    """Planes whose `base` goes on for another vector, since rows are handled in whole ones."""
    memory = np.empty(channels * height * width + lanes.COUNT, np.uint8)
    return np.ndarray((channels, height, width), np.uint8, memory)


@kernel
def _split(rgb: Array, planes: Planes) -> bool:
    """Deal the channels into planes, and tell whether any pixel has colour."""
    values = rgb.reshape(-1)
    red, green, blue = planes[0].reshape(-1), planes[1].reshape(-1), planes[2].reshape(-1)
    for i in range(len(red)):
        red[i], green[i], blue[i] = values[3 * i], values[3 * i + 1], values[3 * i + 2]
    for i in range(len(red)):  # noqa: SIM110  (Numba compiles no generators)
        if red[i] != green[i] or red[i] != blue[i]:
            return True
    return False


@kernel
def _halve(source: Planes, half: Planes) -> None:
    """Average 2x2 pixels. An odd last row or column is repeated."""
    channels, height, width = source.shape
    for channel in range(channels):
        for y in range(half.shape[1]):
            upper, lower = source[channel, 2 * y], source[channel, min(2 * y + 1, height - 1)]
            out = half[channel, y]
            for x in range(width // 2):
                out[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2 >> 2
            if width % 2:
                out[-1] = upper[-1] + lower[-1] + 1 >> 1


@kernel
def _taps(
    line: tuple[float, float], count: int, length: int, reflect: bool
) -> tuple[Array, Floats]:
    """For each sample along an axis: the pixel before it, and the next one's share.

    The last sample is repeated to fill a vector. Shares are whole 256ths, so sums are exact.
    """
    (start, step), last = line, 256 * (length - 1)
    before = np.empty(-(-count // lanes.COUNT) * lanes.COUNT, np.int32)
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
    return lanes.floor(first + 0.5 + share * (second - first))


@kernel
def _resample(
    source: Array,
    shape: tuple[int, int, int],
    across: tuple[float, float],
    down: tuple[float, float],
    reflect: bool,
    out: Array,
    size: tuple[int, int],
) -> None:
    """`source` and `out` are flat. `across` and `down` are each a start and a step."""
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
                lanes.store(row, x, _blend(above, below, share))
            for x in range(0, width, lanes.COUNT):
                left = pick(row, -first, columns, starts, near, x)
                right = pick(row, 1 - first, columns, starts, near, x)
                pixels = _blend(left, right, lanes.load(x_shares, x))
                lanes.store(out, (channel * height + y) * width + x, pixels)
