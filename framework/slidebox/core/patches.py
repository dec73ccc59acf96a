"""Features of single windows, wherever they are."""

import numpy as np

from slidebox.boxes.aligned import centres
from slidebox.core.descriptor import Descriptor
from slidebox.core.window import Lattice, Window
from slidebox.images.picture import Border, Picture
from slidebox.support.arrays import Boxes, Floats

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

    # Patches are laid side by side, since kernels are much faster on one wide image.
    stride = -(-size[0] // descriptor.step) * descriptor.step
    per_strip = max(1, STRIP_WIDTH // stride)
    rows = np.empty((len(boxes), descriptor.length(window)), np.float32)
    for first in range(0, len(boxes), per_strip):
        patches = picture.samples(places[first : first + per_strip], (stride, size[1]), border)
        lattice = Lattice(window, stride, len(patches), rows=1)
        strip = patches.transpose(1, 2, 0, 3).reshape(picture.channels, size[1], -1)
        strip = np.ascontiguousarray(strip[:, :, : lattice.extent(descriptor.margin)[0]])
        rows[first : first + per_strip] = descriptor.describe(strip, lattice).matrix()
    return rows
