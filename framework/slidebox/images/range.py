"""The range of values that becomes black to white: an image's own, a stated or a measured one."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import field, frozen

from slidebox.images.contrast import Limits, eight_bits, robust_limits, standard_range
from slidebox.images.opening import Source, file_header, read_raster
from slidebox.images.raster import LazyImage, is_deep
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map

OTHER_UNIT = 100
"""Ranges whose widths differ by this factor, as 0..1 and 0..255 do, are not in the same unit."""


def _number(value: float) -> float:
    """For a converter: attrs takes 7 ms to read the signature of `float` itself."""
    return float(value)


@frozen
class PixelRange:
    """The values that are read as black and as white."""

    low: float = field(converter=_number)
    high: float = field(converter=_number)
    dtype: str | None = None
    """None if the user stated the range, which then holds for every image, 8-bit too.

    Otherwise the type of the data that it was measured on, such as "uint16". It then holds for deep
    data of that kind, integer or float, unless an image is plainly on another scale.
    """

    def __attrs_post_init__(self) -> None:
        if not (self.low < self.high and math.isfinite(self.high - self.low)):
            raise SlideboxError(
                "A range of pixel values is two finite numbers, the lower first, "
                f"not {self.low:g} and {self.high:g}."
            )


@frozen(eq=False)
class RangedImage:
    """An image, not yet read, and the range to read it by."""

    image: Source = field(repr=False)
    pixel_range: PixelRange


def with_range(image: Any, pixel_range: PixelRange | None) -> Any:
    """The image, to be read by this range. One that already has a range keeps it.

    What `read_image` returns has no range, so a stated one would be applied to it a second time.
    """
    if pixel_range is None or isinstance(image, RangedImage):
        return image
    return RangedImage(image, pixel_range)


def measure_range(images: Iterable[Any], jobs: int | None = None) -> PixelRange | None:
    """One range for a whole set, or None if it has no deep images.

    8-bit files are not decoded. Unreadable images are left to fail where they are used.
    """
    measured = [found for found in ordered_map(_measure, images, jobs) if found]
    if not measured:
        return None
    dtype = Counter(dtype for dtype, _ in measured).most_common(1)[0][0]
    limits = np.array([pair for other, pair in measured if _same_kind(other, dtype.name)])
    # A blank frame, or a stray one from another source, must not flatten all the others.
    low = np.quantile(limits[:, 0], 0.1, method="higher")
    high = np.quantile(limits[:, 1], 0.9, method="lower")
    if len(limits) > 2 and high > low:
        near = (limits[:, 1] >= low - 4 * (high - low)) & (limits[:, 0] <= high + 4 * (high - low))
        limits = limits[near]
    whole = float(limits.min()), float(limits.max())
    if whole[0] == whole[1]:
        return None
    return PixelRange(*(standard_range(whole, dtype) or whole), dtype.name)


def to_eight_bits(values: Array, name: str, pixel_range: PixelRange | None = None) -> Array:
    """(height, width, bands) as uint8, by the range if it applies, or else by their own."""
    if values.dtype.kind == "b":
        values = np.where(values, np.uint8(255), np.uint8(0))
    _require_finite(values, name)
    if pixel_range and pixel_range.dtype is None:
        return eight_bits(values, (pixel_range.low, pixel_range.high))
    if not is_deep(values.dtype):
        return values
    limits = robust_limits(values)
    sample = values[:: 1 + len(values) // 64, :: 1 + values.shape[1] // 64]
    standard = standard_range(limits, values.dtype, sample)
    if pixel_range and _applies(pixel_range, values.dtype, limits, standard):
        return eight_bits(values, (pixel_range.low, pixel_range.high))
    return eight_bits(values, standard or limits)


def _applies(
    measured: PixelRange, dtype: np.dtype, limits: Limits, standard: Limits | None
) -> bool:
    """Not to other data than it was measured on, which it would turn all black or all white."""
    if not _same_kind(dtype, measured.dtype or ""):
        return False
    if limits[0] == limits[1]:  # there is no contrast to save
        return True
    if limits[1] < measured.low or limits[0] > measured.high:
        return False
    ratio = standard[1] / (measured.high - measured.low) if standard else 1
    return 1 / OTHER_UNIT < ratio < OTHER_UNIT


def _same_kind(dtype: np.dtype, name: str) -> bool:
    """Width and sign don't count, since libraries load the same file as uint16 or as int32."""
    return (dtype.kind == "f") == name.startswith("float")


def _measure(image: Any) -> tuple[np.dtype, Limits] | None:
    image = image.original if isinstance(image, LazyImage) else image
    try:
        if isinstance(image, str | os.PathLike) and not file_header(image).deep:
            return None
        raster = read_raster(image)
        if not is_deep(raster.values.dtype):
            return None
        _require_finite(raster.values, raster.name)
    except SlideboxError:
        return None
    return raster.values.dtype, robust_limits(raster.values)


def _require_finite(values: Array, name: str) -> None:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise SlideboxError(f"{name} has NaN or infinite pixels.")
