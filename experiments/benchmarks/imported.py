"""Imported cascades against OpenCV, and an imported detector against dlib.

`--cpu` times one thread by the process's own clock, for a machine that is busy.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import dlib
import numpy as np
import skimage.data
from timing import cell, data_folder, header, row

import slidebox
from slidebox.images import read_image

FACES = data_folder() / "dlib-faces"
BUSY = "--cpu" in sys.argv
CLOCK, THREADS = (time.process_time, [1]) if BUSY else (time.perf_counter, [1, 2])
TIMES = ["One thread", "Two threads"][: len(THREADS)]


def timed(function, image):
    started = CLOCK()
    return function(image), CLOCK() - started


def in_turns(ours, theirs, images):
    """Each side's results, and a cell with the mean times. They take turns, so drift hits both."""
    ours(images[0])
    runs = [(timed(ours, image), timed(theirs, image)) for image in images]
    results = [(own[0], other[0]) for own, other in runs]
    return results, cell(*np.mean([(own[1], other[1]) for own, other in runs], axis=0))


def shared(pairs, least):
    """How many of our boxes, and of theirs, have a partner."""
    overlaps = [slidebox.iou(ours, np.reshape(theirs, (-1, 4))) >= least for ours, theirs in pairs]
    sides = [np.concatenate([each.any(axis) for each in overlaps]) for axis in (1, 0)]
    return [f"{side.sum()} of {len(side)}" for side in sides]


def as_corners(rectangles):
    return [(x, y, x + width, y + height) for x, y, width, height in rectangles]


def cascades(folder):
    # scikit-image's copy of OpenCV's LBP cascade has a typo that OpenCV stops at.
    lbp = Path(skimage.data.lbp_frontal_face_cascade_filename()).read_text()
    (folder / "lbp_frontalface.xml").write_text(lbp.replace("featuhre", "feature"))
    paths = [*sorted(Path(cv2.data.haarcascades).glob("*.xml")), folder / "lbp_frontalface.xml"]
    street = slidebox.images.list_images(data_folder() / "INRIAPerson" / "Test" / "pos")[::150]
    photos = [*sorted(FACES.glob("*.jpg"))[::4], *street]
    images = [cv2.resize(cv2.imread(str(path), 0), (640, 480)) for path in photos]
    header("Cascade", "Our boxes shared", "OpenCV's", "Ungrouped: ours", "OpenCV's", *TIMES)
    for path in paths:
        ours, theirs = slidebox.import_model("opencv-cascade", path), cv2.CascadeClassifier(path)
        times = []
        for threads in THREADS:
            cv2.setNumThreads(threads)
            # Grouping takes OpenCV no time to speak of, and so one run serves both comparisons.
            windows = partial(theirs.detectMultiScale, minNeighbors=0)
            results, took = in_turns(partial(ours.detect, threads=threads), windows, images)
            times.append(took)
        groups = [
            (found.boxes, as_corners(cv2.groupRectangles(list(map(list, hits)), 3, 0.2)[0]))
            for found, hits in results
        ]
        singles = [
            (ours.scan(image, ours.cut, threads=1)[0], as_corners(hits))
            for image, (_, hits) in zip(images, results, strict=True)
        ]
        name = path.stem.removeprefix("haarcascade_")
        row(f"`{name}`", *shared(groups, 0.8), *shared(singles, 0.8), *times)


def dlibs(folder):
    options = dlib.simple_object_detector_training_options()
    options.add_left_right_image_flips, options.C = True, 5  # as in dlib's example
    dlib.train_simple_object_detector(str(FACES / "training.xml"), str(folder / "a.svm"), options)
    dlib.get_frontal_face_detector().save(str(folder / "b.svm"))
    images = [read_image(path).copy() for path in sorted(FACES.glob("*.jpg"))]
    header("dlib's detector", "Our faces shared", "dlib's", *TIMES)
    for name, file, kind in [
        ("Trained on dlib-faces", folder / "a.svm", dlib.simple_object_detector),
        ("Its own, of five filters", folder / "b.svm", dlib.fhog_object_detector),
    ]:
        ours, theirs = slidebox.import_model("dlib", file), kind(str(file))
        runs = [in_turns(partial(ours.detect, threads=n), theirs, 2 * images) for n in THREADS]
        pairs = [
            (found.boxes, [(r.left(), r.top(), r.right() + 1, r.bottom() + 1) for r in rectangles])
            for found, rectangles in runs[0][0][: len(images)]
        ]
        row(name, *shared(pairs, 0.5), *(took for _, took in runs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        cascades(Path(temporary))
        dlibs(Path(temporary))
