"""The one place where users' images enter."""

import os

import numpy as np
from PIL import Image

from slidebox.images.contrast import INTEGER_WHITES, eight_bits
from slidebox.images.opening import ARRAY_NAME, Source, file_header, read_raster
from slidebox.images.range import RangedImage, to_eight_bits
from slidebox.images.raster import TURNED, LazyImage, as_image, is_plain, limit_pixels
from slidebox.support.arrays import Array

__all__ = ["TURNED", "ImageLike", "image_size", "read_header", "read_image", "viewable"]

type ImageLike = Source | RangedImage | LazyImage


def read_image(image: ImageLike) -> Array:
    """Upright uint8 pixels: (height, width), (height, width, 3) or (height, width, bands)."""
    if is_plain(image):
        limit_pixels(image.shape[1], len(image), 1, ARRAY_NAME)
        return image
    pixel_range = None
    if isinstance(image, RangedImage):
        pixel_range = image.pixel_range
        image = image.image
    if isinstance(image, LazyImage):
        return image.pixels()
    values, name, alpha, premultiplied = read_raster(image)
    pixels = to_eight_bits(values, name, pixel_range)
    # Alpha of one value is opaque, or a spare channel that says nothing.
    if alpha is not None and alpha.min() < alpha.max():
        pixels = _over_white(pixels, alpha, premultiplied)
    if pixels.shape[2] == 2:  # descriptors know grey, colour, and colour with further bands
        pixels = np.dstack([pixels, (pixels.sum(axis=2, dtype=np.uint16) // 2).astype(np.uint8)])
    return as_image(pixels)


def viewable(image: ImageLike) -> Image.Image:
    """An upright RGB copy to look at. Of more than three bands, it shows the first three."""
    pixels = read_image(image)
    return Image.fromarray(pixels if pixels.ndim == 2 else pixels[..., :3]).convert("RGB")


def read_header(path: str | os.PathLike[str]) -> tuple[tuple[int, int], int]:
    """The stored width and height, and the EXIF orientation that makes the picture upright."""
    size, orientation, _ = file_header(path)
    return size, orientation


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The width and height of the upright picture, without decoding it."""
    (width, height), orientation = read_header(path)
    return (height, width) if orientation in TURNED else (width, height)


def _over_white(colour: Array, alpha: Array, premultiplied: bool) -> Array:
    if alpha.dtype != np.uint8:
        top = float(alpha.max())
        alpha = eight_bits(alpha, (0, next((one for one in INTEGER_WHITES if top < 2 * one), top)))
    if premultiplied:
        return np.asarray(np.minimum(colour, alpha) + (255 - alpha), np.uint8)
    ink = (255 - colour).astype(np.uint16) * alpha
    return np.asarray(255 - (ink + 127) // 255, np.uint8)
