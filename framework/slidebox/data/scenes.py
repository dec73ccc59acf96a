"""Opening samples for a pipeline."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.core.pipeline import Pipeline
from slidebox.core.window import Window
from slidebox.data.sample import Sample
from slidebox.images.decode import read_image
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track


def in_context(sample: Sample, window: Window) -> Sample:
    """A crop as an ordinary sample: its box around the object, and some context around that.

    The context is the crop's mirror image. A repeated edge would be flat, and the classifier
    would learn that objects stand on flat ground.
    """
    if not sample.crop:
        return sample
    pixels = read_image(sample.image)
    margin = max(pixels.shape[:2]) // 2
    padding = [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2)
    size = sizes(sample.boxes) * window.object / np.array(window.size)
    boxes = boxes_around(centres(sample.boxes) + margin, size)
    return evolve(sample, image=np.pad(pixels, padding, "reflect"), boxes=boxes, crop=False)


def check_images(samples: Sequence[Sample], pipeline: Pipeline, jobs: int | None) -> None:
    """Name every unreadable image at once, before any work that it could undo."""

    def fault(sample: Sample) -> str | None:
        try:
            pipeline.open(sample.image)
        except SlideboxError as error:
            return str(error)
        return None

    checked = track(ordered_map(fault, samples, jobs), "Checking images", len(samples))
    if faults := [message for message in checked if message]:
        raise SlideboxError("\n  ".join(["Mend or remove these images:", *faults]))
