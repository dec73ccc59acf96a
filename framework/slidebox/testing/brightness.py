"""The descriptor that scanners are tried with."""

import numpy as np
from attrs import frozen

from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.grid import Grid
from slidebox.core.traced_grid import TracedGrid
from slidebox.core.window import Lattice, Window
from slidebox.support.arrays import Array, Planes
from slidebox.testing.law import require


@frozen
class Brightness(Descriptor):
    """Plain enough that a fault is the scanner's, but with a step and a margin to respect."""

    name = "brightness"
    step, margin, uses_colour = 2, 3, False

    def length(self, window: Window) -> int:
        return (window.size[0] // 2) * (window.size[1] // 2)

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        size, wanted = image.shape[:0:-1], lattice.extent(self.margin)
        require(size == wanted, f"The descriptor got {size} px, not lattice.extent(margin).")
        span = lattice.window.size[0] // 2, lattice.window.size[1] // 2
        return Grid(image[:1, 3:-3:2, 3:-3:2].astype(np.float32), 2, span, lattice)

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        span = lattice.window.size[0] // 2, lattice.window.size[1] // 2
        return TracedGrid(images[:, :1, 3:-3:2, 3:-3:2], 2, span, lattice)
