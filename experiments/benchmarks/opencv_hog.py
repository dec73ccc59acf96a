"""OpenCV's people detector, imported, against OpenCV itself."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from timing import header, photo, race, row

import slidebox


def main():
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    with tempfile.TemporaryDirectory() as folder:
        hog.save(file := str(Path(folder, "people.yml")))
        detector = slidebox.import_model("opencv-hog", file)
    padding = detector.pipeline.scanner.padding

    rgb = photo(640, 480)
    _, ours = detector.scan(rgb, -np.inf, min_size=100, max_size=100)
    _, theirs = hog.detect(rgb[..., ::-1].copy(), -1e9, winStride=(8, 8), padding=padding)
    print(f"Largest difference over {len(ours)} windows: {np.abs(ours - theirs).max():.5f}\n")

    header("OpenCV")
    for name, image, threads, their_padding in [
        ("640x480, one thread", rgb, 1, padding),
        ("640x480, two threads", rgb, 2, padding),
        ("640x480, one thread, OpenCV alone without padding", rgb, 1, (0, 0)),
        ("640x480, two threads, OpenCV alone without padding", rgb, 2, (0, 0)),
        ("640x480 grey, one thread", rgb[..., 1].copy(), 1, padding),
        ("160x160, one thread", photo(160, 160), 1, padding),
        ("3840x2160, one thread", photo(3840, 2160), 1, padding),
        ("3840x2160, two threads", photo(3840, 2160), 2, padding),
    ]:
        cv2.setNumThreads(threads)
        bgr = image[..., ::-1].copy() if image.ndim == 3 else image
        peer = partial(
            hog.detectMultiScale, bgr, winStride=(8, 8), padding=their_padding, scale=1.05
        )
        row(name, *race(partial(detector.detect, image, threads=threads), peer))


if __name__ == "__main__":
    main()
