"""Opening an image of any form. Files are told apart by content, and errors name them."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image, UnidentifiedImageError

from slidebox.images.pillow import PillowFile, pillow_raster
from slidebox.images.raster import Header, Raster, array_raster
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_PIXELS

type Source = str | os.PathLike[str] | Image.Image | Array | Raster

ARRAY_NAME = "The image array"
JPEG_SIGNATURE = b"\xff\xd8"
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class ImageFile(Protocol):
    """An open file of one or more frames."""

    def header(self) -> Header: ...
    def frame_count(self) -> int: ...
    def frame(self, number: int) -> Raster: ...


def read_raster(image: Source) -> Raster:
    """The image's values; for a file of several frames, those of the first."""
    if isinstance(image, np.ndarray):
        return array_raster(image, ARRAY_NAME)
    if isinstance(image, Raster):
        return image
    if isinstance(image, Image.Image):
        name = str(getattr(image, "filename", "") or "The image")
        if _is_untouched(image) and Path(name).is_file():
            return read_raster(name)
        with _naming(name):
            return pillow_raster(image, name)
    if isinstance(image, str | os.PathLike):
        with _open(image) as file:
            return file.frame(0)
    raise SlideboxError(f"An image is a path, a Pillow image or an array, not {type(image)}.")


def file_header(path: str | os.PathLike[str]) -> Header:
    """The header of the file's first frame."""
    with _open(path) as file:
        return file.header()


def count_pages(path: Path) -> int:
    """The pages of a TIFF, the frames of an animation, or 1. It is 0 if only the first opens."""
    count = 1  # a file that does not open at all fails where it is read
    with suppress(SlideboxError, OSError):
        if not path.is_file():  # a pipe can be read only once
            return 1
        with path.open("rb") as start:
            if start.read(2) == JPEG_SIGNATURE:  # the commonest case, spared the parsing
                return 1
        with _open(path) as file:
            count = 0
            count = file.frame_count()
    return count


def read_pages(path: Path) -> Iterator[Raster]:
    """Each page or frame in turn."""
    with _open(path) as file:
        yield from map(file.frame, range(file.frame_count()))


def _is_untouched(image: Image.Image) -> bool:
    """Opened but not yet decoded, in a format of which Pillow may drop bits or bands."""
    may_be_deep = image.format in ("PNG", "TIFF", "PPM", "JPEG2000")
    return may_be_deep and bool(getattr(image, "tile", None)) and image.tell() == 0


@contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[ImageFile]:
    name = os.fspath(path)
    with _naming(name), Path(path).open("rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        signature = file.read(4)
        file.seek(0)
        if signature in TIFF_SIGNATURES:
            from slidebox.images.tiff import TiffFile  # tifffile is slow to import

            yield TiffFile(file, name)
        else:
            yield PillowFile(file, name)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except SlideboxError:
        raise
    except UnidentifiedImageError:
        raise SlideboxError(f"{name} is empty or not an image.") from None
    except Image.DecompressionBombError:
        raise MAX_PIXELS.refusal(f"{name} is too large") from None
    except Exception as error:  # on a damaged file, the decoders raise errors of every type
        reason = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise SlideboxError(f"Cannot read the image {name}: {reason}.") from None
