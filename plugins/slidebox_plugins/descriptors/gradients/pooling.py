"""From votes to histograms, with weights that are separable in x and y."""

from typing import NamedTuple

import numpy as np

from slidebox import (
    Array,
    Floats,
    Indices,
    inner_kernel,
    kernel,
    lanes,
    scratch,
    weighted_sum,
)
from slidebox_plugins.descriptors.gradients.votes import Voting, vote_row, workspace_for


class Pooling(NamedTuple):
    """Blocks `stride` pixels apart, the same in x and y."""

    stride: int
    weights: Floats
    """(cells, pixels): along one side of a block, how much each pixel counts for each cell."""
    support: Indices
    """(cells, 2): the range of pixels whose weight is not zero."""

    @classmethod
    def of(cls, stride: int, weights: Array) -> "Pooling":
        support = [(used[0], used[-1] + 1) for used in map(np.flatnonzero, weights)]
        return cls(stride, weights.astype(np.float32), np.array(support, np.int64))


@inner_kernel
def _pool(source: Floats, offsets: Indices, pooling: Pooling, cell: int, out: Floats) -> None:
    first, last = pooling.support[cell, 0], pooling.support[cell, 1]
    weighted_sum(source, 0, offsets[first:last], pooling.weights[cell][first:last], out)


@kernel
def histograms(image: Array, voting: Voting, pooling: Pooling) -> Floats:
    """A plane of blocks for each (cell row, cell column, bin).

    Blocks start inside a border of `voting.reach`. Rows are pooled along x as they are voted,
    and along y once a row of blocks is complete, so that nothing leaves the cache.
    """
    height, width = image.shape[1] - 2 * voting.reach, image.shape[2] - 2 * voting.reach
    stride, (cells, side) = pooling.stride, pooling.weights.shape
    rows, columns = (height - side) // stride + 1, (width - side) // stride + 1
    planes = cells * cells * voting.bins
    out = np.empty(planes * rows * columns, np.float32)

    work = workspace_for(image, voting, stride)
    pitch, run = work.pitch, max(voting.bins * work.pitch, 4 * lanes.COUNT)
    across, down = np.empty(side, np.int64), np.empty(side, np.int64)
    for x in range(side):
        across[x] = x % stride * voting.bins * pitch + x // stride
    pooled = scratch(side * cells * run)  # a ring of the last rows, as (row, cell, bin, column)
    block_row = scratch(cells * run)

    for y in range((rows - 1) * stride + side):
        vote_row(image, y, voting, work)
        for cell_x in range(cells):
            start = (y % side * cells + cell_x) * run
            _pool(work.votes, across, pooling, cell_x, pooled[start : start + run])

        top = y + 1 - side
        if top < 0 or top % stride:
            continue
        for pixel in range(side):
            down[pixel] = (top + pixel) % side * cells * run
        for cell_y in range(cells):
            _pool(pooled, down, pooling, cell_y, block_row)
            for cell_x in range(cells):
                for bin_ in range(voting.bins):
                    plane = (cell_y * cells + cell_x) * voting.bins + bin_
                    target = (plane * rows + top // stride) * columns
                    _copy(block_row, cell_x * run + bin_ * pitch, out, target, columns)
    return out.reshape(planes, rows, columns)


@inner_kernel
def _copy(source: Floats, start: int, target: Floats, at: int, count: int) -> None:
    if count < lanes.COUNT:
        for x in range(count):
            target[at + x] = source[start + x]
        return
    for step in range(0, count, lanes.COUNT):
        x = min(step, count - lanes.COUNT)
        lanes.store(target, at + x, lanes.load(source, start + x))
