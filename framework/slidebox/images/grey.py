"""Colour to grey."""

import numpy as np

from slidebox.kernels.jit import inner_kernel, kernel
from slidebox.support.arrays import Planes


@inner_kernel
def luma(red: int, green: int, blue: int) -> np.uint32:
    """ITU-R 601 weights in fixed point, as Pillow has them."""
    return np.uint32(red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16


def as_grey(image: Planes) -> Planes:
    return image if len(image) == 1 else _grey_of_planes(image)


@kernel
def _grey_of_planes(image: Planes) -> Planes:
    grey = np.empty((1, image.shape[1], image.shape[2]), np.uint8)
    red, green, blue = image[0].reshape(-1), image[1].reshape(-1), image[2].reshape(-1)
    out = grey.reshape(-1)
    for i in range(len(out)):
        out[i] = luma(red[i], green[i], blue[i])
    return grey
