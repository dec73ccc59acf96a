"""Bilinear resampling of planes of bytes. Shares are whole 256ths, so 16 bits hold each sum."""

import math

import numpy as np

from slidebox.kernels import lanes, shorts
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.support.arrays import Array, Indices

OCTAVE_SLACK = 1.4e-6
"""It gives the same halving to a step of 2 and to one a rounding error below."""
LINES = 8
"""Rows that are blended down before any is blended across, with one plan in the registers."""
HALF = shorts.COUNT // 2


@inner_kernel
def octave_for(step: float, octaves: int) -> int:
    """The smallest halving that is fine enough."""
    octave = 0
    while step > 2 - OCTAVE_SLACK and octave < octaves - 1:
        octave, step = octave + 1, step / 2
    return octave


@kernel
def resample(
    pixels: Array,
    octaves: Indices,
    places: Array,
    frames: Indices,
    reflect: bool,
    round_once: bool,
    out: Array,
) -> None:
    """Fill `frames`, each a left edge, a width and a height, in each of the images `out`.

    Each frame in turn has a row of `places`: a corner and a step, both as x and y. `pixels` holds
    the halvings, which `octaves` lists by start, height and width, and goes on for a vector.
    """
    _, channels, out_height, out_width = out.shape
    result = out.reshape(-1)
    columns, rows = np.empty(out_width, np.int64), np.empty(out_height, np.int64)
    plan = np.empty((out_width // shorts.COUNT + 1, 2, shorts.COUNT), np.uint16)
    starts = np.empty((len(plan), 2), np.int64)
    for index in range(len(places)):
        place, frame = places[index], frames[index % len(frames)]
        width, height = frame[1], frame[2]
        if not (0 <= frame[0] < frame[0] + width <= out_width and 0 < height <= out_height):
            raise ValueError("Each place needs a frame within the image.")
        octave = octave_for(min(abs(place[2]), abs(place[3])), len(octaves))
        source_height, source_width = octaves[octave, 1], octaves[octave, 2]
        shrink = 1 / (1 << octave)
        _positions(place[0] * shrink, place[2] * shrink, source_width, reflect, columns[:width])
        _positions(place[1] * shrink, place[3] * shrink, source_height, reflect, rows[:height])
        first, last = _span(columns[:width])
        near = width >= shorts.COUNT and _plan(columns[:width], first, plan, starts)
        pitch = last + 1 - first + 2 * shorts.COUNT
        lines = np.empty((2, LINES, pitch), np.uint8)  # high bytes, and low ones if they count

        for channel in range(channels):
            plane = octaves[octave, 0] + channel * source_height * source_width + first
            corner = (index // len(frames) * channels + channel) * out_height * out_width + frame[0]
            for top in range(0, height, LINES):
                count = min(LINES, height - top)
                _blend_down(pixels[plane:], source_width, rows[top:][:count], round_once, lines)
                target = result[corner + top * out_width :]
                if near:
                    _blend_across(lines, count, plan, starts, round_once, target, width, out_width)
                    continue
                for line in range(count):
                    for x in range(width):
                        at, share = (columns[x] >> 8) - first, columns[x] & 255
                        more = _blend(lines[1, line], at, share) >> 8 if round_once else 128
                        target[line * out_width + x] = _blend(lines[0, line], at, share) + more >> 8


@inner_kernel
def _positions(start: float, step: float, length: int, reflect: bool, out: Indices) -> None:
    """Of the samples along an axis, in 256ths of a pixel."""
    last = 256 * (length - 1)
    for i in range(len(out)):
        # The nudge settles exact halves the same way, however the start was computed.
        position = math.floor((start + (i + 0.5) * step - 0.5) * 256 + 0.5001)
        if reflect and last > 0 and not 0 <= position <= last:
            position = last - abs(position % (2 * last) - last)
        out[i] = min(max(position, 0), last)


@inner_kernel
def _span(positions: Indices) -> tuple[int, int]:
    """The first and the last pixel that count for them."""
    least = most = positions[0]
    for i in range(len(positions)):
        least, most = min(least, positions[i]), max(most, positions[i])
    return least >> 8, most + 255 >> 8


@inner_kernel
def _plan(columns: Indices, first: int, plan: Array, starts: Indices) -> bool:
    """For each vector: what `gather_pairs` takes, and the shares. False if they lie too far apart.

    The last vector overlaps the one before.
    """
    for vector in range((len(columns) + shorts.COUNT - 1) // shorts.COUNT):
        for half in range(2):
            own = columns[min(vector * shorts.COUNT, len(columns) - shorts.COUNT) + half * HALF :]
            start, last = _span(own[:HALF])
            if last - start >= shorts.COUNT:
                return False
            starts[vector, half] = start - first
            for i in range(HALF):
                before, after = (own[i] >> 8) - start, (own[i] + 255 >> 8) - start
                plan[vector, 0, half * HALF + i] = before | after << 8
                plan[vector, 1, half * HALF + i] = own[i] & 255
    return True


@inner_kernel
def _blend_down(plane: Array, width: int, rows: Indices, round_once: bool, lines: Array) -> None:
    pitch, half = lines.shape[2], shorts.full(128)
    for line in range(len(rows)):
        upper, lower = (rows[line] >> 8) * width, (rows[line] + 255 >> 8) * width
        share = shorts.full(rows[line] & 255)
        for x in range(0, pitch, 64):  # the processor does not foresee the jump between rows
            lanes.prefetch(plane, upper + 2 * LINES * width + x)
        for x in range(0, pitch - 2 * shorts.COUNT, shorts.COUNT):
            above, below = shorts.load(plane, upper + x), shorts.load(plane, lower + x)
            total = shorts.blend(above, below, share, half)
            shorts.store(lines, line * pitch + x, shorts.high(total))
            if round_once:
                shorts.store(lines, (LINES + line) * pitch + x, total)


@inner_kernel
def _blend_across(
    lines: Array,
    count: int,
    plan: Array,
    starts: Indices,
    round_once: bool,
    out: Array,
    width: int,
    out_pitch: int,
) -> None:
    pitch = lines.shape[2]
    for vector in range((width + shorts.COUNT - 1) // shorts.COUNT):
        order = shorts.load(plan, 2 * vector * shorts.COUNT)
        share = shorts.load(plan, (2 * vector + 1) * shorts.COUNT)
        first, second = starts[vector, 0], starts[vector, 1]
        x = min(vector * shorts.COUNT, width - shorts.COUNT)
        for line in range(count):
            more = shorts.full(128)
            if round_once:  # the low bytes carry the half that rounds
                at = (LINES + line) * pitch
                left, right = shorts.gather_pairs(lines, at + first, at + second, order)
                more = shorts.high(shorts.blend(left, right, share, shorts.full(0)))
            at = line * pitch
            left, right = shorts.gather_pairs(lines, at + first, at + second, order)
            total = shorts.blend(left, right, share, more)
            shorts.store(out, line * out_pitch + x, shorts.high(total))


@inner_kernel
def _blend(line: Array, at: int, share: int) -> int:
    total: int = line[at] * (256 - share) + line[at + 1] * share
    return total
