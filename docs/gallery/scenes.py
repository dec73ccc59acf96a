"""
The scenes of this gallery
==========================

The examples train on road signs that are drawn onto scikit-image's photos, so they need no data.
They import this file for those scenes and for their plots.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import CenteredNorm
from PIL import Image, ImageDraw
from skimage import data
from sklearn.datasets import make_moons

import slidebox

QUICK = {
    "window": {"size": [32, 32], "object": [26, 26]},
    "scanner": {"name": "pyramid", "scale_step": 1.12, "max_size": 64},
    "training": {"jitter": 1, "random_negatives": 500, "rounds": 1, "per_round": 500},
}
"""A spec that trains in about a second."""

PHOTOS = [data.coffee(), data.rocket(), data.chelsea(), data.brick(), data.grass()]
CAPTION = {"color": "lime", "pad": 0.5}
RED, BLUE, WHITE = "#c8202a", "#1f55b0", "#f4f4f0"


def drawn_sign(kind):
    sign = Image.new("RGBA", (100, 100))
    pen = ImageDraw.Draw(sign)
    if kind == "warning":
        pen.polygon([50, 0, 99, 99, 0, 99], WHITE, RED, 10)
        pen.line([50, 38, 50, 70], "black", 8)
        pen.circle([50, 79], 5, "black")
    elif kind == "no entry":
        pen.circle([50, 50], 49, RED, WHITE, 3)
        pen.rectangle([16, 41, 84, 59], WHITE)
    else:
        pen.circle([50, 50], 49, BLUE, WHITE, 3)
        pen.polygon([50, 10, 76, 44, 59, 44, 59, 88, 41, 88, 41, 44, 24, 44], WHITE)
    return sign


def signs(count, seed=0, kinds=("warning",), tilt=8):
    """Labelled scenes, each with three signs that are turned by up to `tilt` degrees."""
    rng, samples = np.random.default_rng(seed), []
    for index in range(count):
        left, top = rng.integers(150), rng.integers(100)
        photo = PHOTOS[index % len(PHOTOS)][top : top + 200, left : left + 300]
        scene, boxes = Image.fromarray(photo).convert("RGB").resize((240, 160)), []
        labels = np.resize(rng.permutation(kinds), 3)
        for place, kind in enumerate(labels):
            side = int(rng.integers(30, 54))
            x, y = 80 * place + int(rng.integers(6, 76 - side)), int(rng.integers(8, 152 - side))
            sign = drawn_sign(kind).resize((side, side))
            sign = sign.rotate(rng.uniform(-tilt, tilt), Image.Resampling.BICUBIC, expand=True)
            scene.paste(sign, (x - (sign.width - side) // 2, y - (sign.height - side) // 2), sign)
            boxes.append([x, y, x + side, y + side])
        pixels = np.asarray(scene) * rng.uniform(0.7, 1) + rng.normal(0, 3, (160, 240, 1))
        image = pixels.clip(0, 255).astype(np.uint8)
        samples.append(slidebox.Sample(f"signs-{seed}-{index}", image, boxes, labels))
    return samples


def new_scene(**options):
    """An image that no example trains on."""
    return signs(1, seed=1, **options)[0].image


def panels(*titles):
    _, axes = plt.subplots(1, len(titles), figsize=(8, 3.2), layout="constrained", squeeze=False)
    for each, title in zip(axes[0], titles, strict=True):
        each.set(title=title, xticks=[], yticks=[])
    return axes[0]


def draw_boxes(axes, image, boxes, captions=()):
    axes.imshow(image)
    for x1, y1, x2, y2 in boxes:
        axes.plot([x1, x2, x2, x1, x1], [y1, y1, y2, y2, y1], color="lime", linewidth=1)
    for (x1, y1, _, _), caption in zip(boxes, captions, strict=False):
        axes.text(x1, y1 - 1, caption, size=9, va="bottom", bbox=CAPTION, clip_on=True)
    axes.set(xlim=(0, image.shape[1]), ylim=(image.shape[0], 0))


def draw_found(axes, image, found):
    draw_boxes(axes, image, found.boxes, [f"{score:.1f}" for score in found.scores])


def show_features(image, descriptor, features):
    """The image beside the descriptor's own drawing of its features."""
    left, right = panels("The image", f"{len(features):,} features")
    left.imshow(image)
    drawing = descriptor.draw(features, slidebox.Window(image.shape[1::-1]))
    right.imshow(drawing, cmap="gray", vmax=np.percentile(drawing, 99.8))
    plt.show()


def show_classifier(detector):
    """What its classifier makes of two features, beside what it finds in a new scene."""
    left, right = panels("Its scores on a toy problem", "Its detections")
    points, classes = make_moons(300, noise=0.15, random_state=0)
    points = (points + np.array([1.5, 1])).astype(np.float32)
    examples = slidebox.TrainingSet(points, classes == 1, np.arange(len(points)))
    scorer = detector.pipeline.classifier.fit(examples)
    x, y = np.meshgrid(np.linspace(0, 4, 120), np.linspace(0, 2.6, 80))
    grid = np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)
    scores = scorer.score(slidebox.Rows(grid)).reshape(x.shape) - scorer.boundary
    left.pcolormesh(x, y, scores, cmap="coolwarm", norm=CenteredNorm())
    left.contour(x, y, scores, [0], colors="black", linewidths=1)
    left.scatter(*points.T, c=classes, cmap="bwr", s=6)
    left.set_aspect("equal")
    draw_found(right, new_scene(), detector.detect(new_scene()))
    plt.show()


def show_reducer(trained):
    """The training windows in the first two components, beside what it finds in a new scene."""
    left, right = panels("Signs (red) and background", "Its detections")
    reduced = trained.detector.projection.apply(trained.examples.rows)
    left.scatter(*reduced.T[:2], c=trained.examples.positive, cmap="bwr", s=4)
    draw_found(right, new_scene(), trained.detector.detect(new_scene()))
    plt.show()


def raw_hits():
    """A scene, with the boxes and scores of the windows that fire on it."""
    detector = slidebox.fit(slidebox.load_spec(QUICK), signs(20)).detector
    return new_scene(), *detector.scan(new_scene(), threshold=-0.4)


def show_suppression(image, boxes, kept, scores):
    left, right = panels(f"Windows that fire: {len(boxes)}", f"Boxes left: {len(kept)}")
    draw_boxes(left, image, boxes)
    order = np.argsort(scores)  # the best caption goes on top
    draw_boxes(right, image, kept[order], [f"{score:.1f}" for score in scores[order]])
    plt.show()


def show_stages(detector, image):
    """What the scan passes on, beside what the stages make of it."""
    left, right = panels("From the scan", "After the stages")
    draw_boxes(left, image, detector.survivors(detector.open(image)).boxes)
    found = detector.detect(image)
    draw_boxes(right, image, found.boxes, [f"{one.label} {one.score:.1f}" for one in found])
    plt.show()


if __name__ == "__main__":
    samples = signs(2, kinds=("warning", "no entry", "ahead"))
    for axes, sample in zip(panels("A scene", "Another"), samples, strict=True):
        draw_boxes(axes, sample.image, sample.boxes, sample.labels)
    plt.show()
