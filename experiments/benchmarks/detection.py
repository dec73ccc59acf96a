"""Whole detectors against OpenCV's, without decoding. Arguments choose among the `PARTS`."""

import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from timing import (
    SIZES,
    cell,
    data_folder,
    header,
    photo,
    photos,
    race_on,
    race_through,
    row,
    size_titles,
    versus,
)

import slidebox

HOG = cv2.HOGDescriptor()
HOG.setSVMDetector(HOG.getDefaultPeopleDetector())
ALT2 = f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml"
HAAR = cv2.CascadeClassifier(ALT2)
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


def by_size(models, peer, sizes):
    """The models share the peer's turns, since at 4K those take most of the time."""
    rows = {name: [] for name in models}
    for colour, threads in product((True, False), (1, 2)):
        cv2.setNumThreads(threads)
        ours = [partial(detector.detect, threads=threads) for detector in models.values()]
        times = [race_on(photos(*size, colour), ours, [peer]) for size in sizes]
        for index, own in enumerate(rows.values()):
            cells = [cell(each[index], each[-1]) for each in times]
            own.append(["colour" if colour else "grey", str(threads), *cells])
    for name, own in rows.items():
        for cells in own:
            row(name, *cells)


def per_image(title, images, models, peer):
    cv2.setNumThreads(1)
    ours = [partial(detector.detect, threads=1) for detector in models.values()]
    *times, theirs = race_through(images, ours, peer)
    for name, own in zip(models, times, strict=True):
        versus(f"{name}, {title}", own, theirs)


def bundled(name):
    return {f"`{each}`": slidebox.load(each) for each in (name, f"{name}-classical")}


def people():
    return bundled("person") | {"OpenCV's HOG, imported": imported()}


def faces():
    haar = slidebox.import_model("opencv-cascade", ALT2)
    return bundled("face") | {"OpenCV's Haar, imported": haar}


def at_sizes(sizes):
    upright = [size if size[1] >= 128 else size[::-1] for size in sizes]  # room for a window
    header("Model", "Image", "Threads", *size_titles(sizes))
    by_size(people(), their_people, upright)
    by_size(faces(), their_faces, sizes)


def on_test_images():
    header("On one thread, for an image", "slidebox", "OpenCV", "Ratio")
    paths = slidebox.images.list_images(data_folder() / "INRIAPerson/Test/pos")[::3]
    shrink = partial(cv2.resize, dsize=(640, 480), interpolation=cv2.INTER_AREA)
    images = [shrink(slidebox.images.read_image(path)) for path in paths]
    per_image("INRIA's test photos at 640x480", images, bundled("person"), their_people)
    paths = slidebox.images.list_images(data_folder() / "faces/test_scenes/test_jpg")[::2]
    scans = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]
    per_image("half of the CMU+MIT images", scans, bundled("face"), their_faces)


def second_thread():
    header("640x480", "Two threads", "One", "Ratio")
    for name, detector in (people() | faces()).items():
        sides = [partial(detector.detect, threads=threads) for threads in (2, 1)]
        versus(name, *race_on(photos(640, 480), sides, seconds=3))


PARTS = {
    "scores": lambda: compare_scores(imported()),
    "sizes": lambda: at_sizes(SIZES[:2]),
    "4k": lambda: at_sizes(SIZES[2:]),
    "tests": on_test_images,
    "threads": second_thread,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
