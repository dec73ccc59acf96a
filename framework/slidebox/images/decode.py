"""The one place where users' images enter."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_PIXELS

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | Array

# Raster formats only: Pillow hands some others, such as EPS, to outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "PPM", "WEBP", "JPEG2000", "AVIF")
BIT_DEPTHS = (8, 10, 12, 16)
TURNED = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
DEEP_MODES = ("I", "I;16", "I;16L", "I;16B", "I;16N", "F")


def read_image(image: ImageLike) -> Array:
    """Upright uint8 pixels, as (height, width) for grey or (height, width, 3) for RGB."""
    if isinstance(image, np.ndarray):
        return _plain_pixels(image, "The image array")
    if isinstance(image, Image.Image):
        name = str(getattr(image, "filename", "") or "The image")
        with _naming(name):
            return _decode(image, name)
    if isinstance(image, str | os.PathLike):
        with _open(image) as opened:
            return _decode(opened, os.fspath(image))
    raise SlideboxError(f"An image is a path, a Pillow image or an array, not {type(image)}.")


def read_header(path: str | os.PathLike[str]) -> tuple[tuple[int, int], int]:
    """The stored width and height, and the EXIF orientation that makes the picture upright."""
    with _open(path) as image:
        # The base method, since a PNG's own decodes every pixel to look for a late tag.
        return image.size, Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The width and height of the upright picture, without decoding it."""
    (width, height), orientation = read_header(path)
    return (height, width) if orientation in TURNED else (width, height)


@contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    if Image.MAX_IMAGE_PIXELS and MAX_PIXELS.value > MAX_PIXELS.default:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS.value)  # it has its own
    with _naming(os.fspath(path)), Image.open(path, formats=FORMATS) as image:
        yield image


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise SlideboxError(f"{name} is empty or not an image.") from None
    except Image.DecompressionBombError:
        raise MAX_PIXELS.refusal(f"{name} is too large") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:  # all that Pillow raises
        reason = getattr(error, "strerror", None) or error
        raise SlideboxError(f"Cannot read the image {name}: {reason}.") from None


def _decode(image: Image.Image, name: str) -> Array:
    MAX_PIXELS.enforce(image.width * image.height, name)
    deep = any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode in DEEP_MODES:
        return _plain_pixels(np.asarray(image), name)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    pixels = np.asarray(image)
    if deep and np.atleast_3d(pixels)[..., :3].max() < 16:
        # Pillow keeps only the high byte of 16-bit colour.
        raise SlideboxError(
            f"{name} uses at most 12 of its 16 bits per colour and would be read as black. "
            "Save it at the full range, or pass it as an array."
        )
    return _plain_pixels(pixels, name)


def _plain_pixels(pixels: Array, name: str) -> Array:
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels not in (1, 2, 3, 4) or pixels.size == 0:
        raise SlideboxError(
            f"{name} has the shape {pixels.shape}; "
            "expected (height, width) or (height, width, 1 to 4 channels)."
        )
    MAX_PIXELS.enforce(pixels.shape[0] * pixels.shape[1], name)
    pixels = np.atleast_3d(pixels)
    colour = _eight_bits(pixels[..., : 3 if channels >= 3 else 1], name)
    if channels in (2, 4):
        colour = _over_white(colour, _eight_bits(pixels[..., -1:], name))
    return colour if channels >= 3 else colour[..., 0]


def _over_white(colour: Array, alpha: Array) -> Array:
    if alpha.min() == alpha.max():  # opaque, or a spare channel that says nothing
        return colour
    ink = (255 - colour).astype(np.uint16) * alpha
    blended: Array = (255 - (ink + 127) // 255).astype(np.uint8)
    return blended


def _eight_bits(values: Array, name: str) -> Array:
    """Settle the range by the brightest value, as docs/inputs.md states."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "b":
        return np.where(values, np.uint8(255), np.uint8(0))
    if values.dtype.kind not in "uif":
        raise SlideboxError(f"{name} holds {values.dtype}, not numbers.")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise SlideboxError(f"{name} has NaN or infinite pixels.")
    if values.dtype.kind == "f":
        white = 1 if high < 2 else 255
        # Some slack, since resampling filters overshoot.
        if low >= -0.25 * white and high <= max(2, 1.25 * white):
            scaled = values.astype(np.float32) * np.float32(255 / white)
            return np.asarray(np.rint(scaled, out=scaled).clip(0, 255, out=scaled), np.uint8)
    elif low >= 0 and high < 2 ** BIT_DEPTHS[-1]:
        if high == 1:
            return _eight_bits(values == 1, name)
        depth = next(depth for depth in BIT_DEPTHS if high < 2**depth)
        return (values >> (depth - 8)).astype(np.uint8)
    raise SlideboxError(
        f"{name} has pixels from {low:g} to {high:g}, which is no known range. "
        "Scale floats to 0..1 or 0..255, and integers to 0..255 or 0..65535."
    )
