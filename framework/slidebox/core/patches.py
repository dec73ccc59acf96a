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
    steps = window.zooms(boxes)
    size = Lattice(window, 1, 1, 1).extent(descriptor.margin)
    steps = steps[:, None] * (-1 if mirror else 1, 1)
    places = np.hstack([centres(boxes) - steps * size / 2, steps])

    rows = np.empty((len(boxes), descriptor.length(window)), np.float32)
    per_strip = max(1, STRIP_WIDTH // size[0])
    for first in range(0, len(boxes), per_strip):
        patches = picture.samples(places[first : first + per_strip], size, border)
        rows[first : first + per_strip] = describe_patches(patches, window, descriptor).matrix()
    return rows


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
