"""An application's image: put in RGB order, or cut down to a region or an object."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from slidebox.images.decode import read_image
from slidebox.images.range import PixelRange, RangedImage, with_range
from slidebox.images.raster import as_image
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError


def from_bgr(image: Any) -> Any:
    """With an array's first and third channels swapped. Files and Pillow know their order."""
    if isinstance(image, RangedImage):
        return evolve(image, image=from_bgr(image.image))
    if not isinstance(image, np.ndarray) or image.ndim != 3 or image.shape[2] < 3:
        return image
    swapped = image.copy()
    swapped[..., 0], swapped[..., 2] = image[..., 2], image[..., 0]
    return swapped


def whole_pixels(region: Sequence[float]) -> tuple[int, int, int, int]:
    """The pixels that a region touches, from 0 on."""
    try:
        values = np.asarray(region, np.float64)
    except TypeError, ValueError:
        values = np.empty(0)
    if values.shape != (4,) or not (np.isfinite(values).all() and (values[2:] > values[:2]).all()):
        raise SlideboxError(f"A region is x1, y1, x2, y2, with x2 > x1 and y2 > y1, not {region}.")
    x1, y1, x2, y2 = values.clip(min=0)
    return math.floor(x1), math.floor(y1), math.ceil(x2), math.ceil(y2)


def cut_region(image: Any, region: Sequence[float]) -> tuple[Any, tuple[int, int]]:
    """That part of the image, with the greys that it has in the whole, and its top left corner."""
    x1, y1, x2, y2 = whole_pixels(region)
    pixels = read_image(image)
    if not (part := pixels[y1:y2, x1:x2]).size:
        height, width = pixels.shape[:2]
        raise SlideboxError(
            f"The region {region} lies outside the image of {width}x{height} pixels."
        )
    # It has been read by its range, which must not apply again.
    as_read = PixelRange(0, 255) if isinstance(image, RangedImage) else None
    return with_range(part, as_read), (x1, y1)


def cut_turned(pixels: Array, corners: Array) -> Array:
    """The rectangle with these corners, clockwise from its top left. Edge pixels are repeated."""
    from scipy.ndimage import map_coordinates  # slow to import

    sides = corners[[3, 1]] - corners[0]
    rows, columns = np.linalg.norm(sides, axis=1).round().clip(min=1).astype(int)
    shares = (np.moveaxis(np.indices((rows, columns)), 0, 2) + 0.5) / (rows, columns)
    x, y = np.moveaxis(corners[0] - 0.5 + shares @ sides, 2, 0)
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    return as_image(
        np.dstack([map_coordinates(p, [y, x], order=1, mode="nearest") for p in planes])
    )
