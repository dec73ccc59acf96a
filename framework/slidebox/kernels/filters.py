"""The inner loops of linear filters, and the buffers that they work on."""

import numpy as np

from slidebox.kernels import lanes
from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.support.arrays import Floats, Indices

CACHE_LINE = 64
RUN = 4 * lanes.COUNT
"""How many values `weighted_sum` makes at a time."""
SPAN = 3 * lanes.COUNT
"""The same for `weighted_sums`."""
CHUNK = 2048
"""So many values stay in the nearest cache between two passes."""
type Three = tuple[lanes.Lanes, lanes.Lanes, lanes.Lanes]


@inner_kernel
def round_up(count: int, multiple: int) -> int:
    """To the next multiple."""
    return (count + multiple - 1) // multiple * multiple


@kernel
def scratch(count: int) -> Floats:
    """Zeros that start on a cache line, where a vector loads twice as fast as across two."""
    memory = np.zeros(count + CACHE_LINE // 4, np.float32)
    start = -np.int64(memory.ctypes.data) % CACHE_LINE // 4
    return memory[start : start + count]


@kernel
def with_room(values: Floats, least: int) -> Floats:
    """The values, followed by zeros if they are too few to read in whole vectors."""
    if len(values) >= least:
        return values
    longer = scratch(least)
    for i in range(len(values)):
        longer[i] = values[i]
    return longer


@inner_kernel
def weighted_sum(
    source: Floats, start: int, offsets: Indices, weights: Floats, out: Floats
) -> None:
    """out[x] = the sum over taps of weights[tap] * source.flat[start + offsets[tap] + x].

    `out` is flat, has at least `RUN` values, and does not overlap what is read.
    """
    step = lanes.COUNT
    for run in range(0, len(out), RUN):
        x = min(run, len(out) - RUN)  # the last run overlaps the one before
        # Four sums, so that no addition waits for the one before.
        first = second = third = fourth = lanes.full(0)
        for tap in range(len(weights)):
            at, weight = start + x + offsets[np.uint64(tap)], weights[np.uint64(tap)]
            first += weight * lanes.load(source, at)
            second += weight * lanes.load(source, at + step)
            third += weight * lanes.load(source, at + 2 * step)
            fourth += weight * lanes.load(source, at + 3 * step)
        lanes.store(out, x, first)
        lanes.store(out, x + step, second)
        lanes.store(out, x + 2 * step, third)
        lanes.store(out, x + 3 * step, fourth)


@inner_kernel
def _three(values: Floats, at: int) -> Three:
    step = lanes.COUNT
    return lanes.load(values, at), lanes.load(values, at + step), lanes.load(values, at + 2 * step)


@inner_kernel
def _plus(sums: Three, weight: float, values: Three) -> Three:
    return sums[0] + weight * values[0], sums[1] + weight * values[1], sums[2] + weight * values[2]


@inner_kernel
def _store_three(out: Floats, at: int, values: Three) -> None:
    for index in range(3):
        lanes.store(out, at + index * lanes.COUNT, values[index])


@inner_kernel
def weighted_sums(cells: Floats, offsets: Indices, weights: Floats, used: int, out: Floats) -> None:
    """`weighted_sum` for the first two to four columns of `weights`, which share every load.

    `weights` is (taps, 4) and `out` is (4, at least `SPAN`). Twelve sums fit in the registers.
    """
    count, zero = out.shape[1], lanes.full(0)
    for run in range(0, count, SPAN):
        x = min(run, count - SPAN)
        first = second = third = fourth = zero, zero, zero
        for tap in range(len(offsets)):
            values, own = _three(cells, x + offsets[tap]), weights[np.uint64(tap)]
            first = _plus(first, own[0], values)
            second = _plus(second, own[1], values)
            third = _plus(third, own[2], values) if used > 2 else third
            fourth = _plus(fourth, own[3], values) if used > 3 else fourth
        _store_three(out, x, first)
        _store_three(out, count + x, second)
        _store_three(out, 2 * count + x, third)
        _store_three(out, 3 * count + x, fourth)


@kernel
def correlate(cells: Floats, template: Floats, gap_x: int, gap_y: int, scores: Floats) -> None:
    """Add the response of a (rows, columns, channels) template at each cell to `scores`.

    The template's values apply to cells that are a gap apart.
    """
    channels, rows, columns = cells.shape
    span_rows, span_columns, _ = template.shape
    # A plane is filtered as one long row, which fills the vectors even on a narrow level.
    count, values = len(scores) * columns, cells.reshape(-1)
    if count < SPAN:
        values, count = with_room(values, len(values) + SPAN), SPAN

    offsets = np.empty(channels * span_rows, np.int64)
    weights = np.empty((channels * span_rows, 4), np.float32)
    responses = np.empty((4, count), np.float32)
    at_once = -(-span_columns // -(-span_columns // 4))  # five are three and two
    for first in range(0, span_columns, at_once):
        used = min(at_once, span_columns - first)
        for channel in range(channels):
            for y in range(span_rows):
                tap = channel * span_rows + y
                offsets[tap] = (channel * rows + y * gap_y) * columns
                for x in range(4):
                    weights[tap, x] = template[y, first + x, channel] if x < used else 0
        if used == 4:  # a loop for each number, so that none has a branch
            weighted_sums(values, offsets, weights, 4, responses)
        elif used == 3:
            weighted_sums(values, offsets, weights, 3, responses)
        else:
            weighted_sums(values, offsets, weights, 2, responses)
        for x in range(used):
            for y in range(len(scores)):
                shifted, out = responses[x, y * columns + (first + x) * gap_x :], scores[y]
                for i in range(len(out)):
                    out[i] += shifted[i]


@kernel
def filter_planes(planes: Floats, along_x: Floats, along_y: Floats) -> Floats:
    """A separable filter over each plane, with its first tap on the pixel.

    The shape stays. Where the filter passes the right or bottom edge, values mean nothing.
    """
    columns = planes.shape[2]
    right, down = np.arange(len(along_x)), np.arange(len(along_y)) * columns
    values = with_room(planes.reshape(-1), down[-1] + RUN)  # all the planes as one long row
    count, out = len(values) - down[-1], np.empty(len(values), np.float32)
    summed = scratch(CHUNK + len(along_x))
    for first in range(0, count, CHUNK):
        start = min(first, count - RUN)
        weighted_sum(values, start, down, along_y, summed[: count - start])
        weighted_sum(summed, 0, right, along_x, out[start : min(start + CHUNK, count)])
    for i in range(count, len(out)):
        out[i] = 0
    return out[: planes.size].reshape(planes.shape)
