"""What the examples train on: road signs drawn onto photos, and a generated room."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

import slidebox
from slidebox.multiview import outlines

QUICK = {
    "window": {"size": [32, 32], "object": [26, 26]},
    "scanner": {"name": "pyramid", "scale_step": 1.12, "max_size": 64},
    "training": {"jitter": 1, "random_negatives": 500, "rounds": 1, "per_round": 500},
}
"""A spec that trains in about a second."""

ROOM = {
    "window": {"size": [32, 32], "object": [24, 24]},
    "scanner": {"name": "sliding-box", "volume": "sphere", "step": 0.08, "scale_step": 1.2},
    "suppressor": {"name": "distance", "radius": 1.5},
    "training": {
        "mirror": False,
        "jitter": 2,
        "shift": 0.12,
        "random_negatives": 400,
        "rounds": 1,
        "per_round": 400,
    },
    "evaluation": {"protocols": ["moda"]},
}
"""The same for heads in a room with four cameras."""

PHOTOS = [data.coffee(), data.rocket(), data.chelsea(), data.brick(), data.grass()]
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


def room(split, instants):
    """Labelled instants of a generated room, each with a frame from four cameras."""
    table = {"format": {"name": "generated-room", "instants": instants}, "split": split}
    return slidebox.read_sources([slidebox.structure(table, slidebox.Source)], Path())


def head_detector():
    """An ordinary 2D model, trained on the room's frames as single images."""
    frames = [
        slidebox.Sample(f"{sample.name}-{camera.name}", frame, outlines(camera, sample.boxes))
        for sample in room("train", 10)
        for frame, camera in zip(sample.image.images, sample.image.rig.cameras, strict=True)
    ]
    spec = slidebox.load_spec(QUICK, {"window": {"size": [24, 24], "object": [18, 18]}})
    return slidebox.fit(spec, frames, "head").detector


def raw_hits():
    """A scene, with the boxes and scores of the windows that fire on it."""
    detector = slidebox.fit(slidebox.load_spec(QUICK), signs(20)).detector
    return new_scene(), *detector.scan(new_scene(), threshold=-0.4)
