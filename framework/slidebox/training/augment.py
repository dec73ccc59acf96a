"""Other pictures of the same thing, for 2D images."""

import math
from typing import Any

import numpy as np
from PIL import Image

from slidebox.boxes.aligned import boxes_around
from slidebox.boxes.turned import split_turned
from slidebox.core.sample import Sample
from slidebox.core.settings import Augmentation
from slidebox.core.training_data import TrainingData
from slidebox.core.window import Window
from slidebox.images.decode import read_image
from slidebox.images.picture import Picture
from slidebox.images.raster import Bands, as_image
from slidebox.support.arrays import Array, Boxes

DETAIL = 1.4
"""Patches have this many times the window's resolution, so that warping blurs them little."""


def training_image(data: TrainingData, sample: Sample, index: int) -> Any:
    """The sample's image, which is grey or faded in every round or in none."""
    image, settings = sample.image, data.settings.augment
    if (rng := data.generator("faded", index)).random() < settings.faded:
        gain, gamma = 4 ** -rng.uniform(0.3, 1), 1.5 ** rng.uniform(-1, 1)
        black = (1 - gain) * rng.uniform(-0.3, 1, ()).clip(0)
        tones = 255 * (black + gain * np.linspace(0, 1, 256) ** gamma)
        image = as_image(tones.round().astype(np.uint8).take(read_image(image)))
    if data.generator("grey", index).random() >= settings.grey:
        return image
    pixels = read_image(image)
    if isinstance(pixels, Bands):  # no camera gives a grey version of these
        return image
    return np.asarray(Image.fromarray(pixels).convert("L"))


def varied(
    picture: Picture, box: Array, window: Window, settings: Augmentation, rng: np.random.Generator
) -> tuple[Array, Boxes]:
    """A patch around the box that is turned, stretched and degraded, and the box in it."""
    (middle,), (size,), (tilt,) = split_turned(box[None])
    step = size[1] / window.object[1] / DETAIL
    side = math.ceil(DETAIL * (math.hypot(*window.size) + 16))
    corner = middle - step * side / 2
    planes = picture.sample(tuple(corner), (step, step), (side, side))
    layers = [Image.fromarray(plane) for plane in planes]  # Pillow has no mode for many bands
    layers = [Image.merge("RGB", layers)] if len(layers) == 3 else layers

    # Only the window and some context are warped; the square is there to turn them in.
    out = np.minimum(np.ceil(DETAIL * (np.array(window.size) + 32)), side).astype(int)
    angle = math.radians(settings.rotation) * rng.uniform(-1, 1) - math.radians(tilt)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    matrix = turn * ((1 + settings.stretch) ** rng.uniform(-1, 1), 1)
    affine = np.column_stack([matrix, side / 2 - matrix @ out / 2]).ravel().tolist()
    bilinear = Image.Resampling.BILINEAR
    layers = [one.transform(tuple(out), Image.Transform.AFFINE, affine, bilinear) for one in layers]

    coarse = max((1 + settings.blur) ** rng.uniform(-1, 1), 1)
    noise = max(settings.noise * rng.uniform(-1, 1), 0)
    if coarse > 1 or noise:  # noise belongs to the pixels of the coarse picture
        size_seen = tuple(np.maximum(out / DETAIL / coarse, 1).astype(int))
        layers = [layer.resize(size_seen) for layer in layers]
    if settings.lighting or noise:
        relit = _relit(_stacked(layers), settings.lighting, noise, rng)
        parts = [relit] if len(layers) == 1 else np.moveaxis(relit, 2, 0)
        layers = [Image.fromarray(part) for part in parts]
    patch = as_image(_stacked([layer.resize(tuple(out), bilinear) for layer in layers]))
    return patch, boxes_around(out[None] / 2, size / step)


def _stacked(layers: list[Image.Image]) -> Array:
    arrays = [np.asarray(layer) for layer in layers]
    return arrays[0] if len(arrays) == 1 else np.dstack(arrays)


def _relit(patch: Array, lighting: float, noise: float, rng: np.random.Generator) -> Array:
    gamma, contrast = (1 + lighting) ** rng.uniform((-0.5, -1.2), (0.5, 0.8))
    tones = (255 * np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(gamma))[patch]
    tones += (contrast - 1) * (tones - tones.mean())
    if noise:
        tones += noise * tones.std() * rng.standard_normal(tones.shape, np.float32)
    return np.asarray(tones.round().clip(0, 255), np.uint8)
