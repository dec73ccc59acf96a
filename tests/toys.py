"""Small generated inputs that many tests share."""

import numpy as np
import skimage.data
from PIL import Image, ImageDraw

import slidebox
from slidebox import Descriptor, Lattice, Sample, Window
from slidebox.boxes import TURNED, rotate, turned_boxes
from slidebox.components import TrainingData
from slidebox.registry import installed

UNTRAINED_DESCRIPTORS = [d for d in installed().of_kind(Descriptor) if d.name != "convnet"]
"""Those that work without being fitted."""


def photo(width=160, height=200):
    return np.array(Image.fromarray(skimage.data.astronaut()).resize((width, height)))


def planes_of(pixels):
    return np.ascontiguousarray(np.atleast_3d(pixels).transpose(2, 0, 1))


def one_window(table, planes):
    """The descriptor for a window that fills `planes` but for its margin, and its features."""
    margin = slidebox.structure(table, Descriptor).margin
    window = Window((planes.shape[2] - 2 * margin, planes.shape[1] - 2 * margin))
    descriptor = slidebox.structure(table, Descriptor, window)
    lattice = Lattice(window, descriptor.step, 1, 1)
    return descriptor, descriptor.describe(planes, lattice).matrix()[0]


def draw_target(image, box):
    """A dark ring with a bar across it, which no mirror changes."""
    x1, y1, x2, y2 = box
    pen, line = ImageDraw.Draw(image), max(2, round((x2 - x1) / 8))
    pen.ellipse((x1, y1, x2 - 1, y2 - 1), fill=235, outline=15, width=line)
    pen.line((x1 + line, (y1 + y2) / 2, x2 - line, (y1 + y2) / 2), fill=15, width=line)


def scene(seed, boxes=None, size=(112, 96)):
    """Smooth noise and a few bars, with a target in each box."""
    rng = np.random.default_rng(seed)
    coarse = rng.integers(60, 200, (size[1] // 8 + 1, size[0] // 8 + 1), np.uint8)
    image = Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)
    for _ in range(3):
        ImageDraw.Draw(image).line(rng.integers(0, size * 2).tolist(), int(rng.integers(256)), 3)
    if boxes is None:
        side = int(rng.integers(24, 48))
        x, y = (int(rng.integers(length - side)) for length in size)
        boxes = [(x, y, x + side, y + side)]
    for box in boxes:
        draw_target(image, box)
    return Sample(f"scene-{seed}", np.array(image), boxes, ["target"] * len(boxes))


def toy_spec(**overrides):
    """Keys have __ for a dot."""
    tables = {
        "window": {"size": [32, 32], "object": [24, 24]},
        "scanner": {"name": "pyramid", "scale_step": 1.15},
        "training": {"random_negatives": 150, "rounds": 1, "per_round": 100, "jitter": 1},
    }
    return slidebox.load_spec(tables, {k.replace("__", "."): v for k, v in overrides.items()})


def toy_training(count=16, jobs=1, **overrides):
    return slidebox.fit(toy_spec(**overrides), [scene(i) for i in range(count)], "target", jobs)


def write_voc(folder, samples):
    """Each sample as a PNG and a VOC file."""
    folder.mkdir(parents=True, exist_ok=True)
    for sample in samples:
        Image.fromarray(sample.image).save(folder / f"{sample.name}.png")
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>"
            for (x1, y1, x2, y2), label in zip(sample.boxes, sample.labels, strict=True)
        )
        (folder / f"{sample.name}.xml").write_text(f"<annotation>{objects}</annotation>")
    return folder


def blobs(count=300, width=20, seed=0):
    """Two overlapping classes with correlated features of different scales."""
    rng = np.random.default_rng(seed)
    positive = np.arange(count) % 3 == 0
    rows = (rng.normal(size=(count, width)) + 0.6 * positive[:, None]) @ rng.normal(
        size=(width, width)
    )
    rows = (rows / np.sqrt(width) + 2).astype(np.float32)
    return slidebox.TrainingSet(rows, positive, np.arange(count) // 2)


def toy_data(samples, jobs=1, **overrides):
    spec = toy_spec(**overrides)
    return TrainingData(pipeline=spec.pipeline, samples=samples, settings=spec.training, jobs=jobs)


ARROW = np.array([[0, -5], [5, 0], [2, 0], [2, 5], [-2, 5], [-2, 0], [-5, 0]]) / 10


def arrow_scene(seed, angle=0.0):
    rng = np.random.default_rng(seed)
    middle, sides = rng.uniform(45, 75, (1, 2)), np.array([24, 40]) * rng.uniform(1, 1.4)
    image = Image.fromarray(scene(seed, [], (140, 120)).image)
    points = middle + rotate(ARROW * sides, angle)
    ImageDraw.Draw(image).polygon(points.ravel().tolist(), 240, 10, 2)
    box = turned_boxes(middle, sides, angle)
    turned = box if angle else None
    return Sample(f"arrow-{seed}", np.array(image), TURNED.bounds(box), ["arrow"], turned=turned)
