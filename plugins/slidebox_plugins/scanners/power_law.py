"""Cells at scales between exact ones (Dollár, Appel, Belongie and Perona, 2014).

On average over natural images, a channel at scale s is the resampled channel of scale 1 times
s to some power. Resampling cells costs far less than describing pixels.
"""

import math
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from slidebox import Array, Floats, Indices, Picture, SlideboxError, inner_kernel, kernel, lanes
from slidebox.components import CellDescriptor
from slidebox.images import Border
from slidebox.tracing import op
from slidebox_plugins.scanners.sheets import Sheet

BAND = 1 << 21
"""Pixels that are described at a time."""

type Place = tuple[tuple[float, float], tuple[float, float], tuple[int, int]]
"""The corner, the step and the size that `Picture.sample` takes."""


class ExactCells:
    """All the cells of one scale, made by the first thread that needs them."""

    def __init__(
        self,
        picture: Picture,
        descriptor: CellDescriptor,
        scale: float,
        spare: tuple[int, int],
        border: Border,
    ) -> None:
        """`spare` is how far past the picture's edge they reach, in pixels of this scale."""
        self.picture, self.descriptor, self.scale, self.border = picture, descriptor, scale, border
        self._pitch, self._inset = descriptor.step, descriptor.inset
        # How far before the edge the first cell's middle is: where an exact scan would put one.
        shift = descriptor.margin - self._inset
        self._lead = spare[0] + shift, spare[1] + shift
        self._lock = threading.Lock()
        self._cells: Floats | None = None

    @property
    def cells(self) -> Floats:
        with self._lock:
            if self._cells is None:
                self._cells = self._describe()
            return self._cells

    def _describe(self) -> Floats:
        bands = [
            self.descriptor.cells(self.picture.sample(*place, self.border))[:, :, :columns]
            for columns, place in self._bands()
        ]
        return np.ascontiguousarray(bands[0] if len(bands) == 1 else np.concatenate(bands, axis=1))

    def _bands(self) -> Iterator[tuple[int, Place]]:
        """For each band of rows: its columns of cells, and its pixels."""
        pitch, frame, scale = self._pitch, round(2 * self._inset), self.scale
        sides = zip((self.picture.width, self.picture.height), self._lead, strict=True)
        columns, rows = (
            max(math.ceil((side * scale + 2 * before) / pitch), 0) + 1 for side, before in sides
        )
        left, top = (-lead - self._inset for lead in self._lead)
        per_band = max(BAND // (columns * pitch * pitch), 16)
        for row in range(0, rows, per_band):
            size = (columns - 1) * pitch + frame, (min(per_band, rows - row) - 1) * pitch + frame
            corner = left / scale, (top + row * pitch) / scale
            yield columns, (corner, (1 / scale, 1 / scale), size)

    def resampled(self, sheet: Sheet, exponents: Array) -> Floats:
        """What `descriptor.cells` gives for the pixels of the sheet."""
        if len(exponents) not in (0, channels := self.cells.shape[-3]):
            raise SlideboxError(f"scanner.exponents must have {channels} values, or none.")
        placed = _placed(sheet, self.scale, self._lead, self._inset, self._pitch)
        return self._between(*placed, exponents)

    def _between(self, places: Array, frames: Indices, exponents: Array) -> Floats:
        return resample_cells(self.cells, places, frames, exponents)


@lru_cache(256)  # sheets last as long as their plan
def _placed(
    sheet: Sheet, scale: float, lead: tuple[float, float], inset: float, pitch: int
) -> tuple[Array, Indices]:
    """The middle of each tile's first cell and the step, and its frame, all in cells."""
    steps = scale * sheet.places[:, 2:]
    middles = scale * sheet.places[:, :2] + inset * steps + lead
    frame = round(2 * inset) - pitch
    return np.hstack([middles / pitch, steps]), (sheet.frames - (0, frame, frame)) // pitch


class TracedCells(ExactCells):
    """The same in an ONNX graph, as (1, channels, rows, columns)."""

    def _describe(self) -> Floats:
        images = [self.picture.sample(*place, self.border) for _, place in self._bands()]
        return np.concatenate(list(map(self.descriptor.cells_to_onnx, images)), axis=2)

    def _between(self, places: Array, frames: Indices, exponents: Array) -> Floats:
        ((x, y, step, _),), ((_, columns, rows),) = places.tolist(), frames.tolist()
        cells = self.cells * (step ** -exponents[:, None, None] if len(exponents) else 1.0)
        for axis, start, count in ((2, y, rows), (3, x, columns)):
            taps = [_neighbours(start + i * step, cells.shape[axis]) for i in range(count)]
            before, after, share = map(np.array, zip(*taps, strict=True))
            first, second = (op("Gather", cells, each, axis=axis) for each in (before, after))
            cells = first + (second - first) * (share[:, None] if axis == 2 else share)
        return cells


def fit_exponents(pictures: Iterable[Picture], descriptor: CellDescriptor) -> tuple[float, ...]:
    """For each channel, from how its mean size changes from one scale to half of it."""
    means = np.sum(
        [
            [
                np.abs(ExactCells(picture, descriptor, scale, (0, 0), "reflect").cells).mean(
                    axis=(1, 2)
                )
                for scale in (1, 0.5)
            ]
            for picture in pictures
        ],
        axis=0,
    )
    return tuple(np.log2((means[0] + 1e-3) / (means[1] + 1e-3)).clip(-4, 4).round(3).tolist())


@inner_kernel
def _neighbours(position: float, length: int) -> tuple[int, int, float]:
    """The two cells around a position, and the second one's share. The edge repeats."""
    position = min(max(position, 0.0), length - 1.0)
    before = int(position)
    return before, min(before + 1, length - 1), position - before


@kernel
def resample_cells(cells: Floats, places: Array, frames: Indices, exponents: Array) -> Floats:
    """As `Picture.side_by_side`, and corrected by the power law. Spare columns follow."""
    (channels, height, width), values = cells.shape, cells.reshape(-1)
    pitch = frames[-1, 0] + frames[-1, 1] + lanes.COUNT  # a row's last vector spills
    out = np.zeros((channels, frames[0, 2], pitch), np.float32)
    for index in range(len(places)):
        x, y, step = places[index, 0], places[index, 1], places[index, 2]
        start, columns, rows = frames[index, 0], frames[index, 1], frames[index, 2]
        vectors, shifts = -(-columns // lanes.COUNT), int(lanes.COUNT * max(step, 1)) + 3
        spans = np.empty((vectors, 2), np.int64)
        weights = np.zeros((vectors, shifts, lanes.COUNT), np.float32)
        _plan_row(x, step, columns, width, spans, weights)
        left = _neighbours(x, width)[0]
        span = _neighbours(x + (columns - 1) * step, width)[1] + 1 - left
        # Shifted vectors start before a row and end after it, where their weights are zero.
        blended = np.zeros(rows * span + 4 * lanes.COUNT + shifts, np.float32)
        above, below = np.empty(rows, np.int64), np.empty(rows, np.int64)
        shares = np.empty(rows)
        for row in range(rows):
            above[row], below[row], shares[row] = _neighbours(y + row * step, height)
        for channel in range(channels):
            gain = step ** -exponents[channel] if len(exponents) else 1.0
            plane = channel * height * width + left
            for row in range(rows):
                sources = plane + above[row] * width, plane + below[row] * width
                _blend(values, sources, shares[row], gain, blended, lanes.COUNT + row * span, span)
            for vector in range(vectors):
                at = lanes.COUNT + spans[vector, 0] - left, span
                to = channel * out.shape[1] * pitch + start + vector * lanes.COUNT, pitch
                _across(blended, at, weights[vector, : spans[vector, 1]], rows, out, to)
    return out


@inner_kernel
def _plan_row(
    start: float, step: float, count: int, length: int, spans: Indices, weights: Floats
) -> None:
    """Interpolation along a row, for each vector of results: as weights on shifted vectors.

    With a step near 1, a few shifts cover all the lanes, and nothing has to be gathered. `spans`
    gets the first shift of each, and their number.
    """
    for vector in range(len(spans)):
        used, first, shifts = min(lanes.COUNT, count - vector * lanes.COUNT), length, 0
        for lane in range(used):
            position = start + (vector * lanes.COUNT + lane) * step
            first = min(first, _neighbours(position, length)[0] - lane)
        for lane in range(used):
            before, after, share = _neighbours(start + (vector * lanes.COUNT + lane) * step, length)
            weights[vector, before - lane - first, lane] += 1 - share
            weights[vector, after - lane - first, lane] += share
            shifts = max(shifts, after - lane - first + 1)
        spans[vector, 0], spans[vector, 1] = first, shifts


@inner_kernel
def _blend(
    values: Floats,
    sources: tuple[int, int],
    share: float,
    gain: float,
    out: Floats,
    to: int,
    count: int,
) -> None:
    """Between two rows, which start at the `sources`."""
    (upper, lower), first, second = (
        sources,
        np.float32(gain * (1 - share)),
        np.float32(gain * share),
    )
    if count < lanes.COUNT:
        for i in range(count):
            out[to + i] = first * values[upper + i] + second * values[lower + i]
        return
    for start in range(0, count, lanes.COUNT):
        i = min(start, count - lanes.COUNT)
        total = first * lanes.load(values, upper + i) + second * lanes.load(values, lower + i)
        lanes.store(out, to + i, total)


@inner_kernel
def _across(
    source: Floats,
    at: tuple[int, int],
    weights: Floats,
    rows: int,
    out: Floats,
    to: tuple[int, int],
) -> None:
    """One vector of each row. `at` and `to` are a start and a pitch. Rows share the weights."""
    for top in range(0, rows, 4):
        four = top, min(top + 1, rows - 1), min(top + 2, rows - 1), min(top + 3, rows - 1)
        a = b = c = d = lanes.full(0)
        for shift in range(len(weights)):
            weight, first = lanes.load(weights, shift * lanes.COUNT), at[0] + shift
            a += weight * lanes.load(source, first + four[0] * at[1])
            b += weight * lanes.load(source, first + four[1] * at[1])
            c += weight * lanes.load(source, first + four[2] * at[1])
            d += weight * lanes.load(source, first + four[3] * at[1])
        for index in range(4):
            lanes.store(out, to[0] + four[index] * to[1], (a, b, c, d)[index])
