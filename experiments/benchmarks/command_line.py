"""Whole commands, from start to exit, against a short script that does the same with a peer."""

import compileall
import sys
import tempfile
import time
from pathlib import Path

import cv2
from evaluation import write_files
from PIL import Image
from timing import SIZES, SLIDEBOX, cell, command, data_folder, header, photos, race, row

import slidebox
import slidebox_plugins

ALT2 = f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml"
DETECTORS = {
    "OpenCV's HOG": """
def detect(file):
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    return hog.detectMultiScale(cv2.imread(file), winStride=(8, 8), padding=(8, 8), scale=1.05)
""",
    "OpenCV's Haar": f"""
def detect(file):
    return cv2.CascadeClassifier({ALT2!r}).detectMultiScale(cv2.imread(file), 1.1)
""",
    "YuNet at half size": f"""
def detect(file):
    image = cv2.imread(file, cv2.IMREAD_REDUCED_COLOR_2)
    model = {str(data_folder() / "peers/yunet_n_640_640.onnx")!r}
    return cv2.FaceDetectorYN.create(model, "", image.shape[1::-1]).detect(image)
""",
}
ON_ONE_FILE = """
cv2.setNumThreads(int(sys.argv[2]))
print(detect(sys.argv[1]))
"""
ON_A_FOLDER = """
import glob
from concurrent.futures import ThreadPoolExecutor
cv2.setNumThreads(1)
print(list(ThreadPoolExecutor(int(sys.argv[2])).map(detect, glob.glob(sys.argv[1] + "/*"))))
"""
OURS = "import sys, slidebox; print(slidebox.load('person').detect(sys.argv[1], threads={}))"
DLIB = """
import sys, dlib
options = dlib.simple_object_detector_training_options()
options.C, options.add_left_right_image_flips, options.num_threads = 5, True, int(sys.argv[3])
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
JOBS = 1, 2


def script(text, *arguments):
    return command(sys.executable, "-c", text, *arguments)


def opencv(peer, path, jobs):
    ending = ON_A_FOLDER if path.is_dir() else ON_ONE_FILE
    return script(f"import sys, cv2{DETECTORS[peer]}{ending}", path, jobs)


def timed(ours, *peers, warm=True):
    """Short commands run several times, and long ones once."""
    return race(*ours, *peers, seconds=1.5 * len(ours), least=1, warm=warm * len(ours))


def detect(models, peer, what, path, *options):
    """`models` has a title for each. They share the peer's runs."""
    times = []
    for jobs in JOBS:
        ours = [
            command(*SLIDEBOX, "detect", model, path, *options, "--jobs", jobs)
            for model in models.values()
        ]
        times.append(timed(ours, *([opencv(peer, path, jobs)] if peer else [])))
    for index, title in enumerate(models):
        cells = [cell(each[index], each[-1] if peer else None) for each in times]
        row(f"{title}, {what}", peer or "none", *cells)


def named(*models):
    return {f"`detect {model}`": model for model in models}


def one_photo(folder):
    slidebox.import_model("opencv-cascade", ALT2, cascade := folder / "alt2.slidebox")
    for width, height in SIZES:
        Image.fromarray(photos(width, height)[0]).save(file := folder / f"{width}.jpg")
        people, faces, what = named("person"), named("face"), f"a {width}x{height} JPEG"
        if width == 640:
            people |= named("person-classical")
            faces |= named("face-classical") | {"`detect` with Haar, imported": cascade}
        detect(people, "OpenCV's HOG", what, file)
        detect(faces, "OpenCV's Haar", what, file)
    file, what = folder / "640.jpg", "a 640x480 JPEG"
    detect(named("face"), "YuNet at half size", what, file)
    detect({"`detect face --turn 180`": "face"}, None, what, file, "--turn", 180)
    times = [timed([script(OURS.format(n), file)], opencv("OpenCV's HOG", file, n)) for n in JOBS]
    row(f"A script that loads `person`, {what}", "OpenCV's HOG", *(cell(*each) for each in times))

    started = time.perf_counter()
    command(*SLIDEBOX, "detect", "person", file, NUMBA_CACHE_DIR=str(folder / "new"))()
    first = cell(time.perf_counter() - started)
    row("`detect person` for the first time, compiling", "none", "", first)


def folders(folder):
    for name, peer, source, step in (
        ("person", "OpenCV's HOG", "INRIAPerson/Test/pos", 5),
        ("face", "OpenCV's Haar", "faces/test_scenes/test_jpg", 2),
    ):
        (images := folder / name).mkdir()
        for path in (paths := slidebox.images.list_images(data_folder() / source)[::step]):
            (images / path.name).symlink_to(path)
        what = f"{len(paths)} {'INRIA' if name == 'person' else 'CMU+MIT'} images"
        detect(named(name, f"{name}-classical"), peer, what, images)


def training(folder):
    faces = data_folder() / "dlib-faces/training.xml"
    words = *SLIDEBOX, "train", faces, "-o", folder / "faces.slidebox"
    times = [
        timed(
            [command(*words, "--jobs", jobs), command(*words, "--jobs", jobs, "--classical")],
            script(DLIB, faces, folder / "faces.svm", jobs),
            warm=jobs == JOBS[0],
        )
        for jobs in JOBS
    ]
    for index, title in enumerate(("`train`", "`train --classical`")):
        row(f"{title} on 4 photos of faces", "dlib", *(cell(t[index], t[-1]) for t in times))


def others(folder):
    """These use one thread."""
    (boxes := folder / "boxes").mkdir()
    labels, results, found = write_files(boxes, 5000)
    ours = command(*SLIDEBOX, "evaluate", found, labels, "--protocol", "coco")
    times = timed([ours], script(PYCOCOTOOLS, labels, results))
    row("`evaluate`, 5,000 images", "pycocotools", cell(*times), "")
    calibration = data_folder() / "terrace/calibration"
    for title, words in {
        "`import opencv-cascade`": ("import", "opencv-cascade", ALT2, "-o", folder / "a.slidebox"),
        "`export onnx face`": (
            "export",
            "onnx",
            "face",
            "-o",
            folder / "a.onnx",
            "--size",
            640,
            480,
        ),
        "`lift person`, four cameras": ("lift", "person", calibration, "-o", folder / "b.slidebox"),
        "`--help`": ("--help",),
    }.items():
        row(title, "none", cell(*timed([command(*SLIDEBOX, *words)])), "")


PARTS = {"photo": one_photo, "folders": folders, "train": training, "others": others}

if __name__ == "__main__":
    for package in slidebox, slidebox_plugins:  # as pip does, except for an editable install
        compileall.compile_dir(package.__path__[0], quiet=1)
    header("Command", "Peer", "One job", "Two jobs")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
