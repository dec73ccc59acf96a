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
    def of(cls, stride: int, weights: Array) -> Pooling:
        return cls(stride, weights.astype(np.float32))


AT_ONCE = 3
"""So many rows of cells take their votes in one pass. The usual HOG has no more near a row."""


class Targets(NamedTuple):
    """The rows of cells that the present rows of pixels vote for."""

    starts: Indices
    keeps: Indices
    """A mask on the start of the sums so far. Zero reads zeros, so that none is ever cleared."""
    shares: Floats
    """(target, row)"""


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
    # A run of zeros, then (row of blocks in a ring, cell row, phase, step, column).
    sums = scratch(run + ring * cells * size + 4 * lanes.COUNT + side)
    targets, keeps = np.empty(ring * cells, np.int64), np.empty(ring * cells, np.int64)
    shares = np.empty((ring * cells, ROWS), np.float32)
    offsets, factors = np.empty(side, np.int64), np.empty(side, np.float32)
    pooled, done = scratch(max(run, 4 * lanes.COUNT)), 0

    for top in range(0, (rows - 1) * stride + side, ROWS):
        for y in range(top, min(top + ROWS, height)):
            vote_row(image, y, voting, work)
        count = 0
        for row in range(done, min((top + ROWS - 1) // stride + 1, rows)):
            for cell in range(cells):
                weights, y = pooling.weights[cell], top - row * stride
                targets[count] = run + (row % ring * cells + cell) * size
                keeps[count] = -1 if _any_before(weights, y) else 0
                count += _copy_shares(weights, y, shares[count])
        for first in range(0, count, AT_ONCE):
            own = Targets(targets[first:], keeps[first:], shares[first:])
            _pool_down(work, voting.bins, own, count - first, sums)

        while done < rows and done * stride + side <= top + ROWS:
            start = run + done % ring * cells * size
            for across in range(cells):
                taps = _taps(pooling.weights[across], stride, run, offsets, factors)
                for down in range(cells):
                    weighted_sum(sums, start + down * size, offsets, factors[:taps], pooled)
                    store_votes(pooled, work.pitch, voting.bins, out, down * cells + across, done)
            done += 1
    return out


@inner_kernel
def _any_before(weights: Floats, end: int) -> bool:
    """Whether a cell has had any votes, when its block has had so many rows."""
    found = False
    for row in range(min(end, len(weights))):
        found |= weights[row] != 0
    return found


@inner_kernel
def _copy_shares(weights: Floats, first: int, shares: Floats) -> bool:
    """A cell's weight for each of `ROWS` rows. False if none counts."""
    counts = False
    for row in range(ROWS):
        shares[row] = weights[first + row] if 0 <= first + row < len(weights) else 0
        counts |= shares[row] != 0
    return counts


@inner_kernel
def _pool_down(work: Workspace, bins: int, targets: Targets, count: int, sums: Floats) -> None:
    """A loop for each number of targets, so that none has a branch."""
    if count >= AT_ONCE:
        _add_steps(work, bins, targets, AT_ONCE, sums)
    elif count == 2:
        _add_steps(work, bins, targets, 2, sums)
    else:
        _add_steps(work, bins, targets, 1, sums)


@inner_kernel
def _add_steps(work: Workspace, bins: int, targets: Targets, count: int, sums: Floats) -> None:
    """Four rows of pixels stay in the registers while their steps are added to each target."""
    pitch, length = work.pitch, work.stride * work.pitch
    # As values, or they would be read again after each store.
    starts = targets.starts[0], targets.starts[count // 2], targets.starts[count - 1]
    keeps = targets.keeps[0], targets.keeps[count // 2], targets.keeps[count - 1]
    shares = _spread(targets, 0), _spread(targets, count // 2), _spread(targets, count - 1)
    for phase in range(work.stride):
        for column in range(0, pitch, lanes.COUNT):
            x, at = phase * pitch + column, phase * bins * pitch + column
            a, b = first_step(work, x, bins), first_step(work, x + length, bins)
            c, d = first_step(work, x + 2 * length, bins), first_step(work, x + 3 * length, bins)
            for step in range(bins):
                for index in range(count):
                    total = lanes.load(sums, (starts[index] + at & keeps[index]) + step * pitch)
                    for row in range(ROWS):
                        total += (a[0], b[0], c[0], d[0])[row] * shares[index][row]
                    lanes.store(sums, starts[index] + at + step * pitch, total)
                a, b, c, d = next_step(a), next_step(b), next_step(c), next_step(d)


@inner_kernel
def _spread(targets: Targets, index: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    own = targets.shares[index]
    return lanes.full(own[0]), lanes.full(own[1]), lanes.full(own[2]), lanes.full(own[3])


@inner_kernel
def _taps(cell: Floats, stride: int, run: int, offsets: Indices, weights: Floats) -> int:
    """List the columns that count for a cell, and count them."""
    count = phase = column = 0
    for weight in cell:
        offsets[count], weights[count] = phase * run + column, weight
        count += weight != 0
        phase, column = (phase + 1, column) if phase + 1 < stride else (0, column + 1)
    return count
