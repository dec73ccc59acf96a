"""Making scenes by pasting crops onto photos."""

import numpy as np
from PIL import Image


def backdrop(photo: Image.Image, size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """A random part of the photo, at this size."""
    width, height = size
    zoom = min(photo.width / width, photo.height / height) * rng.uniform(0.6, 1)
    left = rng.uniform(0, photo.width - width * zoom)
    top = rng.uniform(0, photo.height - height * zoom)
    return photo.resize(size, box=(left, top, left + width * zoom, top + height * zoom))


def paste(scene: Image.Image, crop: Image.Image, corner: tuple[int, int], rim: float) -> None:
    """Faded over this share of its sides, so that no square outline gives it away."""
    across, down = (
        (np.minimum(np.arange(side), np.arange(side)[::-1]) / (rim * side)).clip(max=1)
        for side in crop.size
    )
    scene.paste(crop, corner, Image.fromarray((255 * np.outer(down, across)).astype(np.uint8)))
