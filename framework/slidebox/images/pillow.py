"""Images through Pillow, with other decoders where it would drop bits or knows no format."""

from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageFile

from slidebox.images.raster import Header, Raster, limit_pixels, upright
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_PIXELS

# Raster formats only: Pillow hands some others, such as EPS, to outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "PPM", "WEBP", "JPEG2000", "AVIF")
ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
"""The further pictures in a JPEG or HEIC file are previews, depth maps and the like."""
DEEP_MODES = ("I", "I;16", "I;16L", "I;16B", "I;16N", "F")
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


class PillowFile:
    """An open image file."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        if Image.MAX_IMAGE_PIXELS and MAX_PIXELS.value > MAX_PIXELS.default:
            Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS.value)  # it has its own
        self._file, self._name = file, name
        file.seek(0)
        start = file.read(32)
        file.seek(0)
        if start[4:8] == b"ftyp" and start[8:12] in HEIC_BRANDS and b"avi" not in start:
            self._image = _open_heic(file, name)
        else:
            self._image = Image.open(file, formats=FORMATS)
        self._first = self._image.tell()  # a HEIC file opens at its primary picture

    def header(self) -> Header:
        image = self._image
        # The base method, since a PNG's own decodes every pixel to look for a late tag.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        return Header(image.size, orientation, image.mode in DEEP_MODES or self._has_deep_colour())

    def frame_count(self) -> int:
        return getattr(self._image, "n_frames", 1) if self._image.format in ANIMATED else 1

    def frame(self, number: int) -> Raster:
        image = self._image
        if number:
            image.seek(self._first + number)
        if not self._has_deep_colour():
            return pillow_raster(image, self._name)
        limit_pixels(*image.size, 1, self._name)
        values = upright(self._deep_colour(), self.header().orientation)
        if values.shape[2] in (2, 4):
            return Raster(values[..., :-1], self._name, values[..., -1:])
        return Raster(values, self._name)

    def _has_deep_colour(self) -> bool:
        """Whether it has more than 8 bits in each of several channels. Pillow keeps only 8."""
        image = self._image
        if image.mode not in ("RGB", "RGBA", "LA") or not image.tile:
            return False
        if image.format == "JPEG2000":
            self._file.seek(0)
            start = self._file.read(1 << 16)
            sizes = start.find(b"\xff\x4f\xff\x51")  # the marker before the sizes and bit depths
            return sizes >= 0 and start[sizes + 42] > 7
        arguments = image.tile[0][3]
        if image.format == "PPM":
            return image.tile[0][0] == "ppm" and isinstance(arguments, tuple) and arguments[1] > 255
        return image.format == "PNG" and ";16" in str(arguments) and self.frame_count() == 1

    def _deep_colour(self) -> Array:
        image = self._image
        if image.format == "PPM":
            self._file.seek(image.tile[0][2])
            data = self._file.read(6 * image.width * image.height)
            return np.frombuffer(data, ">u2").reshape(image.height, image.width, 3)
        import imagecodecs

        self._file.seek(0)
        decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.jpeg2k_decode
        return np.asarray(decode(self._file.read()))


def pillow_raster(image: Image.Image, name: str) -> Raster:
    """The upright values of a Pillow image's current frame."""
    limit_pixels(*image.size, 1, name)
    image.load()  # this turns a TIFF upright and drops its tag
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.mode not in DEEP_MODES:
        if image.has_transparency_data:
            values = upright(np.asarray(image.convert("RGBA")), orientation)
            return Raster(values[..., :3], name, values[..., 3:])
        if image.mode not in ("L", "RGB"):
            image = image.convert("L" if image.mode == "1" else "RGB")
    return Raster(upright(np.atleast_3d(np.asarray(image)), orientation), name)


def _open_heic(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise SlideboxError(
            f"Cannot read the image {name}: install slidebox with its extra `heic`."
        ) from None
    return HeifImageFile(file)  # type: ignore[no-untyped-call]
