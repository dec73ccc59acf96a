"""From 8-bit pixels to a network's feature maps, and to rows of features."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen
from numpy.lib.stride_tricks import sliding_window_view

from slidebox import Array, Features, Floats, Indices, Lattice, Planes, SlideboxError
from slidebox.tracing import inline
from slidebox_plugins.networks.graph import Session

if TYPE_CHECKING:
    from onnx import ModelProto

BATCH_PIXELS = 50_000
"""Small enough for the feature maps to stay in the processor's cache."""


class Extractor:
    """A graph, with what comes before and after it. Threads can share it."""

    def __init__(
        self, model: ModelProto, mean: Sequence[float], std: Sequence[float], pool: Sequence[int]
    ) -> None:
        self.model, self._session, self._pool = model, Session(model), pool
        channels = self._session.channels
        self._mean = 255 * np.array(mean, np.float32)[:channels, None, None]
        self._gain = 1 / (255 * np.array(std, np.float32))[:channels, None, None]
        self._shapes: dict[tuple[int, ...], list[tuple[int, ...]]] = {}

    def maps(self, images: Array) -> list[Floats]:
        """Each output, for 8-bit images of (batch, planes, height, width)."""
        if self._session.channels == 1 or images.shape[1] == 2:
            images = images.mean(axis=1, keepdims=True, dtype=np.float32)
        values = np.subtract(images[:, :3], self._mean, dtype=np.float32)
        values *= self._gain
        maps = self._session.run(values)
        if any(part.ndim < 2 or len(part) != len(images) for part in maps):
            raise SlideboxError("Each output of the network must start with the batch's axis.")
        return list(map(_pooled, maps, self._pool, strict=True)) if self._pool else maps

    def rows(self, images: Array) -> Floats:
        """All the outputs of each image, side by side."""
        pixels = images.shape[2] * images.shape[3]
        batch = max(BATCH_PIXELS // pixels, 1) if self.takes_batches else 1
        rows = np.empty((len(images), sum(self.widths(images.shape[:1:-1]))), np.float32)
        for start in range(0, len(images), batch):
            maps = self.maps(images[start : start + batch])
            parts = [part.reshape(len(part), -1) for part in maps]
            np.concatenate(parts, axis=1, out=rows[start : start + batch])
        return rows

    def traced_maps(self, images: Array) -> list[Floats]:
        """`maps` in an ONNX graph."""
        if self._session.channels == 1:
            images = images.mean(axis=1, keepdims=True)
        maps = inline(self.model, (images - self._mean) * self._gain)
        return list(map(_pooled, maps, self._pool, strict=True)) if self._pool else maps

    @property
    def takes_batches(self) -> bool:
        """Whether the graph was made for several images at a time."""
        return self._session.takes_batches

    def widths(self, size: tuple[int, ...]) -> list[int]:
        """The number of values in each output, for an image of this width and height."""
        return [int(np.prod(shape)) for shape in self._shapes_for(size)]

    def channels(self, size: tuple[int, ...]) -> int:
        """Of the first output."""
        return self._shapes_for(size)[0][0]

    def _shapes_for(self, size: tuple[int, ...]) -> list[tuple[int, ...]]:
        if size not in self._shapes:
            maps = self.maps(np.zeros((1, 1, size[1], size[0]), np.uint8))
            self._shapes[size] = [part.shape[1:] for part in maps]
        return self._shapes[size]


def _pooled(maps: Floats, cells: int) -> Floats:
    if maps.ndim != 4 or cells >= max(maps.shape[2:]):
        return maps
    _, channels, rows, columns = maps.shape
    means = maps.reshape(-1, rows * columns) @ _averaging(rows, columns, cells)
    return means.reshape(-1, channels, means.shape[1])


@cache
def _averaging(rows: int, columns: int, cells: int) -> Floats:
    """Adaptive average pooling as a matrix, which is far faster than `mean` on few values."""

    def along(length: int) -> Array:
        edges = np.linspace(0, length, min(cells, length) + 1)
        places = np.arange(length)[:, None]
        inside = (np.floor(edges[:-1]) <= places) & (places < np.ceil(edges[1:]))
        return np.asarray(inside / inside.sum(axis=0))

    return np.kron(along(rows), along(columns)).astype(np.float32)


@frozen(eq=False)
class PerWindow(Features):
    """Runs the network on each window that is asked for."""

    extractor: Extractor
    image: Planes
    lattice: Lattice

    def __len__(self) -> int:
        return len(self.lattice)

    @property
    def part_widths(self) -> list[int]:
        return self.extractor.widths(self.lattice.window.size)

    @property
    def width(self) -> int:
        return sum(self.part_widths)

    def rows(self, indices: Indices) -> Floats:
        (width, height), stride = self.lattice.window.size, self.lattice.stride
        windows = sliding_window_view(self.image, (len(self.image), height, width))[0]
        row, column = np.divmod(np.arange(len(self))[indices], self.lattice.columns)
        return self.extractor.rows(windows[row * stride, column * stride])
