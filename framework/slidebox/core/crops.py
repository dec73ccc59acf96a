"""Giving a bare crop the context that a scan would see around it."""

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.core.sample import Sample
from slidebox.core.window import Window
from slidebox.images.decode import read_image
from slidebox.images.range import PixelRange, RangedImage, with_range
from slidebox.images.raster import as_image


def in_context(sample: Sample, window: Window, pixel_range: PixelRange | None = None) -> Sample:
    """A crop as an ordinary sample: its box around the object, and context around that.

    It is read by `pixel_range` here, and no model's range applies to it again.
    """
    if not sample.crop:
        return sample
    pixels = read_image(source := with_range(sample.image, pixel_range)).astype(np.int16)
    margin = max(pixels.shape[:2]) // 2
    padding = [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2)
    # This carries the slopes at the edge on, where a plain mirror would flatten them.
    image = np.pad(pixels, padding, "reflect", reflect_type="odd").clip(0, 255).astype(np.uint8)
    size = sizes(sample.boxes) * window.object / np.array(window.size)
    boxes = boxes_around(centres(sample.boxes) + margin, size)
    as_read = PixelRange(0, 255) if isinstance(source, RangedImage) else None
    return evolve(sample, image=with_range(as_image(image), as_read), boxes=boxes, crop=False)
