"""A decoded image that can be sampled at any position and scale.

Pyramid levels and training crops both come from `Picture.sample`, which is why a training row
equals the scanned window.
"""

import math
from typing import Literal, TypeAlias

import numpy as np

from slidebox.images.decode import ImageLike, read_image
from slidebox.images.grey import luma
from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Array, Planes

Border: TypeAlias = Literal["edge", "reflect"]


class Picture:
    """An image and its halvings.

    A pixel is one machine word: a byte for grey, four for RGB. Resampling is bound by fetching
    pixels one at a time, and so one fetch serves all the channels.
    """

    def __init__(self, image: ImageLike, colour: bool = True) -> None:
        pixels = np.require(read_image(image), requirements=["C", "W"])
        self.height, self.width = pixels.shape[:2]
        self._octaves = [pixels if pixels.ndim == 2 else _words(pixels, colour)]
        self.channels = 1 if self._octaves[0].itemsize == 1 else 3
        while min(self._octaves[-1].shape) >= 8:
            words = self._octaves[-1]
            half = np.empty([(side + 1) // 2 for side in words.shape], words.dtype)
            _halve(words.view(np.uint8), words.itemsize, half.view(np.uint8))
            self._octaves.append(half)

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
        words, shrink, reflect = self._octaves[octave], 0.5**octave, border == "reflect"
        columns = _taps(corner[0] * shrink, step[0] * shrink, size[0], words.shape[1], reflect)
        rows = _taps(corner[1] * shrink, step[1] * shrink, size[1], words.shape[0], reflect)
        planes = np.empty((self.channels, size[1], size[0]), np.uint8)
        _resample(words, *columns, *rows, planes)
        return planes


def _words(rgb: Array, colour: bool) -> Array:
    """Colour that is not wanted, or not really there, becomes grey."""
    words = np.empty(rgb.shape[:2], np.uint32)
    coloured = _pack(rgb.reshape(-1), words.reshape(-1))
    if colour and coloured:
        return words
    grey = np.empty(rgb.shape[:2], np.uint8)
    _grey_of_words(words.reshape(-1), grey.reshape(-1))
    return grey


@kernel
def _pack(rgb: Array, words: Array) -> bool:
    """Pack each pixel into a word, and tell whether any has colour."""
    for i in range(len(words)):
        words[i] = rgb[3 * i] | np.uint32(rgb[3 * i + 1]) << 8 | np.uint32(rgb[3 * i + 2]) << 16
    for word in words:  # noqa: SIM110  (Numba compiles no generators)
        if (word ^ word >> 8) & 0xFFFF:
            return True
    return False


@kernel
def _grey_of_words(words: Array, grey: Array) -> None:
    for i in range(len(words)):
        grey[i] = luma(words[i] & 255, words[i] >> 8 & 255, words[i] >> 16 & 255)


@kernel
def _halve(source: Array, word: int, half: Array) -> None:
    """Average 2x2 pixels of `word` bytes each. An odd last row or column is repeated."""
    height, width = source.shape
    sums = np.empty(width + word, np.uint16)
    for y in range(len(half)):
        upper, lower, out = source[2 * y], source[min(2 * y + 1, height - 1)], half[y]
        for x in range(width):
            sums[x] = upper[x] + lower[x]
        for byte in range(word):
            sums[width + byte] = sums[width - word + byte]
        if word == 1:
            for x in range(len(out)):
                out[x] = (sums[2 * x] + sums[2 * x + 1] + 2) >> 2
        else:
            for x in range(len(out) // 4):
                for byte in range(4):
                    out[4 * x + byte] = (sums[8 * x + byte] + sums[8 * x + 4 + byte] + 2) >> 2


@kernel
def _taps(start: float, step: float, count: int, length: int, reflect: bool) -> tuple[Array, Array]:
    """For each sample along an axis: the pixel before it, and the next one's share in 256ths."""
    before, shares = np.empty(count, np.uint32), np.empty(count, np.uint16)
    last = 256 * (length - 1)
    for i in range(count):
        # The nudge settles exact halves the same way, however the start was computed.
        position = math.floor((start + (i + 0.5) * step - 0.5) * 256 + 0.5001)
        if reflect and last > 0 and not 0 <= position <= last:
            position = last - abs(position % (2 * last) - last)
        position = min(max(position, 0), last)
        before[i], shares[i] = position >> 8, position & 255
    return before, shares


@kernel
def _blend(first: int, second: int, share: int) -> np.uint16:
    return np.uint16(first * (256 - share) + second * share + 128) >> 8


@kernel
def _resample(
    words: Array, columns: Array, x_shares: Array, rows: Array, y_shares: Array, planes: Planes
) -> None:
    channels, height, width = planes.shape
    word = words.itemsize
    first, last = words.shape[1], 0
    byte_shares = np.empty(width * word, np.uint16)
    for x in range(width):
        first, last = min(first, columns[x]), max(last, columns[x])
        for byte in range(word):
            byte_shares[x * word + byte] = x_shares[x]

    source = words.view(np.uint8)
    span = slice(first * word, (last + 2) * word)
    row = np.empty(last + 2 - first, words.dtype)
    left, right = np.empty(width, words.dtype), np.empty(width, words.dtype)
    blended = np.empty(width, words.dtype)
    row_bytes, blended_bytes = row.view(np.uint8), blended.view(np.uint8)
    left_bytes, right_bytes = left.view(np.uint8), right.view(np.uint8)
    for y in range(height):
        upper, lower = source[rows[y]][span], source[min(rows[y] + 1, len(source) - 1)][span]
        share = y_shares[y]
        for x in range(len(upper)):
            row_bytes[x] = _blend(upper[x], lower[x], share)
        for x in range(width):
            # Unsigned, or Numba would test each index for a negative one.
            left[x] = row[np.uint64(columns[x] - first)]
            right[x] = row[np.uint64(columns[x] - first + 1)]
        for x in range(width * word):
            blended_bytes[x] = _blend(left_bytes[x], right_bytes[x], byte_shares[x])
        for channel in range(channels):
            out, shift = planes[channel, y], 8 * channel & 31
            for x in range(width):
                out[x] = blended[x] >> shift
