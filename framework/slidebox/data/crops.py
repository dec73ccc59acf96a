"""Giving bare crops the context that a scan would see around them.

Any made-up context is a mark that only the positives bear, and a classifier learns the mark
in place of the object. So a crop is faded into real background, wherever there is some.
"""

from collections.abc import Sequence

import numpy as np
from attrs import evolve
from PIL import Image

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.core.window import Window
from slidebox.data.sample import Sample
from slidebox.images.decode import read_image
from slidebox.support.arrays import Array

BACKDROP_IMAGES, BACKDROPS_EACH, BACKDROP_SIDE = 100, 5, 128
FADE = 0.08
"""The share of a crop's shorter side, all round, over which it fades."""


def with_backdrops(samples: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
    """Give each crop one of a fixed number of patches from the images without objects."""
    empty = [sample for sample in samples if sample.background and not len(sample.boxes)]
    if not empty or not any(sample.crop for sample in samples):
        return list(samples)
    patches = []
    for index in rng.permutation(len(empty))[:BACKDROP_IMAGES]:
        image = Image.fromarray(read_image(empty[index].image))
        for _ in range(BACKDROPS_EACH):
            side = min(image.size) * rng.uniform(0.2, 1)
            left, top = (rng.uniform(0, length - side) for length in image.size)
            patches.append(
                image.resize((BACKDROP_SIDE,) * 2, box=(left, top, left + side, top + side))
            )
    return [
        evolve(sample, backdrop=patches[rng.integers(len(patches))]) if sample.crop else sample
        for sample in samples
    ]


def in_context(sample: Sample, window: Window) -> Sample:
    """A crop as an ordinary sample: its box around the object, and context around that."""
    if not sample.crop:
        return sample
    pixels = read_image(sample.image)
    margin = max(pixels.shape[:2]) // 2
    size = sizes(sample.boxes) * window.object / np.array(window.size)
    boxes = boxes_around(centres(sample.boxes) + margin, size)
    image = _surrounded(pixels, margin, sample.backdrop).clip(0, 255).round().astype(np.uint8)
    return evolve(sample, image=image, boxes=boxes, crop=False)


def _surrounded(pixels: Array, margin: int, backdrop: Image.Image | None) -> Array:
    crop, (height, width) = np.atleast_3d(pixels).astype(np.float32), pixels.shape[:2]
    if backdrop is None:  # carries the slopes at the edge on, which a plain mirror would flatten
        return np.pad(crop, [(margin, margin)] * 2 + [(0, 0)], "reflect", reflect_type="odd")
    size, mode = (width + 2 * margin, height + 2 * margin), "L" if pixels.ndim == 2 else "RGB"
    scene = np.atleast_3d(np.array(backdrop.convert(mode).resize(size), np.float32))
    behind = scene[margin : margin + height, margin : margin + width]
    y, x = ((np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5) for n in (height, width))
    opacity = (np.minimum.outer(y, x) / (FADE * min(height, width))).clip(max=1)[..., None]
    # The same brightness along the seam, or it would show as a frame.
    seam = 1.001 - opacity
    scene += ((crop - behind) * seam).sum(axis=(0, 1)) / seam.sum()
    behind += opacity * (crop - behind)
    return scene
