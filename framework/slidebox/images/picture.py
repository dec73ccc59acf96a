"""A decoded image that can be sampled at any position and scale.

Pyramid levels and training crops both come from `Picture.sample`, which is why a training row
equals the scanned window.
"""

import math
from typing import Literal, TypeAlias

import numpy as np

from slidebox.images.decode import ImageLike, read_image
from slidebox.images.grey import as_grey
from slidebox.kernels import lanes
from slidebox.kernels.jit import kernel
from slidebox.kernels.resample import resample
from slidebox.support.arrays import Array, Indices, Planes, for_kernel

Border: TypeAlias = Literal["edge", "reflect"]


class Picture:
    """An image and its halvings. Colour that is not wanted, or not really there, becomes grey."""

    def __init__(self, image: ImageLike, colour: bool = True) -> None:
        pixels = read_image(image)
        self.height, self.width = pixels.shape[:2]
        planes = self._make_room(1 if pixels.ndim == 2 else pixels.shape[2])
        if pixels.ndim == 2:
            planes[0] = pixels
        elif len(planes) > 3:
            planes[:] = np.moveaxis(pixels, 2, 0)
            if not colour:
                self._make_room(1)[:] = as_grey(planes)
        elif not _split(for_kernel(pixels, np.uint8), planes) or not colour:
            self._make_room(1)[:] = as_grey(planes)
        _fill_octaves(self._pixels, self._pixels, self._octaves, self.channels)

    def _make_room(self, channels: int) -> Planes:
        """Lay out all the octaves in one array, and give the planes of the first."""
        octaves: list[tuple[int, int, int]] = []
        end, height, width = 0, self.height, self.width
        while not octaves or min(octaves[-1][1:]) >= 8:
            octaves.append((end, height, width))
            end += channels * height * width
            height, width = (height + 1) // 2, (width + 1) // 2
        self.channels, self._octaves = channels, np.array(octaves)
        self._pixels = np.empty(end + lanes.COUNT, np.uint8)  # rows are read in whole vectors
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

    def samples(self, places: Array, size: tuple[int, int], border: Border = "edge") -> Array:
        """`sample` for each row of `places`, which is a corner and then a step."""
        places = for_kernel(places, np.float64).reshape(-1, 4)
        shape = len(places), self.channels, size[1], size[0]
        out = np.empty(math.prod(shape) + lanes.COUNT, np.uint8)  # written in whole vectors
        _sample_each(self._pixels, self._octaves, places, border == "reflect", out, shape)
        return np.ndarray(shape, np.uint8, out)


@kernel
def _split(rgb: Array, planes: Planes) -> bool:
    """Deal the channels into planes, and tell whether any pixel has colour."""
    values = rgb.reshape(-1)
    red, green, blue = planes[0].reshape(-1), planes[1].reshape(-1), planes[2].reshape(-1)
    for i in range(len(red)):
        red[i], green[i], blue[i] = values[3 * i], values[3 * i + 1], values[3 * i + 2]
    for i in range(len(red)):  # noqa: SIM110  (Numba compiles no generators)
        if red[i] != green[i] or red[i] != blue[i]:
            return True
    return False


@kernel
def _fill_octaves(pixels: Array, same: Array, octaves: Indices, channels: int) -> None:
    """Each averages 2x2 pixels of the one before. An odd last row or column is repeated.

    `same` is `pixels` again: the loop is not vectorised if it is seen to read what it writes.
    """
    for octave in range(1, len(octaves)):
        (source, height, width), (at, rows, columns) = octaves[octave - 1], octaves[octave]
        for channel in range(channels):
            for y in range(rows):
                upper = pixels[source + (channel * height + 2 * y) * width :]
                lower, out = upper[width * (2 * y + 1 < height) :], same[at:]
                for x in range(width // 2):
                    total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                    out[x] = total + 2 >> 2
                if width % 2:
                    out[columns - 1] = upper[width - 1] + lower[width - 1] + 1 >> 1
                at += columns


@kernel
def _sample_each(
    pixels: Array,
    octaves: Indices,
    places: Array,
    reflect: bool,
    out: Array,
    shape: tuple[int, ...],
) -> None:
    _, channels, height, width = shape
    for index in range(len(places)):  # in order, since a last vector spills into the next
        x, y, step_x, step_y = places[index]
        octave, shrink, finest = 0, 1.0, min(abs(step_x), abs(step_y))
        # The slack gives the same halving to a step of 2 and to one a rounding error below.
        while finest * shrink > 2 - 1.4e-6 and octave < len(octaves) - 1:
            octave, shrink = octave + 1, shrink / 2
        start, source_height, source_width = octaves[octave]
        resample(
            pixels[start:],
            (channels, source_height, source_width),
            (x * shrink, step_x * shrink),
            (y * shrink, step_y * shrink),
            reflect,
            out[index * channels * height * width :],
            (width, height),
        )
