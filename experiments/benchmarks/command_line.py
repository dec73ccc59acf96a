"""Whole commands, from start to exit, against a short script that does the same with a peer."""

import sys
import tempfile
import time
from pathlib import Path

from evaluation import write_files
from PIL import Image
from timing import SLIDEBOX, cell, command, data_folder, header, photo, race, row

OPENCV = """
import sys, cv2
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
model, path, threads = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
files = sorted(path.iterdir()) if path.is_dir() else [path]
cv2.setNumThreads(threads if len(files) == 1 else 1)
def detect(file):
    if model == "face":
        haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
        return haar.detectMultiScale(cv2.imread(file), 1.1)
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    return hog.detectMultiScale(cv2.imread(file), winStride=(8, 8), padding=(8, 8), scale=1.05)
print(list(ThreadPoolExecutor(threads).map(detect, files)))
"""
DLIB = """
import sys, dlib
options = dlib.simple_object_detector_training_options()
options.C, options.add_left_right_image_flips, options.num_threads = 5, True, 2
dlib.train_simple_object_detector(sys.argv[1], sys.argv[2], options)
"""
PYCOCOTOOLS = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
evaluation = COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
"""


def compare(title, peer, words, script, *arguments):
    sides = command(*SLIDEBOX, *words), command(sys.executable, "-c", script, *arguments)
    row(title, peer, cell(*race(*sides, seconds=3, least=1)))


def detect(model, what, path, jobs=2):
    words = "detect", model, path, "--jobs", jobs
    compare(f"`detect {model}`, {what}", "OpenCV", words, OPENCV, model, path, jobs)


def main(folder):
    header("Command, with two jobs", "Peer", "Time")
    row("`--help`", "none", cell(*race(command(*SLIDEBOX, "--help"))))
    for width, height in ((640, 480), (3840, 2160)):
        Image.fromarray(photo(width, height)).save(file := folder / f"{width}.jpg")
        for model in ("person", "face"):
            detect(model, f"a {width}x{height} JPEG", file)
    started = time.perf_counter()
    command(
        *SLIDEBOX, "detect", "person", folder / "640.jpg", NUMBA_CACHE_DIR=str(folder / "new")
    )()
    row(
        "`detect person` for the first time, compiling", "none", cell(time.perf_counter() - started)
    )
    detect("person", "INRIA's 288 test photos", data_folder() / "INRIAPerson/Test/pos")
    detect("face", "the 130 CMU+MIT images", data_folder() / "faces/test_scenes/test_jpg")

    faces = data_folder() / "dlib-faces/training.xml"
    words = "train", faces, "-o", folder / "faces.slidebox"
    compare("`train` on 4 photos of faces", "dlib", words, DLIB, faces, folder / "faces.svm")
    (boxes := folder / "boxes").mkdir()
    labels, results, found = write_files(boxes, 5000)
    words = "evaluate", found, labels, "--protocol", "coco"
    compare("`evaluate`, 5,000 images", "pycocotools", words, PYCOCOTOOLS, labels, results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
