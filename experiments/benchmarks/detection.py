"""Whole detectors against OpenCV's, without decoding. With --usual, only at 640x480 in colour."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from timing import SIZES, cell, data_folder, header, photo, race, row, versus

import slidebox

HOG = cv2.HOGDescriptor()
HOG.setSVMDetector(HOG.getDefaultPeopleDetector())
HAAR = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml")
their_people = partial(HOG.detectMultiScale, winStride=(8, 8), padding=(8, 8), scale=1.05)
their_faces = partial(HAAR.detectMultiScale, scaleFactor=1.1)


def imported():
    with tempfile.TemporaryDirectory() as folder:
        HOG.save(file := str(Path(folder, "people.yml")))
        return slidebox.import_model("opencv-hog", file)


def compare_scores(detector):
    rgb = photo(640, 480)
    _, ours = detector.scan(rgb, -np.inf, min_size=100, max_size=100)
    _, theirs = HOG.detect(rgb[..., ::-1].copy(), -1e9, winStride=(8, 8), padding=(8, 8))
    print(f"Largest difference over {len(ours)} windows: {np.abs(ours - theirs).max():.5f}")


def timed(detector, peer, image, threads):
    cv2.setNumThreads(threads)
    bgr = image[..., ::-1].copy() if image.ndim == 3 else image
    return cell(*race(partial(detector.detect, image, threads=threads), partial(peer, bgr)))


def by_size(name, detector, peer, sizes, cases):
    for colour, threads in cases:
        cells = [timed(detector, peer, photo(*size, colour), threads) for size in sizes]
        row(name, "colour" if colour else "grey", str(threads), *cells)


def per_image(task, images, detector, peer):
    cv2.setNumThreads(1)
    ours = partial(detector.detect, threads=1)
    sides = [lambda side=side: [side(image) for image in images] for side in (ours, peer)]
    versus(task, *(seconds / len(images) for seconds in race(*sides, least=2)))


def on_test_images(person, face):
    header("On one thread, for an image", "slidebox", "OpenCV", "Ratio")
    paths = slidebox.images.list_images(data_folder() / "INRIAPerson/Test/pos")[::3]
    shrink = partial(cv2.resize, dsize=(640, 480), interpolation=cv2.INTER_AREA)
    photos = [shrink(slidebox.images.read_image(path)) for path in paths]
    per_image("`person`, INRIA's test photos at 640x480", photos, person, their_people)
    paths = slidebox.images.list_images(data_folder() / "faces/test_scenes/test_jpg")
    scans = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]
    per_image("`face`, the CMU+MIT images", scans, face, their_faces)


def main(usual):
    hog, person, face = imported(), slidebox.load("person"), slidebox.load("face")
    compare_scores(hog)
    sizes = [(640, 480)] if usual else SIZES
    upright = [size if size[1] >= 128 else size[::-1] for size in sizes]  # room for a window
    cases = [(colour, n) for colour in (True, False)[: 2 - usual] for n in (1, 2)]
    header("Model", "Image", "Threads", *(f"{width}x{height}" for width, height in sizes))
    by_size("OpenCV's HOG, imported", hog, their_people, upright, cases)
    by_size("`person`", person, their_people, upright, cases)
    by_size("`face`", face, their_faces, sizes, cases)
    if not usual:
        on_test_images(person, face)


if __name__ == "__main__":
    main("--usual" in sys.argv)
