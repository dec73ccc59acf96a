"""Pixels as a file or an array holds them, before they are brought to 8 bits."""

from abc import ABC, abstractmethod
from typing import NamedTuple, TypeGuard

import numpy as np

from slidebox.images.contrast import INTEGER_WHITES
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_PIXELS

TURNED = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""
FEW_BANDS = 16
"""An axis that is no longer than this is more likely bands than a side of the picture."""


class Bands(np.ndarray):
    """An array of (height, width, bands) in which no channel is transparency.

    `pixels.view(Bands)` tells RGB and near infrared from RGBA. `read_image` gives an image of more
    than three bands as this type, so that it can be read again.
    """


class LazyImage(ABC):
    """An image whose pixels are made only while they are needed."""

    original: object
    """The image that it is made from."""

    @abstractmethod
    def pixels(self) -> Array:
        """As `read_image` gives them."""


class Raster(NamedTuple):
    """Upright values of any numeric type."""

    values: Array
    """(height, width, bands)."""
    name: str
    """What messages call it."""
    alpha: Array | None = None
    """(height, width, 1)."""
    premultiplied: bool = False


class Header(NamedTuple):
    """What a file tells without being decoded."""

    size: tuple[int, int]
    """The stored width and height."""
    orientation: int
    deep: bool
    """Whether its values are other than 8-bit."""


def as_image(pixels: Array) -> Array:
    """(height, width, bands) in the form that `read_image` gives and takes back unchanged."""
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels.view(Bands)


def is_plain(image: object) -> TypeGuard[Array]:
    """Whether it is an array of grey or RGB bytes, which needs no reading."""
    if type(image) is not np.ndarray or image.dtype != np.uint8 or not image.size:
        return False
    return image.ndim == 2 or image.shape[2:] == (3,)


def array_raster(array: Array, name: str) -> Raster:
    """A user's array. The last of 2 or 4 channels is alpha, unless deep data shows otherwise."""
    values, stated = np.asarray(array), isinstance(array, Bands)
    bands = values.shape[2] if values.ndim == 3 else 1
    if (
        values.ndim not in (2, 3)
        or values.size == 0
        or (len(values) <= FEW_BANDS < bands and not stated)  # channels first
    ):
        raise SlideboxError(
            f"{name} has the shape {values.shape}; "
            "expected (height, width) or (height, width, channels)."
        )
    limit_pixels(values.shape[1], len(values), bands, name)
    values = np.atleast_3d(values)
    if values.dtype.kind not in "buif":
        raise SlideboxError(f"{name} holds {values.dtype}, not numbers.")
    if bands in (2, 4) and not stated:
        last = values[..., -1:]
        if not is_deep(values.dtype) or looks_like_alpha(last):
            return Raster(values[..., :-1], name, last)
    return Raster(values, name)


def limit_pixels(width: int, height: int, bands: int, name: str) -> None:
    """Refuse an image past the limit. Every four bands count as an image."""
    MAX_PIXELS.enforce(width * height * max(1, bands / 4), name)


def is_deep(dtype: np.dtype) -> bool:
    """Whether values of this type need a range to become 8-bit."""
    return dtype.char not in "B?"


def looks_like_alpha(channel: Array) -> bool:
    """Transparency has one value, or much that is fully opaque. A measured band has neither."""
    top = channel.max()
    if channel.min() == top:
        return True
    opaque = np.count_nonzero(channel == top)
    return float(top) in INTEGER_WHITES and bool(3 * opaque >= np.count_nonzero(channel))


def upright(pixels: Array, orientation: int) -> Array:
    """Apply an EXIF orientation."""
    if orientation in TURNED:
        pixels = pixels.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[::down, ::across]
