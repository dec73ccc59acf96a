"""From pixels to votes for orientations, one row at a time.

Rows are dealt into phases: pixel x goes to phase x % stride, column x // stride. A vector then
holds the same pixel of neighbouring blocks, so that pooling needs no shuffles.
"""

import math
from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, inner_kernel, kernel, lanes
from slidebox.kernels import Lanes, round_up, scratch

type Taps = tuple[tuple[int, int, float], ...]
"""A small filter, as (x, y, weight) from the pixel. As a tuple, its loop is unrolled.

The weights add up to zero.
"""
ROWS = 4
"""How many rows of votes are kept."""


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
    ring: int
    """How many rows `tones` keeps: a power of two."""
    phases: int
    """In `tones`, those past the stride repeat the first, one column on."""
    tones: Floats
    """(channel, row in a ring, phase, column): pixel values after gamma."""
    positions: Floats
    """(row in a ring of `ROWS`, phase, column): each angle, in bins from the first one's centre."""
    strengths: Floats
    """The same for what each vote is worth."""
    diagonals: Floats
    """(phase, column): the diagonal that is nearest to each gradient, in turns."""


@kernel
def workspace_for(image: Array, voting: Voting, stride: int) -> Workspace:
    pitch = round_up(round_up(image.shape[2], stride) // stride, lanes.COUNT)
    ring, phases = 4, max(stride + 2 * voting.reach, round_up(stride, 4))
    while ring <= 2 * voting.reach:
        ring *= 2
    return Workspace(
        stride,
        pitch,
        image.reshape(-1),
        np.zeros((pitch + 1) * stride + 4, image.dtype),
        ring,
        phases,
        scratch(len(image) * ring * phases * pitch + lanes.COUNT),
        scratch(ROWS * stride * pitch),
        scratch(ROWS * stride * pitch),
        scratch(stride * pitch),
    )


@inner_kernel
def vote_row(image: Array, y: int, voting: Voting, work: Workspace) -> None:
    """The votes of row `y`, counted inside a border of `voting.reach`. Ask for rows in order."""
    newest, length = y + 2 * voting.reach, work.stride * work.pitch
    for row in range(newest if y else 0, newest + 1):
        _store_tones(image, row, voting, work)
    first = y % ROWS * length
    positions, strengths = work.positions[first:][:length], work.strengths[first:][:length]
    if len(image) == 3:  # as a constant, which unrolls the loop over them
        _strongest_gradients(3, y, voting, work, positions, strengths)
    elif len(image) == 1:
        _strongest_gradients(1, y, voting, work, positions, strengths)
    else:
        _strongest_gradients(len(image), y, voting, work, positions, strengths)
    _to_bins(voting, work.diagonals, positions, strengths)


@inner_kernel
def _store_tones(image: Array, y: int, voting: Voting, work: Workspace) -> None:
    stride, pitch = work.stride, work.pitch
    for channel in range(len(image)):
        source, first = work.pixels, (channel * image.shape[1] + y) * image.shape[2]
        if first + len(work.last_row) > len(source):
            for x in range(image.shape[2]):
                work.last_row[x] = source[first + x]
            source, first = work.last_row, 0
        start = (channel * work.ring + (y & work.ring - 1)) * work.phases * pitch
        for phase in range(0, stride, 4):
            for column in range(0, pitch, lanes.COUNT):
                a, b, c, d = lanes.load_four(source, first + column * stride + phase, stride)
                if voting.root:
                    a, b, c, d = lanes.sqrt(a), lanes.sqrt(b), lanes.sqrt(c), lanes.sqrt(d)
                at = start + phase * pitch + column
                lanes.store(work.tones, at, a)
                lanes.store(work.tones, at + pitch, b)
                lanes.store(work.tones, at + 2 * pitch, c)
                lanes.store(work.tones, at + 3 * pitch, d)
        for at in range(start, start + 2 * voting.reach * pitch, lanes.COUNT):
            lanes.store(work.tones, at + stride * pitch, lanes.load(work.tones, at + 1))


@inner_kernel
def _filter(work: Workspace, at: int, y: int, taps: Taps) -> Lanes:
    """Over the weight of the last tap, which leaves only a difference of two."""
    total = _tone(work, at, y, taps[-1])
    if len(taps) == 2:
        return total - _tone(work, at, y, taps[0])
    for index in range(len(taps) - 1):
        total += taps[index][2] / taps[-1][2] * _tone(work, at, y, taps[index])
    return total


@inner_kernel
def _tone(work: Workspace, at: int, y: int, tap: tuple[int, int, float]) -> Lanes:
    row = y + tap[1] & work.ring - 1
    return lanes.load(work.tones, at + (row * work.phases + tap[0]) * work.pitch)


@inner_kernel
def _gradient(work: Workspace, at: int, y: int, voting: Voting) -> tuple[Lanes, Lanes, Lanes]:
    dx, dy = _filter(work, at, y, voting.along_x), _filter(work, at, y, voting.along_y)
    # Unfused, so that channels with dx and dy swapped tie exactly.
    return dx, dy, lanes.rounded(dx * dx) + lanes.rounded(dy * dy)


@inner_kernel
def _strongest_gradients(
    channels: int, y: int, voting: Voting, work: Workspace, tangents: Floats, energies: Floats
) -> None:
    """Each pixel's gradient, from the channel where it is largest.

    Its angle is left as the nearest diagonal, and the tangent of the angle from there.
    """
    per_channel, middle = work.ring * work.phases * work.pitch, y + voting.reach
    # Opaque, or they would be built anew in each pass.
    tiny, eighth = lanes.rounded(lanes.full(1e-30)), lanes.rounded(lanes.full(0.125))
    quarter = eighth + eighth
    for x in range(0, len(tangents), lanes.COUNT):
        at = x + voting.reach * work.pitch
        best_dx, best_dy, best_energy = _gradient(work, at, middle, voting)
        for channel in range(1, channels):
            dx, dy, energy = _gradient(work, at + channel * per_channel, middle, voting)
            weaker = energy < best_energy  # ties go to blue, as in OpenCV
            best_dx, best_dy = lanes.where(weaker, best_dx, dx), lanes.where(weaker, best_dy, dy)
            best_energy = lanes.where(weaker, best_energy, energy)
        across, down = lanes.absolute(best_dx), lanes.absolute(best_dy)
        tangent = (down - across) / (down + across + tiny)
        diagonal = lanes.times_sign(quarter - lanes.times_sign(eighth, best_dx), best_dy)
        lanes.store(tangents, x, lanes.times_sign(lanes.times_sign(tangent, best_dx), best_dy))
        lanes.store(work.diagonals, x, diagonal)
        lanes.store(energies, x, best_energy)


@inner_kernel
def _arctangent(tangent: Lanes) -> Lanes:
    """In turns. From -1 to 1 it is within 2e-6, and at both ends it is right."""
    square = tangent * tangent
    fourth = square * square
    late = 0.02855054 - 0.01336364 * square + 0.00322222 * fourth
    return (0.15913194 - 0.05254106 * square + late * fourth) * tangent


@inner_kernel
def bin_scale(voting: Voting) -> tuple[float, float]:
    """Bins to a radian, and where they start. An angle's lower bin is the floor of its place."""
    per_radian = voting.bins / (2 * math.pi if voting.signed else math.pi)
    # Without interpolation, half a bin further on makes the bin below the nearest one.
    # The hair more puts angles on the edge of a bin, such as 0 and pi, all on one side.
    return per_radian, voting.first_centre - (0 if voting.interpolate else 0.5001)


@inner_kernel
def _to_bins(voting: Voting, diagonals: Floats, positions: Floats, strengths: Floats) -> None:
    """In place, from tangents and energies. The root is taken here, where the divider is idle."""
    periods, gain = 1 if voting.signed else 2, voting.along_x[-1][2]
    # A negative gain turns the gradient round.
    origin = bin_scale(voting)[1] / voting.bins - (gain < 0) * periods / 2
    for x in range(0, len(positions), lanes.COUNT):
        turns = lanes.load(diagonals, x) + _arctangent(lanes.load(positions, x))
        place = turns * periods - origin
        lanes.store(positions, x, (place - lanes.floor(place)) * voting.bins)
        lanes.store(strengths, x, lanes.sqrt(lanes.load(strengths, x)))
    if voting.interpolate and voting.power == 1 and gain == 1:
        return
    for x in range(0, len(positions), lanes.COUNT):
        position, strength = lanes.load(positions, x), abs(gain) * lanes.load(strengths, x)
        lanes.store(positions, x, position if voting.interpolate else lanes.floor(position))
        strength = lanes.sqrt(strength) if voting.power == 0.5 else strength
        lanes.store(strengths, x, strength * strength if voting.power == 2 else strength)


type Stairs = tuple[Lanes, Lanes, Lanes]
"""The height of a step, that of a whole later one, and the sum of all that are left."""


@inner_kernel
def first_step(work: Workspace, at: int, bins: int) -> Stairs:
    """For a vector of pixels: step n is the sum of their votes for the bins from n on.

    A step costs less than a vote, and sums of steps have sums of votes as their differences.
    """
    strength = lanes.load(work.strengths, at)
    rest = strength * lanes.load(work.positions, at)
    # Past the last bin's centre, a share goes round to the first bin.
    return strength, lanes.minimum(strength, bins * strength - rest), rest


@inner_kernel
def next_step(stairs: Stairs) -> Stairs:
    _, whole, rest = stairs
    step = lanes.minimum(rest, whole)
    return step, whole, rest - step


@inner_kernel
def store_votes(steps: Floats, pitch: int, bins: int, out: Floats, cell: int, row: int) -> None:
    """A row of a cell's planes in `out`, from sums of steps that are `pitch` apart."""
    _, rows, columns = out.shape
    last = (rows - 1 - row) * columns < lanes.COUNT  # no vector may spill into the next plane
    for bin_ in range(bins):
        start = ((cell * bins + bin_) * rows + row) * columns
        for x in range(0, columns, lanes.COUNT):
            vote = lanes.load(steps, bin_ * pitch + x)
            if bin_ + 1 < bins:
                vote -= lanes.load(steps, (bin_ + 1) * pitch + x)
            if last and x + lanes.COUNT > columns:
                lanes.store_some(out, start + x, vote, columns - x)
            else:
                lanes.store(out, start + x, vote)
