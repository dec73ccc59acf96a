"""Turned boxes in a graph."""

from typing import Any

import numpy as np

from slidebox.boxes.aligned import boxes_around, centres, sizes, volumes
from slidebox.boxes.turned import corners_of, rotate, split_turned, turned_boxes
from slidebox.support.arrays import Array, Boxes
from slidebox.tracing.detections import TracedDetections, traced_winners
from slidebox.tracing.graph import op
from slidebox.tracing.picture import TracedPicture

TILE, TILES_ACROSS = 2048, 32
"""Wide enough for any crop, and few enough for float32 to keep a hundredth of a pixel."""
OCTAVES = 6


class TracedMosaic(TracedPicture):
    """A `Mosaic` that is never drawn: a pixel is made when a sample reads it."""

    def __init__(self, source: TracedPicture, turned: Boxes, steps: Array) -> None:
        self.source, self.turned_boxes, self.steps = source, turned, steps
        self.channels, self.width, self.height = source.channels, TILE * TILES_ACROSS, 2**20
        self._sizes = np.array([[self.height], [self.width]]) >> np.arange(OCTAVES)
        tiles = op("Range", 0, op("Size", steps), 1)
        self._middles = (
            np.column_stack([tiles % TILES_ACROSS, tiles // TILES_ACROSS]) + 0.5
        ) * TILE
        self.boxes = boxes_around(self._middles, split_turned(turned)[1] / steps[:, None])

    def in_colour(self, colour: bool) -> TracedPicture:
        return TracedMosaic(self.source.in_colour(colour), self.turned_boxes, self.steps)

    def pixels(self, octave: Any, x: Any, y: Any) -> Any:
        x, y = (x + 0.5) * 2.0**octave, (y + 0.5) * 2.0**octave
        tiles = self._tiles(np.column_stack([x[:, 0, 0], y[:, 0, 0]]))
        (middles, _, angles), steps = split_turned(self.turned_boxes[tiles]), self.steps[tiles]
        right, down = (rotate(steps[:, None] * unit, angles)[:, None, None] for unit in np.eye(2))
        own = self._middles[tiles][:, None, None]
        points = middles[:, None, None] + (x - own[..., 0])[..., None] * right
        points = points + (y - own[..., 1])[..., None] * down
        return self.source.between_pixels(points, steps * 2.0 ** octave[:, 0, 0])

    def _tiles(self, points: Array) -> Array:
        tiles: Array = (points // TILE @ np.array([1, TILES_ACROSS])).astype(np.int64)
        return tiles

    def to_source(self, boxes: Boxes) -> Boxes:
        """Upright boxes in the tiles, as turned boxes in the source."""
        tiles = self._tiles(centres(boxes))
        (middles, _, angles), steps = (
            split_turned(self.turned_boxes[tiles]),
            self.steps[tiles, None],
        )
        shifts = rotate((centres(boxes) - self._middles[tiles]) * steps, angles)
        return turned_boxes(middles + shifts, sizes(boxes) * steps, angles)


def turned_overlaps(boxes: Boxes) -> tuple[Array, Array]:
    """For each pair, what they share: of their union, and of the smaller."""
    middles, sides, angles = split_turned(boxes)
    # The corners of every box (the second axis), as seen along the sides of each (the first).
    seen = rotate(corners_of(boxes) - middles[:, None, None], -angles[:, None, None])
    halves, areas = sides[:, None, None] / 2, volumes(boxes[:, :4])
    shared = np.abs(_edge_areas(seen, seen[:, :, [1, 2, 3, 0]], halves).sum(axis=2))
    return shared / (areas[:, None] + areas - shared), shared / np.minimum(areas[:, None], areas)


def _edge_areas(starts: Array, ends: Array, halves: Array) -> Any:
    """`_edge_area` of the turned boxes' kernel."""
    (x0, y0), (x1, y1), (width, height) = ((a[..., 0], a[..., 1]) for a in (starts, ends, halves))
    start, end = x0.clip(-width, width), x1.clip(-width, width)
    slope = (y1 - y0) / np.where(start == end, 1, x1 - x0)
    first, last = y0 + (start - x0) * slope, y0 + (end - x0) * slope
    low, high = np.minimum(first, last), np.maximum(first, last)
    bottom, top = low.clip(-height, height), high.clip(-height, height)
    total = (high - top) * top + (top - bottom) * (top + bottom) / 2 + (bottom - low) * bottom
    return (end - start) * np.where(bottom == top, top, total / (high - low))


def turned_survivors(
    found: TracedDetections, of_union: float, of_smaller: float, within_classes: bool = True
) -> TracedDetections:
    """`turned_nms` of at least one detection."""
    found = found.ranked()
    union, smaller = turned_overlaps(found.boxes)
    same = (union > of_union) | (smaller > of_smaller + 1e-3)  # rounding must not pass a limit of 1
    if within_classes:
        same &= found.classes[:, None] == found.classes
    return found[traced_winners(found, same.__getitem__) == found.places]
