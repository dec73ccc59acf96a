"""From votes to histograms, with weights that are separable in x and y."""

import math
from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel, lanes
from slidebox.kernels import Lanes, scratch, weighted_sum
from slidebox_plugins.descriptors.gradients.votes import (
    ROWS,
    Voting,
    Workspace,
    first_step,
    next_step,
    store_votes,
    vote_row,
    workspace_for,
)


class Pooling(NamedTuple):
    """Blocks `stride` pixels apart, the same in x and y."""

    stride: int
    weights: Floats
    """(cells, pixels): along one side of a block, how much each pixel counts for each cell."""

    @classmethod
    def of(cls, stride: int, weights: Array) -> "Pooling":
        return cls(stride, weights.astype(np.float32))


AT_ONCE = 3
"""So many rows of cells take their votes in one pass. The usual HOG has no more near a row."""
Rows = tuple[Lanes, Lanes, Lanes, Lanes]


@kernel
def histograms(image: Array, voting: Voting, pooling: Pooling) -> Floats:
    """A plane of blocks for each (cell row, cell column, bin).

    Blocks start inside a border of `voting.reach`. Votes are pooled along y as they are cast, and
    along x once a row of blocks is complete, so that nothing leaves the cache.
    """
    height, width = image.shape[1] - 2 * voting.reach, image.shape[2] - 2 * voting.reach
    stride, (cells, side) = pooling.stride, pooling.weights.shape
    rows, columns = (height - side) // stride + 1, (width - side) // stride + 1
    out = np.empty((cells * cells * voting.bins, rows, columns), np.float32)

    work = workspace_for(image, voting, stride)
    run = voting.bins * work.pitch
    ring, size = -(-(side + ROWS - math.gcd(ROWS, stride)) // stride), stride * run
    # (row of blocks in a ring, cell row, phase, step, column)
    sums = scratch(ring * cells * size + 4 * lanes.COUNT + side)
    targets, shares = np.empty(ring * cells, np.int64), scratch(ring * cells * ROWS * lanes.COUNT)
    offsets, weights = np.empty(side, np.int64), np.empty(side, np.float32)
    pooled, done = scratch(max(run, 4 * lanes.COUNT)), 0

    for top in range(0, (rows - 1) * stride + side, ROWS):
        for y in range(top, min(top + ROWS, height)):
            vote_row(image, y, voting, work)
        count = 0
        for row in range(done, min((top + ROWS - 1) // stride + 1, rows)):
            for cell in range(cells):
                targets[count] = (row % ring * cells + cell) * size
                count += _spread(pooling.weights[cell], top - row * stride, shares, count)
        for first in range(0, count, AT_ONCE):
            own = targets[first : min(first + AT_ONCE, count)]
            _pool_down(work, voting.bins, own, shares[first * ROWS * lanes.COUNT :], sums)

        while done < rows and done * stride + side <= top + ROWS:
            start = done % ring * cells * size
            for across in range(cells):
                taps = _taps(pooling.weights[across], stride, run, offsets, weights)
                for down in range(cells):
                    weighted_sum(sums, start + down * size, offsets, weights[:taps], pooled)
                    store_votes(pooled, work.pitch, voting.bins, out, down * cells + across, done)
            finished = sums[start : start + cells * size]
            for i in range(len(finished)):
                finished[i] = 0
            done += 1
    return out


@inner_kernel
def _spread(weights: Floats, first: int, shares: Floats, target: int) -> bool:
    """A cell's weight for each of `ROWS` rows, in all the lanes. False if none counts."""
    counts = False
    for row in range(ROWS):
        weight = weights[first + row] if 0 <= first + row < len(weights) else np.float32(0)
        lanes.store(shares, (target * ROWS + row) * lanes.COUNT, lanes.full(weight))
        counts |= weight != 0
    return counts


@inner_kernel
def _pool_down(work: Workspace, bins: int, targets: Indices, shares: Floats, sums: Floats) -> None:
    """A loop for each number of targets, so that none has a branch."""
    if len(targets) == 3:
        _add_steps(work, bins, (targets[0], targets[1], targets[2]), shares, sums)
    elif len(targets) == 2:
        _add_steps(work, bins, (targets[0], targets[1]), shares, sums)
    else:
        _add_steps(work, bins, (targets[0],), shares, sums)


@inner_kernel
def _add_steps(
    work: Workspace, bins: int, targets: tuple[int, ...], shares: Floats, sums: Floats
) -> None:
    """Four rows of pixels stay in the registers while their steps are added to each target."""
    pitch, length = work.pitch, work.stride * work.pitch
    for phase in range(work.stride):
        for column in range(0, pitch, lanes.COUNT):
            x, at = phase * pitch + column, phase * bins * pitch + column
            a, b = first_step(work, x, bins), first_step(work, x + length, bins)
            c, d = first_step(work, x + 2 * length, bins), first_step(work, x + 3 * length, bins)
            for _ in range(bins):
                for index in range(len(targets)):
                    _add_rows((a[0], b[0], c[0], d[0]), shares, index, sums, targets[index] + at)
                a, b, c, d = next_step(a), next_step(b), next_step(c), next_step(d)
                at += pitch


@inner_kernel
def _add_rows(rows: Rows, shares: Floats, target: int, sums: Floats, at: int) -> None:
    total = lanes.load(sums, at)
    for row in range(ROWS):
        total += rows[row] * lanes.load(shares, (target * ROWS + row) * lanes.COUNT)
    lanes.store(sums, at, total)


@inner_kernel
def _taps(cell: Floats, stride: int, run: int, offsets: Indices, weights: Floats) -> int:
    """List the columns that count for a cell, and count them."""
    count = phase = column = 0
    for weight in cell:
        offsets[count], weights[count] = phase * run + column, weight
        count += weight != 0
        phase, column = (phase + 1, column) if phase + 1 < stride else (0, column + 1)
    return count
