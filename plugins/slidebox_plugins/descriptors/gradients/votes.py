"""From pixels to votes for orientations, one row at a time.

Rows are dealt into phases: pixel x goes to phase x % stride, column x // stride. A vector then
holds the same pixel of neighbouring blocks, so that pooling needs no shuffles.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel, lanes
from slidebox.kernels import Lanes, round_up, scratch

Taps: TypeAlias = tuple[tuple[int, int, float], ...]
"""A small filter, as (x, y, weight) from the pixel. As a tuple, its loop is unrolled."""


class Voting(NamedTuple):
    """How a pixel votes."""

    bins: int
    signed: bool
    first_centre: float
    """Where the first bin's centre lies, in bins from angle zero."""
    interpolate: bool = True
    root: bool = False
    """Take the square root of pixel values first."""
    power: float = 1.0
    """The vote is the gradient's magnitude to this power: 0.5, 1 or 2."""
    reach: int = 1
    """How far the taps reach from the pixel."""
    along_x: Taps = ((-1, 0, -1.0), (1, 0, 1.0))
    along_y: Taps = ((0, -1, -1.0), (0, 1, 1.0))


class Workspace(NamedTuple):
    """Rows that `vote_row` reuses, small enough to stay in the cache."""

    stride: int
    pitch: int
    """The columns of a phase, in whole vectors."""
    pixels: Array
    """The image, flat. Whole vectors read past a row's end, into the next row."""
    last_row: Array
    """A copy of a row that has too little after it for that."""
    tones: Floats
    """(channel, row in a ring, phase, column): pixel values after gamma."""
    slots: Indices
    """(row, pixel) -> where in a channel's `tones` that pixel of the first block is."""
    dx: Floats
    dy: Floats
    votes: Floats
    """(phase, bin, column): the result."""


@kernel
def workspace_for(image: Array, voting: Voting, stride: int) -> Workspace:
    pitch = round_up(round_up(image.shape[2], stride) // stride, lanes.COUNT)
    ring, row = 2 * voting.reach + 1, stride * pitch
    slots = np.empty((2 * ring, stride + 2 * voting.reach), np.int64)
    for y in range(slots.shape[0]):
        for x in range(slots.shape[1]):
            slots[y, x] = y % ring * row + x % stride * pitch + x // stride
    spare = 8 * lanes.COUNT + 2 * pitch  # read for columns past the image, which are dropped
    return Workspace(
        stride,
        pitch,
        image.reshape(-1),
        np.zeros(row + stride, image.dtype),
        scratch(len(image) * ring * row + spare),
        slots,
        scratch(row),
        scratch(row),
        scratch(row * voting.bins + spare),
    )


@inner_kernel
def vote_row(image: Array, y: int, voting: Voting, work: Workspace) -> None:
    """The votes of row `y`, counted inside a border of `voting.reach`. Ask for rows in order."""
    newest = y + 2 * voting.reach
    for row in range(newest if y else 0, newest + 1):
        _store_tones(image, row, voting, work)
    _strongest_gradients(len(image), y, voting, work)
    _cast_votes(voting, work)


@inner_kernel
def _store_tones(image: Array, y: int, voting: Voting, work: Workspace) -> None:
    ring, stride = 2 * voting.reach + 1, work.stride
    for channel in range(len(image)):
        source, first = work.pixels, (channel * image.shape[1] + y) * image.shape[2]
        if first + len(work.last_row) > len(source):
            for x in range(image.shape[2]):
                work.last_row[x] = source[first + x]
            source, first = work.last_row, 0
        start = (channel * ring + y % ring) * stride * work.pitch
        for column in range(0, work.pitch, lanes.COUNT):
            for phase in range(stride):
                tone = lanes.load_every(source, first + column * stride + phase, stride)
                tone = lanes.sqrt(tone) if voting.root else tone
                lanes.store(work.tones, start + phase * work.pitch + column, tone)


@inner_kernel
def _filter(tones: Floats, at: int, slots: Indices, x: int, y: int, taps: Taps) -> Lanes:
    total = lanes.full(0)
    for tap_x, tap_y, weight in taps:
        total += weight * lanes.load(tones, at + slots[np.uint64(y + tap_y), np.uint64(x + tap_x)])
    return total


@inner_kernel
def _strongest_gradients(channels: int, y: int, voting: Voting, work: Workspace) -> None:
    """Each pixel's gradient, from the channel where it is largest."""
    ring = 2 * voting.reach + 1
    centre_y, per_channel = y % ring + voting.reach, ring * work.stride * work.pitch
    for phase in range(work.stride):
        centre_x = phase + voting.reach
        for column in range(0, work.pitch, lanes.COUNT):
            best_dx = best_dy = best_energy = lanes.full(0)
            for channel in range(channels - 1, -1, -1):  # ties go to blue, as in OpenCV
                at = channel * per_channel + column
                dx = _filter(work.tones, at, work.slots, centre_x, centre_y, voting.along_x)
                dy = _filter(work.tones, at, work.slots, centre_x, centre_y, voting.along_y)
                # Unfused, so that channels with dx and dy swapped tie exactly.
                energy = lanes.rounded(dx * dx) + lanes.rounded(dy * dy)
                stronger = energy > best_energy
                best_dx = lanes.where(stronger, dx, best_dx)
                best_dy = lanes.where(stronger, dy, best_dy)
                best_energy = lanes.where(stronger, energy, best_energy)
            lanes.store(work.dx, phase * work.pitch + column, best_dx)
            lanes.store(work.dy, phase * work.pitch + column, best_dy)


@inner_kernel
def _angle(dx: Lanes, dy: Lanes) -> Lanes:
    """From 0 to 2 pi, within 2e-5, by Hastings' polynomial for the arctangent."""
    x, y = lanes.absolute(dx), lanes.absolute(dy)
    steep = y > x
    ratio = lanes.where(steep, x, y) / (lanes.where(steep, y, x) + 1e-30)
    square = ratio * ratio
    series = ((0.0208351 * square - 0.0851330) * square + 0.1801410) * square - 0.3302995
    angle = (series * square + 0.9998660) * ratio
    angle = lanes.where(steep, math.pi / 2 - angle, angle)
    angle = lanes.where(dx < 0, math.pi - angle, angle)
    return lanes.where(dy < 0, 2 * math.pi - angle, angle)


@inner_kernel
def bin_scale(voting: Voting) -> tuple[float, float]:
    """Bins to a radian, and where they start. An angle's lower bin is the floor of its place."""
    per_radian = voting.bins / (2 * math.pi if voting.signed else math.pi)
    # Without interpolation, half a bin further on makes the bin below the nearest one.
    # The hair more puts angles on the edge of a bin, such as 0 and pi, all on one side.
    return per_radian, voting.first_centre - (0 if voting.interpolate else 0.5001)


@inner_kernel
def _cast_votes(voting: Voting, work: Workspace) -> None:
    """Split each pixel's vote between the two bins nearest to its angle."""
    bins, pitch = voting.bins, work.pitch
    per_radian, origin = bin_scale(voting)
    positions, strengths = work.dx, work.dy  # each replaces a value that is no longer needed
    for at in range(0, len(work.dx), lanes.COUNT):
        dx, dy = lanes.load(work.dx, at), lanes.load(work.dy, at)
        energy = dx * dx + dy * dy
        strength = energy if voting.power == 2 else lanes.sqrt(energy)
        lanes.store(strengths, at, lanes.sqrt(strength) if voting.power == 0.5 else strength)
        lanes.store(positions, at, _angle(dx, dy) * per_radian - origin)

    for phase in range(work.stride):
        for column in range(0, pitch, lanes.COUNT):
            position = lanes.load(positions, phase * pitch + column)
            strength = lanes.load(strengths, phase * pitch + column)
            lower = lanes.floor(position)
            upper_vote = strength * (position - lower) if voting.interpolate else lanes.full(0)
            lower_vote = strength - upper_vote
            lower -= bins * lanes.floor((lower + 0.5) * (1 / bins))
            is_upper, current = lower == bins - 1, lanes.full(0)
            for bin_ in range(bins):
                is_lower = lower == current
                vote = lanes.where(is_lower, lower_vote, lanes.where(is_upper, upper_vote, 0))
                lanes.store(work.votes, (phase * bins + bin_) * pitch + column, vote)
                is_upper, current = is_lower, current + 1
