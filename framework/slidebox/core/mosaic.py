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
        pixels = np.zeros((height, width, picture.channels), np.uint8)
        planes = pixels.transpose(2, 0, 1)
        for (x1, y1, x2, y2), *place in zip(tiles.tolist(), middles, steps, angles, strict=True):
            picture.sample_turned(place[0], place[1], place[2], planes[:, y1:y2, x1:x2])
        places = as_numbers(tiles)
        boxes = boxes_around(centres(places), sides / steps[:, None])
        return cls(as_image(pixels), places, boxes, turned, steps)

    def to_source(self, boxes: Boxes) -> Boxes:
        """Boxes in `image`, as turned boxes in the source. Each goes by the tile nearest to it."""
        points = centres(boxes)[:, None]
        outside = np.maximum(self.tiles[:, :2] - points, points - self.tiles[:, 2:])
        tiles = outside.max(axis=2).argmin(axis=1)
        (middles, _, angles), steps = split_turned(self.turned[tiles]), self.steps[tiles, None]
        shifts = rotate((centres(boxes) - centres(self.tiles[tiles])) * steps, angles)
        return turned_boxes(middles + shifts, sizes(boxes) * steps, angles)


def _shelved(extents: Indices) -> Indices:
    """Places for rectangles in rows, the tallest first."""
    corners, x, top, bottom = np.zeros_like(extents), 0, 0, 0
    for index in np.argsort(-extents[:, 1], kind="stable"):
        width, height = extents[index].tolist()
        x, top = (0, bottom) if x + width > WIDTH else (x, top)
        corners[index], x, bottom = (x, top), x + width, max(bottom, top + height)
    return np.hstack([corners, corners + extents])
