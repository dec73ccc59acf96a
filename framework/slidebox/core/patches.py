"""Features of single windows, wherever they are."""

import numpy as np

from slidebox.boxes.aligned import centres
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.window import Lattice, Window
from slidebox.images.picture import Border, Picture
from slidebox.support.arrays import Array, Boxes, Floats

STRIP_WIDTH = 1024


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
    rows = np.empty((len(boxes), descriptor.length(window)), np.float32)
    per_strip = max(1, STRIP_WIDTH // size[0])
    for first in range(0, len(boxes), per_strip):
        patches = picture.samples(places[first : first + per_strip], size, border)
        rows[first : first + per_strip] = describe_patches(patches, window, descriptor).matrix()
    return rows


def window_places(
    boxes: Boxes, window: Window, descriptor: Descriptor, mirror: bool = False
) -> tuple[Array, tuple[int, int]]:
    """What `Picture.samples` takes, for the window around each box and its margin."""
    size = Lattice(window, 1, 1, 1).extent(descriptor.margin)
    steps = window.zooms(boxes)[:, None] * (-1 if mirror else 1, 1)
    return np.hstack([centres(boxes) - steps * size / 2, steps]), size


def describe_patches(patches: Array, window: Window, descriptor: Descriptor) -> Features:
    """A window for each of a few (planes, height, width) patches, which include the margin."""
    # They are laid side by side, since kernels are much faster on one wide image.
    count, planes, height, width = patches.shape
    stride = -(-width // descriptor.step) * descriptor.step
    strip = np.zeros((planes, height, count, stride), np.uint8)
    strip[..., :width] = patches.transpose(1, 2, 0, 3)
    lattice = Lattice(window, stride, count, rows=1)
    image = strip.reshape(planes, height, -1)[:, :, : lattice.extent(descriptor.margin)[0]]
    return descriptor.describe(np.ascontiguousarray(image), lattice)
