"""`slidebox train` on five small sets of many classes, and from five images.

Arguments pick from `default`, `classical` and `few`. Times are CPU times on one thread.
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from attrs import evolve
from PIL import Image
from timing import data_folder

import slidebox
from slidebox.evaluation.assessment import assess, predict
from slidebox.images import read_image

SETS = "screws", "cards", "pcb-defects", "chess", "road-signs"
COPIES = {
    "dim": lambda pixels: (0.4 * 255 * (pixels / 255) ** 1.4).astype(np.uint8),
    "hazy": lambda pixels: (0.35 * pixels + 140).astype(np.uint8),
    "half size": lambda pixels: np.asarray(Image.fromarray(pixels).reduce(2)),
}


def on_one_set(folder, classical):
    """A row of the table."""
    with TemporaryDirectory() as scratch:
        started = time.process_time()
        trained = slidebox.train(folder / "train", Path(scratch, "m"), jobs=1, classical=classical)
        seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    detector, (part, *_) = trained.detector, trained.parts
    test = [evolve(s, image=read_image(s.image)) for s in slidebox.read_labels(folder / "test")]

    def measure(samples):
        return assess(predict(detector, samples, 1, ""), part.spec.evaluation.protocols).metrics

    def copy(sample, change):
        pixels = change(sample.image)
        return evolve(sample, image=pixels, boxes=sample.boxes * len(pixels) / len(sample.image))

    figures = measure(test)
    copies = [measure([copy(s, change) for s in test])["ap"] for change in COPIES.values()]
    started = time.process_time()
    for sample in test[:20]:
        detector.detect(sample.image, threads=1)
    detection = (time.process_time() - started) / 20 * 1000
    row = [figures["ap"], figures["pooled_f_score"], *copies, seconds, peak, detection]
    return part.recipe.name, row


def suite(data, classical):
    heads = "AP", "F", *(f"AP, {name}" for name in COPIES), "Training", "Memory", "Detection"
    line = "| {} | {} |" + " {:.3f} |" * 5 + " {:.0f} s | {:.0f} MB | {:.0f} ms |"
    print("| Set | Recipe |", " | ".join(heads), "|\n|---|---|" + "--:|" * len(heads))
    rows = []
    for name in SETS:
        # A process each, since a peak is never reset.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            recipe, row = pool.submit(on_one_set, data / "suite" / name, classical).result()
        print(line.format(f"`{name}`", recipe, *row), flush=True)
        rows.append(row)
    print(line.format("Mean", "", *np.mean(rows, axis=0)), end="\n\n")


def from_few(bccd, count, draws=6):
    stems = (bccd / "BCCD/ImageSets/Main/train.txt").read_text().split()
    figures = []
    for draw in range(draws):
        with TemporaryDirectory() as folder:
            for stem in np.random.default_rng(draw).choice(stems, count, replace=False):
                for file in (f"Annotations/{stem}.xml", f"JPEGImages/{stem}.jpg"):
                    Path(folder, Path(file).name).symlink_to(bccd / "BCCD" / file)
            detector = slidebox.train(folder, classes="WBC", jobs=1).detector
        own = slidebox.evaluate(detector, bccd, "test", label="WBC", jobs=1)
        figures.append(f"{own['precision']:.2f}, {own['recall']:.2f}")
    print(f"BCCD's WBC from {count}, precision and recall in each draw:", "; ".join(figures))


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["default", "classical", "few"]
    for method in ("default", "classical"):
        if method in chosen:
            suite(data_folder(), method == "classical")
    for count in (5, 1) if "few" in chosen else ():
        from_few(data_folder() / "bccd", count)
