"""About how much memory a training takes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from slidebox.core.sample import Sample
from slidebox.images.decode import image_size
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError

LIBRARIES = 350e6
PER_PIXEL = 30
"""Bytes for an image, its halvings and its cells, in each thread."""


def memory_estimate(spec: Spec, samples: Sequence[Sample], jobs: int) -> float:
    """In bytes. The caps on examples set it, and not the number of images."""
    rows = spec.training.max_positives + spec.training.max_negatives
    stages = max((stage.training_bytes for stage in spec.stages), default=0)
    pixels = 0
    for sample in samples[:: len(samples) // 50 + 1]:
        if isinstance(sample.image, Path):
            with suppress(SlideboxError):
                width, height = image_size(sample.image)
                pixels = max(pixels, width * height)
    return LIBRARIES + 4 * rows * spec.feature_count + stages + PER_PIXEL * pixels * jobs
