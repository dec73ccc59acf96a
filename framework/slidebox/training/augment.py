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
    """A patch around the box that is turned, stretched and degraded, and the box in it."""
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

    coarse = max((1 + settings.blur) ** rng.uniform(-1, 1), 1)
    noise = max(settings.noise * rng.uniform(-1, 1), 0)
    if coarse > 1 or noise:  # noise belongs to the pixels of the coarse picture
        patch = patch.resize(tuple(np.maximum(out / DETAIL / coarse, 1).astype(int)))
    if settings.lighting or noise:
        patch = _relit(patch, settings.lighting, noise, rng)
    patch = patch.resize(tuple(out), Image.Resampling.BILINEAR)
    return patch, boxes_around(out[None] / 2, size / step)


def _relit(
    patch: Image.Image, lighting: float, noise: float, rng: np.random.Generator
) -> Image.Image:
    gamma, contrast = (1 + lighting) ** rng.uniform((-0.5, -1.2), (0.5, 0.8))
    tones = (255 * np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(gamma))[np.asarray(patch)]
    tones += (contrast - 1) * (tones - tones.mean())
    if noise:
        tones += noise * tones.std() * rng.standard_normal(tones.shape, np.float32)
    return Image.fromarray(tones.round().clip(0, 255).astype(np.uint8))
