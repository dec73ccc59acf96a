"""Turned boxes, cut out upright and laid side by side, for code that knows no angles."""

import numpy as np
from attrs import frozen

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.boxes.turned import rotate, split_turned, turned_boxes
from slidebox.images.picture import Picture
from slidebox.images.raster import as_image
from slidebox.support.arrays import Array, Boxes, Indices, as_numbers

WIDTH = 1024


@frozen(eq=False)
class Mosaic:
    """An image with a tile for each turned box, whose object stands upright in its middle."""

    image: Array
    tiles: Boxes
    boxes: Boxes
    """The objects, in the pixels of `image`."""
    turned: Boxes
    steps: Array
    """The source's pixels to one of each tile's."""

    @classmethod
    def of(cls, picture: Picture, turned: Boxes, steps: Array, extents: Array) -> Mosaic:
        """`extents` are the least width and height of each tile."""
        middles, sides, angles = split_turned(turned)
        tiles = _shelved(2 * np.ceil(extents / 2).astype(np.int64))
        width, height = tiles[:, 2:].max(axis=0, initial=32)
        planes = np.zeros((picture.channels, height, width), np.uint8)
        picture.sample_turned(np.column_stack([middles, steps, angles]), tiles, planes)
        places = as_numbers(tiles)
        boxes = boxes_around(centres(places), sides / steps[:, None])
        return cls(as_image(np.moveaxis(planes, 0, 2)), places, boxes, turned, steps)

    def to_source(self, boxes: Boxes) -> Boxes:
        """Boxes in `image`, as turned boxes in the source. Each goes by the tile nearest to it."""
        (x, y), (x1, y1, x2, y2) = centres(boxes).T[..., None], self.tiles.T
        outside = np.maximum(np.maximum(x1 - x, x - x2), np.maximum(y1 - y, y - y2))
        tiles = outside.argmin(axis=1)
        (middles, _, angles), steps = split_turned(self.turned[tiles]), self.steps[tiles, None]
        shifts = rotate((centres(boxes) - centres(self.tiles[tiles])) * steps, angles)
        return turned_boxes(middles + shifts, sizes(boxes) * steps, angles)


def _shelved(extents: Indices) -> Indices:
    """Places for rectangles in rows, the tallest first."""
    order, placed, x, top, bottom = np.argsort(-extents[:, 1], kind="stable"), [], 0, 0, 0
    for width, height in extents[order].tolist():
        x, top = (0, bottom) if x + width > WIDTH else (x, top)
        placed.append((x, top))
        x, bottom = x + width, max(bottom, top + height)
    corners = np.array(placed, np.int64).reshape(-1, 2)[order.argsort()]
    return np.hstack([corners, corners + extents])
