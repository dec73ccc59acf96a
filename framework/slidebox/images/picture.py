"""A decoded image that can be sampled at any position and scale.

Pyramid levels and training crops both come from `Picture.sample`, which is why a training row
equals the scanned window.
"""

import cmath
import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox.images.decode import ImageLike, read_image
from slidebox.images.grey import as_grey
from slidebox.images.raster import LazyImage, as_image
from slidebox.kernels import shorts
from slidebox.kernels.jit import kernel
from slidebox.kernels.resample import octave_for, resample
from slidebox.kernels.warp import warp
from slidebox.support.arrays import Array, Indices, Planes, for_kernel

type Border = Literal["edge", "reflect"]

LEAST_OCTAVE_SIDE = 8


class Picture:
    """An image and its halvings. Colour that is not wanted, or not really there, becomes grey.

    A `plain` one has no halvings, and rounds a sample only once, as OpenCV's exact resizing does.
    """

    def __init__(self, image: ImageLike, colour: bool = True, plain: bool = False) -> None:
        self._plain = plain
        self._unfilled: dict[int, tuple[Picture, TurnedImage]] = {}
        if isinstance(image, TurnedImage):
            # Turning is costly, and a scan for large objects never reads the finest halvings.
            source, (self.width, self.height) = image.source(colour), image.size
            self._make_room(source.channels)
            self._unfilled = dict.fromkeys(range(len(self._octaves)), (source, image))
            return
        pixels = read_image(image)
        self.height, self.width = pixels.shape[:2]
        planes = self._make_room(1 if pixels.ndim == 2 else pixels.shape[2])
        if pixels.ndim == 2:
            planes[0] = pixels
        elif len(planes) > 3 or pixels.strides[1] == 1:  # as in a mosaic, which is planes already
            planes[:] = pixels.transpose(2, 0, 1)
        else:
            _split(_read_only(pixels), planes)
        if len(planes) > 1 and not (colour and _has_colour(planes)):
            self._make_room(1)[:] = as_grey(planes)
        _fill_octaves(self._pixels, self._octaves, self.channels)

    def _make_room(self, channels: int) -> Planes:
        """Lay out all the octaves in one array, and give the planes of the first."""
        self._octaves, end = _layout(channels, self.height, self.width, self._plain)
        self.channels = channels
        self._pixels = np.empty(end + 2 * shorts.COUNT, np.uint8)  # rows are read in whole vectors
        return np.ndarray((channels, self.height, self.width), np.uint8, self._pixels)

    def sample(
        self,
        corner: tuple[float, float],
        step: tuple[float, float],
        size: tuple[int, int],
        border: Border = "edge",
    ) -> Planes:
        """`size` pixels, each `step` of ours wide and high, from the top-left `corner` on.

        All pairs are (x, y), and a negative step mirrors. Sampling is bilinear, from the
        smallest halving that is fine enough, which keeps aliasing down.
        """
        planes: Planes = self.samples(np.array([*corner, *step]), size, border)[0]
        return planes

    def halved(self) -> ImageLike:
        """The image at half the size."""
        planes = self.sample((0, 0), (2, 2), (-(-self.width // 2), -(-self.height // 2)))
        return as_image(planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, 2).copy())

    def samples(self, places: Array, size: tuple[int, int], border: Border = "edge") -> Array:
        """`sample` for each row of `places`, which is a corner and then a step."""
        places = for_kernel(places, np.float64).reshape(-1, 4)
        out = np.empty((len(places), self.channels, size[1], size[0]), np.uint8)
        return self._sampled(places, np.array([(0, *size)]), border, out) if out.size else out

    def side_by_side(
        self, places: Array, frames: Indices, size: tuple[int, int], border: Border = "edge"
    ) -> Planes:
        """One image of `size` with the samples of all the `places` along its top, and black.

        Each has a row of `frames`: its left edge, its width and its height.
        """
        places, frames = for_kernel(places, np.float64), for_kernel(frames, np.int64)
        if places.shape != (len(frames), 4) or frames.shape[1:] != (3,):
            raise ValueError("Each place needs a frame within the image.")
        out = np.zeros((1, self.channels, size[1], size[0]), np.uint8)
        planes: Planes = self._sampled(places, frames, border, out)[0]
        return planes

    def _sampled(self, places: Array, frames: Indices, border: Border, out: Array) -> Array:
        if self._unfilled:
            self._fill(np.abs(places[:, 2:]).min(axis=1))
        resample(self._pixels, self._octaves, places, frames, border == "reflect", self._plain, out)
        return out

    def sample_turned(self, places: Array, tiles: Indices, out: Planes) -> None:
        """Fill `tiles` of `out`, each x1, y1, x2, y2, so that what lay at an angle is upright.

        Each has a row of `places`: our x and y at its middle, how many of our pixels one of its own
        is wide, and the angle in degrees, anticlockwise on the screen.
        """
        places, tiles = for_kernel(places, np.float64), for_kernel(tiles, np.int64)
        if places.shape != tiles.shape or tiles.shape[1:] != (4,) or len(out) != self.channels:
            raise ValueError("Each place needs a tile within the image.")
        if self._unfilled:
            self._fill(places[:, 2])
        warp(self._pixels, self._octaves, places, tiles, out)

    def _fill(self, steps: Array) -> None:
        """Make the halvings for these steps. Threads that both make one write the same bytes."""
        for octave in {octave_for(step, len(self._octaves)) for step in steps.tolist()}:
            if waiting := self._unfilled.get(octave):
                (source, image), (start, height, width) = waiting, self._octaves[octave].tolist()
                planes = np.ndarray((self.channels, height, width), np.uint8, self._pixels, start)
                image.draw(source, 2**octave, planes)
                self._unfilled.pop(octave, None)


@lru_cache(32)
def _layout(channels: int, height: int, width: int, plain: bool) -> tuple[Indices, int]:
    """The start, height and width of each octave, and where the last one ends."""
    octaves, end = list[tuple[int, int, int]](), 0
    while not octaves or (min(octaves[-1][1:]) >= LEAST_OCTAVE_SIDE and not plain):
        octaves.append((end, height, width))
        end += channels * height * width
        height, width = (height + 1) // 2, (width + 1) // 2
    return np.array(octaves), end


@frozen(eq=False)
class TurnedImage(LazyImage):
    """A view of an image in which what lay at `angle` is upright."""

    original: ImageLike
    source: Callable[[bool], Picture]
    """Gives the image, with or without colour."""
    source_size: tuple[int, int]
    angle: float

    @classmethod
    def of(cls, image: ImageLike, angle: float) -> TurnedImage:
        """One that keeps no pixels, and reads the image whenever it is itself read."""
        height, width = read_image(image).shape[:2]
        return cls(image, partial(Picture, image), (width, height), angle)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height that hold all of the image."""
        turn, (width, height) = self._turn, self.source_size
        cosine, sine = abs(turn.real), abs(turn.imag)
        return round(width * cosine + height * sine), round(width * sine + height * cosine)

    @property
    def _turn(self) -> complex:
        return cmath.rect(1, -math.radians(self.angle))

    def to_source(self, points: Array) -> Array:
        """Points (..., 2) of this view, in the image's pixels."""
        return _about_middles(points, self.size, self._turn, self.source_size)

    def from_source(self, points: Array) -> Array:
        """The inverse of `to_source`."""
        return _about_middles(points, self.source_size, 1 / self._turn, self.size)

    def draw(self, source: Picture, step: int, out: Planes) -> None:
        """Fill `out` with this view of `source`, shrunk `step` times."""
        height, width = out.shape[1:]
        middle = self.to_source(np.array([width, height]) * step / 2)
        places, tiles = np.array([[*middle, step, self.angle]]), np.array([[0, 0, width, height]])
        source.sample_turned(places, tiles, out)

    def pixels(self) -> Array:
        source = self.source(True)
        planes = np.empty((source.channels, *self.size[::-1]), np.uint8)
        self.draw(source, 1, planes)
        return as_image(np.stack(list(planes), axis=2))


def _about_middles(
    points: Array, old: tuple[int, int], turn: complex, new: tuple[int, int]
) -> Array:
    turned = (points @ (1, 1j) - complex(*old) / 2) * turn + complex(*new) / 2
    return np.stack([turned.real, turned.imag], axis=-1)


def _read_only(pixels: Array) -> Array:
    """As Pillow's arrays are. Each kind of array is compiled for, and this way none is copied."""
    view = np.ascontiguousarray(pixels, np.uint8).view()
    view.flags.writeable = False
    return view


@kernel
def _split(rgb: Array, planes: Planes) -> None:
    """Deal the channels into planes."""
    values = rgb.reshape(-1)
    red, green, blue = planes[0].reshape(-1), planes[1].reshape(-1), planes[2].reshape(-1)
    for i in range(len(red)):
        red[i], green[i], blue[i] = values[3 * i], values[3 * i + 1], values[3 * i + 2]


@kernel
def _has_colour(planes: Planes) -> bool:
    """More bands than three always count as colour."""
    red, green, blue = planes[0].reshape(-1), planes[1].reshape(-1), planes[2].reshape(-1)
    for i in range(len(red)):  # noqa: SIM110  (Numba compiles no generators)
        if len(planes) > 3 or red[i] != green[i] or red[i] != blue[i]:
            return True
    return False


@kernel
def _fill_octaves(pixels: Array, octaves: Indices, channels: int) -> None:
    """Each averages 2x2 pixels of the one before. An odd last row or column is repeated."""
    for octave in range(1, len(octaves)):
        (source, height, width), (at, rows, columns) = octaves[octave - 1], octaves[octave]
        for channel in range(channels):
            for y in range(rows):  # in order, since a row's last vector spills into the next
                upper = source + (channel * height + 2 * y) * width
                lower = upper + width * (2 * y + 1 < height)
                for x in range(0, columns, shorts.COUNT):
                    means = shorts.mean_of_squares(pixels, upper + 2 * x, lower + 2 * x)
                    shorts.store(pixels, at + x, means)
                at += columns
                if width % 2:
                    pixels[at - 1] = pixels[upper + width - 1] + pixels[lower + width - 1] + 1 >> 1
