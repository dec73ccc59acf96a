"""From votes to histograms, with weights that are separable in x and y."""

from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel, lanes
from slidebox.kernels import scratch, two_weighted_sums, weighted_sum
from slidebox_plugins.descriptors.gradients.votes import Voting, vote_row, workspace_for


class Pooling(NamedTuple):
    """Blocks `stride` pixels apart, the same in x and y."""

    stride: int
    weights: Floats
    """(cells, pixels): along one side of a block, how much each pixel counts for each cell."""

    @classmethod
    def of(cls, stride: int, weights: Array) -> "Pooling":
        return cls(stride, weights.astype(np.float32))


@inner_kernel
def _pool(source: Floats, offsets: Indices, weights: Floats, out: Floats) -> None:
    """Fill an equal part of `out` for each cell's row of weights."""
    cells, run = len(weights), len(out) // len(weights)
    for cell in range(0, cells - 1, 2):
        two_weighted_sums(source, offsets, weights[cell:], out[cell * run : (cell + 2) * run])
    if cells % 2:
        weighted_sum(source, 0, offsets, weights[cells - 1], out[(cells - 1) * run :])


@kernel
def histograms(image: Array, voting: Voting, pooling: Pooling) -> Floats:
    """A plane of blocks for each (cell row, cell column, bin).

    Blocks start inside a border of `voting.reach`. Rows are pooled along x as they are voted,
    and along y once a row of blocks is complete, so that nothing leaves the cache.
    """
    height, width = image.shape[1] - 2 * voting.reach, image.shape[2] - 2 * voting.reach
    stride, (cells, side) = pooling.stride, pooling.weights.shape
    rows, columns = (height - side) // stride + 1, (width - side) // stride + 1
    out = np.empty((cells * cells * voting.bins, rows, columns), np.float32)

    work = workspace_for(image, voting, stride)
    pitch, run = work.pitch, max(voting.bins * work.pitch, 4 * lanes.COUNT)
    across, down = np.empty(side, np.int64), np.empty(side, np.int64)
    for x in range(side):
        across[x] = x % stride * voting.bins * pitch + x // stride
    pooled = scratch(side * cells * run)  # a ring of the last rows, as (row, cell, bin, column)
    block_row = scratch(cells * cells * run)

    for y in range((rows - 1) * stride + side):
        vote_row(image, y, voting, work)
        start = y % side * cells * run
        _pool(work.votes, across, pooling.weights, pooled[start : start + cells * run])

        top = y + 1 - side
        if top < 0 or top % stride:
            continue
        for pixel in range(side):
            down[pixel] = (top + pixel) % side * cells * run
        _pool(pooled, down, pooling.weights, block_row)
        for cell in range(cells * cells):
            for bin_ in range(voting.bins):
                source, plane = cell * run + bin_ * pitch, cell * voting.bins + bin_
                _copy_row(block_row, source, out, plane, top // stride)
    return out


@inner_kernel
def _copy_row(source: Floats, start: int, planes: Floats, plane: int, row: int) -> None:
    """In whole vectors, unless the last would spill past the rows that are still to come."""
    _, rows, columns = planes.shape
    if (rows - 1 - row) * columns < lanes.COUNT:
        for x in range(columns):
            planes[plane, row, x] = source[start + x]
        return
    for x in range(0, columns, lanes.COUNT):
        lanes.store(planes, (plane * rows + row) * columns + x, lanes.load(source, start + x))
