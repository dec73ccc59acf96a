"""`slidebox.features` of a whole image on one thread, against the libraries that have them."""

from functools import partial

import cv2
import numpy as np
from skimage.feature import hog, local_binary_pattern
from timing import SIZES, cell, header, photo, race, row

import slidebox

OURS = {
    "hog": {"cell": 8},
    "lbp": {"cell": 8, "pitch": 8},
    "fhog": {"cell": 8},
    "chog": {"centre_radius": 4, "block_stride": 8},
    "haar": {"sizes": [32, 16, 8]},
    "channels": {"cell": 4},
    "concat": {"parts": [{"name": "hog", "cell": 8}, {"name": "lbp", "cell": 8, "pitch": 8}]},
}


def opencv_hog(image):
    window = image.shape[1::-1]
    return cv2.HOGDescriptor(window, (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, True).compute(
        image
    )


def skimage_hog(image):
    axis = 2 if image.ndim == 3 else None
    return hog(image, cells_per_block=(2, 2), transform_sqrt=True, channel_axis=axis)


def skimage_lbp(image):
    codes = local_binary_pattern(image, 8, 1, "nri_uniform").astype(np.int64)
    height, width = image.shape
    cells = np.arange(height)[:, None] // 8 * (width // 8) + np.arange(width) // 8
    return np.sqrt(np.bincount((cells * 59 + codes).ravel()) / 64)


def time_row(name, colour, title="none", peer=None):
    cells = []
    for size in SIZES:
        image = photo(*size, colour)
        ours = partial(slidebox.features, image, {"name": name, **OURS[name]})
        sides = [ours, partial(peer, image)] if peer else [ours]
        cells.append(cell(*race(*sides, seconds=0.5)))
    row(f"`{name}`", "colour" if colour else "grey", title, *cells)


def main():
    cv2.setNumThreads(1)
    header("Descriptor", "Image", "Peer", *(f"{width}x{height}" for width, height in SIZES))
    for title, peer in (("OpenCV", opencv_hog), ("scikit-image", skimage_hog)):
        for colour in (True, False):
            time_row("hog", colour, title, peer)
    time_row("lbp", False, "scikit-image", skimage_lbp)
    time_row("haar", False)
    for name in ("fhog", "chog", "channels", "concat"):
        for colour in (True, False):
            time_row(name, colour)


if __name__ == "__main__":
    main()
