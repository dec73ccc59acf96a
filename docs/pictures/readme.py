"""Make the README's picture from what the models find: `python docs/pictures/readme.py`.

The astronaut (NASA) and the rocket (SpaceX) are in the public domain, and the coffee (Rachel
Michetti) is CC0. The signs are drawn onto those.
"""

import csv
import runpy
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from skimage import data

import slidebox

HERE = Path(__file__).parent
signs = runpy.run_path(str(HERE.parent / "gallery/scenes.py"))["signs"]
KINDS, IMAGES = ("warning", "no entry", "ahead"), 10


def trained_on_signs(kinds: Sequence[str], turn: float = 0) -> slidebox.Detector:
    with TemporaryDirectory() as folder:
        with Path(folder, "labels.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["image", "label", "x1", "y1", "x2", "y2"])
            for sample in signs(IMAGES, kinds=kinds):
                Image.fromarray(sample.image).save(Path(folder, name := f"{sample.name}.png"))
                objects = zip(sample.labels, sample.boxes, strict=True)
                table.writerows([name, label, *box] for label, box in objects)
        return slidebox.train(folder, classical=True, turn=turn).detector


def show(axes: plt.Axes, title: str, image: np.ndarray, found: slidebox.Detections) -> None:
    axes.imshow(image, interpolation="lanczos")
    upright = found.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    for corners, one in zip(
        upright if found.corners is None else found.corners, found, strict=True
    ):
        axes.add_patch(plt.Polygon(corners, fill=False, color="lime", linewidth=2))
        corner = corners.min(axis=0).clip(min=image.shape[0] / 15) - (0, image.shape[0] / 80)
        axes.text(*corner, one.label, va="bottom", bbox={"color": "lime", "pad": 1})
    axes.set_title(title, family="monospace", size=11)
    axes.set_axis_off()


if __name__ == "__main__":
    _, grid = plt.subplots(1, 3, figsize=(10, 2.75), width_ratios=[2, 3, 3], layout="constrained")
    photo = data.astronaut()[:360, 50:410]
    show(grid[0], "detect face", photo, slidebox.load("face").detect(photo))
    scene = signs(2, seed=2, kinds=KINDS)[1].image
    show(grid[1], f"train, on {IMAGES} images", scene, trained_on_signs(KINDS).detect(scene))
    scene, detector = (
        signs(1, seed=3, kinds=["ahead"], tilt=90)[0].image,
        trained_on_signs(["ahead"], 180),
    )
    show(grid[2], "train --turn 180", scene, detector.detect(scene))
    plt.savefig(HERE / "readme.jpg", dpi=100, pil_kwargs={"quality": 80, "optimize": True})
