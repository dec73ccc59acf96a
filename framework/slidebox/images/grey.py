"""Colour to grey."""

import numpy as np

from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Planes


def as_grey(image: Planes) -> Planes:
    """One plane: the luma of RGB, or the mean of any other number of bands."""
    if len(image) == 1:
        return image
    if len(image) == 3:
        return _grey_of_planes(image)
    total = image.sum(axis=0, dtype=np.uint32, keepdims=True)
    return np.asarray((total + len(image) // 2) // len(image), np.uint8)


@kernel
def _grey_of_planes(image: Planes) -> Planes:
    grey = np.empty((1, image.shape[1], image.shape[2]), np.uint8)
    red, green, blue = image[0].reshape(-1), image[1].reshape(-1), image[2].reshape(-1)
    out = grey.reshape(-1)
    for i in range(len(out)):
        # ITU-R 601 weights in fixed point, as Pillow has them.
        out[i] = np.uint32(red[i] * 19595 + green[i] * 38470 + blue[i] * 7471 + 32768) >> 16
    return grey
