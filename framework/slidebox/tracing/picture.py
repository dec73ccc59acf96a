"""`Picture` and the filters of planes, in a graph. They give the same whole grey levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slidebox.images.picture import LEAST_OCTAVE_SIDE, Border, TurnedImage
from slidebox.kernels.resample import OCTAVE_SLACK, octave_for
from slidebox.support.arrays import Array
from slidebox.tracing.graph import constant, op

LUMA = np.array([19595, 38470, 7471]) / 65536


def traced_grey(images: Array) -> Array:
    """One plane of (images, planes, height, width)."""
    if images.shape[1] == 1:
        return images
    grey: Array = np.floor(op("Conv", images, LUMA[None, :, None, None]) + 0.5)
    return grey


def filtered(images: Array, weights: Array, stride: int = 1) -> Any:
    """Each plane under each of the filters (count, height, width), plane by plane."""
    planes = images.shape[1]
    weights = np.tile(weights[:, None], (planes, 1, 1, 1))
    return op("Conv", images, weights, group=planes, strides=(stride, stride))


class TracedPicture:
    """The graph's image and its halvings. Samples are floats of (images, planes, height, width)."""

    def __init__(self, octaves: Sequence[Array], grey: TracedPicture | None = None) -> None:
        """Each is (1, planes, height, width)."""
        self.channels, self.height, self.width = octaves[0].shape[1:]
        # All made here, since a value that is first made inside a branch is unknown outside it.
        # Planes go last, so that a pixel is gathered in one piece.
        self._planes, self._octaves = octaves, [each[0].transpose(1, 2, 0) for each in octaves]
        self._pixels = np.concatenate([each.reshape(-1, self.channels) for each in self._octaves])
        self._sizes, self._grey = np.array([each.shape[2:] for each in octaves]).T, grey

    @classmethod
    def of(cls, image: Array) -> TracedPicture:
        """From bytes of (height, width, 3)."""
        colour = image.astype(np.float32).transpose(2, 0, 1)[None]
        return cls(_halvings(colour), cls(_halvings(traced_grey(colour))))

    def in_colour(self, colour: bool) -> TracedPicture:
        """This one, or its grey copy."""
        return self if colour else self._grey or self

    def turned(self, view: TurnedImage) -> TracedPicture:
        """What a `Picture` of this view holds."""
        octaves, size = list[Array](), np.array(view.size)
        while not octaves or min(octaves[-1].shape[2:]) >= LEAST_OCTAVE_SIDE:
            step = 2 ** len(octaves)
            source = self._planes[min(len(octaves), len(self._planes) - 1)]
            # GridSample's coordinates run from -1 to 1 between the edges.
            extent = np.array(source.shape[:1:-1]) * min(step, 2 ** (len(self._planes) - 1))
            origin, right, below = (
                view.to_source(step * np.array([[0, 0], [1, 0], [0, 1]])) * 2 / extent
            )
            x, y = (np.arange(-(-side // step))[:, None] + 0.5 for side in size)
            grid = (
                constant(origin - 1 + x * (right - origin)) + (y * (below - origin))[None, :, None]
            )
            octaves.append(np.floor(op("GridSample", source, grid, padding_mode="border") + 0.5))
        return TracedPicture(octaves, self._grey and self._grey.turned(view))

    def sample(
        self,
        corner: tuple[float, float],
        step: tuple[float, float],
        size: tuple[int, int],
        border: Border = "edge",
    ) -> Array:
        """One image, as `Picture.sample` gives it, from a place that is known beforehand."""
        octave = octave_for(min(map(abs, step)), len(self._octaves))
        pixels = self._octaves[octave]
        for axis in (0, 1):
            line = corner[1 - axis] / 2**octave, step[1 - axis] / 2**octave
            before, after, share = _taps(*line, size[1 - axis], pixels.shape[axis], border)
            first, second = (op("Gather", pixels, taps, axis=axis) for taps in (before, after))
            pixels = _blend(first, second, share.reshape(-1, *[1] * (2 - axis)))
        planes: Array = pixels.transpose(2, 0, 1)[None]
        return planes

    def samples(self, places: Array, size: tuple[int, int], border: Border = "edge") -> Array:
        """`Picture.samples`, for traced places."""
        octave = self._octave_for(np.abs(places[:, 2:]).min(axis=1))
        (width, height), shrunk = self._size_of(octave), places / 2.0**octave
        left, right, across = _taps(shrunk[:, :1], shrunk[:, 2:3], size[0], width, border)
        upper, lower, down = _taps(shrunk[:, 1:2], shrunk[:, 3:], size[1], height, border)
        columns = [
            [self.pixels(octave[:, None], x[:, None], y[:, :, None]) for y in (upper, lower)]
            for x in (left, right)
        ]
        first, second = (_blend(above, below, down[:, :, None, None]) for above, below in columns)
        return _blend(first, second, across[:, None, :, None]).transpose(0, 3, 1, 2)

    def pixels(self, octave: Any, x: Any, y: Any) -> Any:
        """Whole pixels of these halvings, with the planes last."""
        heights, widths = self._sizes
        starts = constant(np.cumsum(heights * widths) - heights * widths)
        return self._pixels[starts[octave] + y * constant(widths)[octave] + x]

    def between_pixels(self, points: Array, steps: Array) -> Array:
        """As `Picture.sample_turned` reads points (images, rows, columns, 2), `steps` apart."""
        octave = self._octave_for(steps)[:, None]
        width, height = self._size_of(octave)
        left, right, across = _around(points[..., 0] / 2.0**octave - 0.5, width)
        upper, lower, down = _around(points[..., 1] / 2.0**octave - 0.5, height)
        rows = [[self.pixels(octave, x, y) for x in (left, right)] for y in (upper, lower)]
        first, second = (a + across[..., None] * (b - a) for a, b in rows)
        return _blend(first, second, down[..., None])

    def _octave_for(self, steps: Array) -> Any:
        """A column."""
        halved_from = 2.0 ** np.arange(1, self._sizes.shape[1]) * (1 - OCTAVE_SLACK / 2)
        return (steps[:, None] > np.append(halved_from, np.inf)).sum(axis=1, keepdims=True)

    def _size_of(self, octave: Any) -> tuple[Any, Any]:
        return constant(self._sizes[1])[octave], constant(self._sizes[0])[octave]


def _halvings(image: Array) -> Sequence[Array]:
    octaves = [image]
    while min(image.shape[2:]) >= LEAST_OCTAVE_SIDE:
        even = np.pad(image, [(0, 0), (0, 0), *((0, side % 2) for side in image.shape[2:])], "edge")
        image = np.floor(op("AveragePool", even, kernel_shape=(2, 2), strides=(2, 2)) + 0.5)
        octaves.append(image)
    return octaves


def _taps(start: Any, step: Any, count: int, length: Any, border: Border) -> tuple[Any, Any, Any]:
    """For each sample along an axis: the pixels around it, and the second one's share."""
    position = np.floor((start + (np.arange(count) + 0.5) * step - 0.5) * 256 + 0.5001) / 256
    if border == "reflect":
        last = length - 1
        position = last - np.abs(position % np.maximum(2 * last, 1) - last)
    return _around(position, length)


def _around(position: Any, length: Any) -> tuple[Any, Any, Any]:
    position = position.clip(0, length - 1)
    before = position.astype(np.int64)
    return before, np.minimum(before + 1, length - 1), position - before


def _blend(first: Array, second: Array, share: Array) -> Array:
    blended: Array = np.floor(first + 0.5 + share * (second - first))
    return blended
