"""TIFF files, through tifffile: any type of value, any number of bands and of pages."""

import operator
from collections.abc import Iterable
from functools import cached_property
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from slidebox.images.pillow import PillowFile
from slidebox.images.raster import (
    FEW_BANDS,
    Header,
    Raster,
    is_deep,
    limit_pixels,
    looks_like_alpha,
    upright,
)
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError

MEASUREMENTS = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)


class TiffFile:
    """An open TIFF. A frame is a page, or the pages that the file calls channels of one picture."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        # A description can name other files, which are not to be opened.
        self._tiff: Any = tifffile.TiffFile(file, _multifile=False)
        if not self._tiff.pages:
            raise SlideboxError(f"The image {name} is cut short, or has no pages.")

    def header(self) -> Header:
        page = self._page(self._pages_of(0)[0])
        height, width = self._array_shape[:2] or (page.imagelength, page.imagewidth)
        return Header((width, height), _orientation(page), is_deep(np.dtype(page.dtype)))

    def frame_count(self) -> int:
        tiff = self._tiff
        if len(tiff.pages) == 1 and tiff.series[0].size > self._page(0).size:
            raise SlideboxError(
                f"{self._name} is a stack with no index of its pages, as ImageJ saves one over "
                "4 GB. Save it as BigTIFF or OME-TIFF."
            )
        return len(self._frames)

    def frame(self, number: int) -> Raster:
        if self._array_shape:
            height, width, bands = self._array_shape
            limit_pixels(width, height, bands, self._name)
            self._require_whole(self._tiff.pages)
            return Raster(self._tiff.asarray(maxworkers=1), self._name)
        pages = [self._page(index) for index in self._pages_of(number)]
        page = pages[0]
        bands = len(pages) * page.samplesperpixel * page.imagedepth
        limit_pixels(page.imagewidth, page.imagelength, bands, self._name)
        self._require_whole(pages)
        if _needs_colour_conversion(page):
            raster = self._pillow.frame(page.index)
        elif len(pages) > 1:
            raster = Raster(np.dstack([_values(page) for page in pages]), self._name)
        else:
            raster = _with_alpha_apart(page, _values(page), self._name)
        if number and number == len(self._frames) - 1 and self._is_cut_short():
            raise SlideboxError(f"The image {self._name} is cut short after {number} pages.")
        return raster

    @cached_property
    def _pillow(self) -> PillowFile:
        return PillowFile(self._file, self._name)

    def _page(self, index: int) -> Any:
        return self._tiff.pages[index].aspage()

    @cached_property
    def _array_shape(self) -> tuple[int, ...]:
        """tifffile saves an array of (height, width, 5) with a page for each row, and its shape."""
        first = self._page(0)
        if not first.is_shaped or first.samplesperpixel > 1 or first.imagewidth > FEW_BANDS:
            return ()
        shape = self._tiff.series[0].shape
        return shape if len(shape) == 3 and shape[2] < min(shape[:2]) else ()

    def _pages_of(self, number: int) -> list[int]:
        tiff = self._tiff
        if number or tiff.is_imagej or tiff.is_ome or self._page(0).is_reduced:
            return self._frames[number]
        return [0]  # without a walk through a long stack

    @cached_property
    def _frames(self) -> list[list[int]]:
        tiff, first = self._tiff, self._page(0)
        if self._array_shape:
            return [[0]]
        pages = map(self._page, range(len(tiff.pages)))
        indices = [page.index for page in pages if not _is_overview(page, first)] or [0]
        if (tiff.is_imagej or tiff.is_ome) and first.samplesperpixel == 1:
            series = tiff.series[0]
            counts = series.shape[:-2]
            if "C" in series.axes[:-2] and np.prod(counts) == len(indices):
                grid = np.moveaxis(np.reshape(indices, counts), series.axes.index("C"), -1)
                return [list(map(int, row)) for row in grid.reshape(-1, grid.shape[-1])]
        # tifffile stops at a page that is missing, with only a log line. It counts as a frame.
        return [[index] for index in indices] + [[indices[-1]]] * self._is_cut_short()

    def _require_whole(self, pages: Iterable[Any]) -> None:
        """tifffile may fill up what a compressed page lacks with zeros, and only log it."""
        for page in pages:
            ends = map(operator.add, page.dataoffsets, page.databytecounts, strict=False)
            if (
                page.compression != COMPRESSION.NONE
                and max(ends, default=0) > self._tiff.filehandle.size
            ):
                raise SlideboxError(f"The image {self._name} is cut short.")

    def _is_cut_short(self) -> bool:
        """Whether the last page that can be read points to another."""
        size = self._tiff.tiff.offsetsize
        self._file.seek(self._tiff.pages.next_page_offset)
        return self._file.read(size) != bytes(size)


def _is_overview(page: Any, first: Any) -> bool:
    """A thumbnail, a mask or a level of a pyramid. Slide scanners leave their levels unmarked."""
    if page.is_reduced or page.is_mask:
        return True
    shrink = page.imagewidth / first.imagewidth
    return bool(
        first.is_tiled and shrink < 1 and abs(page.imagelength - shrink * first.imagelength) <= 2
    )


def _orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def _needs_colour_conversion(page: Any) -> bool:
    """Palettes, inks, luma and chroma, and fax pages, which tifffile gives as they are stored."""
    return bool(
        page.photometric not in MEASUREMENTS
        or np.min(page.bitspersample) < 8
        or page.compression == COMPRESSION.OJPEG
    )


def _values(page: Any) -> Array:
    """Upright, as (height, width, bands), with larger values brighter."""
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate, y, x, interleaved)
    values: Array = np.moveaxis(planes, 0, 2).reshape(*planes.shape[1:3], -1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        white = {"u": 2**page.bitspersample - 1, "i": -1, "f": 1}[values.dtype.kind]
        values[..., 0] = white - values[..., 0]
    return upright(values, _orientation(page))


def _with_alpha_apart(page: Any, values: Array, name: str) -> Raster:
    """Writers mark any fourth band as alpha unless told not to, so its values must agree."""
    if values.shape[2] in (1, 3) and not page.extrasamples:
        return Raster(values, name)
    last = values[..., -1:]
    kind = page.extrasamples[-1] if page.extrasamples else None
    if kind == EXTRASAMPLE.ASSOCALPHA:
        return Raster(values[..., :-1], name, last, premultiplied=True)
    if kind == EXTRASAMPLE.UNASSALPHA or (kind is None and values.shape[2] in (2, 4)):
        is_alpha = looks_like_alpha(last)
    else:  # padding, as in RGBX
        is_alpha = values.shape[2] == 4 and bool((last == 255).all())
    return Raster(values[..., :-1], name, last) if is_alpha else Raster(values, name)
