"""The pictures that the examples share."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import CenteredNorm
from scenes import new_scene, room
from sklearn.datasets import make_moons

import slidebox
from slidebox.boxes import centres
from slidebox.multiview import outlines

CAPTION = {"color": "lime", "pad": 0.5}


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


def show_room(detector):
    """What it finds in a new instant, in two of the views and on a plan."""
    (sample,) = room("test", 1)
    found, views = detector.detect(sample.image), sample.image
    *pictures, plan = panels("Camera 1", "Camera 2", "Heads (+) and detections")
    for axes, frame, camera in zip(pictures, views.images, views.rig.cameras, strict=False):
        draw_boxes(axes, frame, outlines(camera, found.boxes))
    plan.scatter(*centres(found.boxes).T[:2], s=200, c="lime")
    plan.scatter(*centres(sample.boxes).T[:2], marker="+", c="black")
    plan.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    plt.show()
