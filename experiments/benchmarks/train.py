"""`slidebox train` against dlib's trainer, and its time and memory as the images grow tenfold."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import data_folder, header, race, versus

import slidebox

THREADS = 2
CELLS = "WBC", "Platelets"


def faces(data, scratch):
    import dlib

    training, test = (str(data / "dlib-faces" / f"{name}.xml") for name in ("training", "testing"))
    ours, theirs = scratch / "faces.slidebox", str(scratch / "faces.svm")
    options = dlib.simple_object_detector_training_options()
    options.C, options.add_left_right_image_flips, options.num_threads = 5, True, THREADS
    times = race(
        lambda: slidebox.train(training, ours, jobs=THREADS),
        lambda: dlib.train_simple_object_detector(training, theirs, options),
    )
    header("Task", "slidebox", "dlib", "Ratio")
    versus(f"Train on 4 photos of faces, {THREADS} threads", *times)
    print(
        f"\nAP on the test photos: {slidebox.evaluate(ours, test)['ap']:.3f}; dlib, by its own "
        f"measure: {dlib.test_simple_object_detector(test, theirs).average_precision:.3f}\n"
    )


def copied(bccd, times, folder):
    """The training split, linked under `times` as many names."""
    folder.mkdir()
    for stem in (bccd / "ImageSets/Main/train.txt").read_text().split():
        for copy in range(times):
            for kind, suffix in (("Annotations", "xml"), ("JPEGImages", "jpg")):
                (folder / f"{stem}-{copy}.{suffix}").symlink_to(bccd / kind / f"{stem}.{suffix}")
    return folder


def measured(labels, model):
    """Seconds, and the peak of resident memory in MB as Linux counts it."""
    started = time.perf_counter()
    slidebox.train(labels, model, CELLS, jobs=THREADS)
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def cells(data, scratch):
    print("| BCCD, two classes | Time | Peak memory |\n|---|--:|--:|")
    for times in (1, 10):
        labels = copied(data / "bccd/BCCD", times, scratch / f"x{times}")
        # A process each, since a peak is never reset.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak = pool.submit(measured, labels, scratch / f"x{times}.slidebox").result()
        images = len(list(labels.glob("*.jpg")))
        print(f"| {images} images | {seconds:.0f} s | {peak:.0f} MB |", flush=True)
    figures = slidebox.evaluate(scratch / "x1.slidebox", data / "bccd", "test")["classes"]
    print("\nAP on the test split:", *(f"{name} {figures[name]['ap']:.3f}" for name in CELLS))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        # Cells first: a child's peak starts from its parent's, which dlib would raise.
        for benchmark in (cells, faces):
            benchmark(data_folder(), Path(folder))
