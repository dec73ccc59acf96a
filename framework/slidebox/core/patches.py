"""Features of single windows, wherever they are."""

from functools import lru_cache

import numpy as np

from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.window import Lattice, Window
from slidebox.images.picture import Border, Picture
from slidebox.support.arrays import Array, Boxes, Floats, Indices

STRIP_WIDTH = 2560


def window_rows(
    picture: Picture,
    boxes: Boxes,
    window: Window,
    descriptor: Descriptor,
    mirror: bool = False,
    border: Border = "edge",
) -> Floats:
    """The features of the window around each box, cut out with the context that a scan sees."""
    places, size = window_places(boxes, window, descriptor, mirror)
    per_strip = max(1, STRIP_WIDTH // size[0])
    rows = np.empty((len(boxes), descriptor.length(window)), np.float32)
    for first in range(0, len(boxes), per_strip):
        own = places[first : first + per_strip]
        lattice = _strip(len(own), size[0], window, descriptor)
        frames = _frames(len(own), lattice.stride, size)
        strip = picture.side_by_side(own, frames, lattice.extent(descriptor.margin), border)
        descriptor.describe(strip, lattice).copy_to(rows[first : first + per_strip])
    return rows


def window_places(
    boxes: Boxes, window: Window, descriptor: Descriptor, mirror: bool = False
) -> tuple[Array, tuple[int, int]]:
    """What `Picture.samples` takes, for the window around each box and its margin."""
    size = Lattice(window, 1, 1, 1).extent(descriptor.margin)
    return window.places(boxes, size, mirror), size


def describe_patches(patches: Array, window: Window, descriptor: Descriptor) -> Features:
    """A window for each of a few (planes, height, width) patches, which include the margin."""
    count, planes, height, width = patches.shape
    lattice = _strip(count, width, window, descriptor)
    strip = np.zeros((planes, height, count, lattice.stride), np.uint8)
    strip[..., :width] = patches.transpose(1, 2, 0, 3)
    image = strip.reshape(planes, height, -1)[:, :, : lattice.extent(descriptor.margin)[0]]
    return descriptor.describe(np.ascontiguousarray(image), lattice)


@lru_cache(256)
def _frames(count: int, stride: int, size: tuple[int, int]) -> Indices:
    return np.array([(index * stride, *size) for index in range(count)])


def _strip(count: int, width: int, window: Window, descriptor: Descriptor) -> Lattice:
    """Patches are laid side by side, since kernels are much faster on one wide image."""
    return Lattice(window, -(-width // descriptor.step) * descriptor.step, count, rows=1)
