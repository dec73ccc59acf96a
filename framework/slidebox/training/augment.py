"""Other pictures of the same thing, for 2D images."""

import math
from typing import Any

import numpy as np
from PIL import Image

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.core.window import Window
from slidebox.data.sample import Sample
from slidebox.images.decode import read_image
from slidebox.images.picture import Picture
from slidebox.specs.spec import Augmentation, Spec
from slidebox.support.arrays import Array, Boxes
from slidebox.training.randomness import generator

DETAIL = 1.4
"""Patches have this many times the window's resolution, so that warping blurs them little."""


def training_image(spec: Spec, sample: Sample, index: int) -> Any:
    """The sample's image, which is grey in every round or in none."""
    if generator(spec.seed, "grey", index).random() >= spec.training.augment.grey:
        return sample.image
    return np.asarray(Image.fromarray(read_image(sample.image)).convert("L"))


def varied(
    picture: Picture, box: Array, window: Window, settings: Augmentation, rng: np.random.Generator
) -> tuple[Image.Image, Boxes]:
    """A patch around the box that is turned, stretched, blurred and faded, and the box in it."""
    size = sizes(box[None])[0]
    step = size[1] / window.object[1] / DETAIL
    side = math.ceil(DETAIL * (math.hypot(*window.size) + 16))
    corner = centres(box[None])[0] - step * side / 2
    planes = picture.sample(tuple(corner), (step, step), (side, side))
    patch = Image.merge("L" if len(planes) == 1 else "RGB", [Image.fromarray(p) for p in planes])

    # Only the window and some context are warped; the square is there to turn them in.
    out = np.minimum(np.ceil(DETAIL * (np.array(window.size) + 32)), side).astype(int)
    angle = math.radians(settings.rotation) * rng.uniform(-1, 1)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    matrix = turn * ((1 + settings.stretch) ** rng.uniform(-1, 1), 1)
    affine = np.column_stack([matrix, side / 2 - matrix @ out / 2]).ravel().tolist()
    patch = patch.transform(tuple(out), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)

    if (coarse := (1 + settings.blur) ** rng.uniform(-1, 1)) > 1:
        small = np.maximum(out / DETAIL / coarse, 1).astype(int)
        patch = patch.resize(tuple(small)).resize(patch.size, Image.Resampling.BILINEAR)
    if settings.lighting:
        gamma, contrast = (1 + settings.lighting) ** rng.uniform(-1, (1, 0))
        tones = 255 * (contrast * np.linspace(0, 1, 256) ** gamma + (1 - contrast) * rng.random())
        patch = patch.point(tones.round().astype(int).tolist() * len(planes))
    return patch, boxes_around(out[None] / 2, size / step)
