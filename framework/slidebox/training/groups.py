"""Which training images are near copies of each other, as the frames of a video are."""

import itertools
import math
import zlib
from collections.abc import Hashable, Sequence

import numpy as np
from attrs import evolve
from PIL import Image

from slidebox.core.sample import Sample
from slidebox.core.splits import folds, hold_out
from slidebox.images.decode import viewable
from slidebox.support.arrays import Array, Indices, Mask
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map

THUMBNAIL = 24
ALIKE = 0.9
"""The correlation of two thumbnails from which they show one scene."""
BLOCKS = 6


def grouped(samples: Sequence[Sample], run: int, parts: int, jobs: int) -> list[Sample]:
    """The samples, with a number from 0 as each one's group.

    A `run` above 1 puts so many neighbours together. Otherwise, those are together that state one
    group, or that follow each other and look alike. A group too large to be one of `parts`, such
    as the only video, is cut into a few stretches.
    """
    if run > 1:
        return [evolve(sample, group=index // run) for index, sample in enumerate(samples)]
    members: dict[Hashable, list[int]] = {}
    looks, start = itertools.chain([None], ordered_map(_thumbnail, samples, jobs)), 0
    for index, (before, own) in enumerate(itertools.pairwise(looks)):
        if before is None or own is None or before @ own < ALIKE:
            start = index
        stated = samples[index].group
        members.setdefault(start if stated is None else ("stated", stated), []).append(index)

    shown = [bool(len(sample.objects)) for sample in samples]
    groups: list[list[int]] = []
    for group in members.values():
        too_large = sum(shown[index] for index in group) > sum(shown) / parts
        length = math.ceil(len(group) / max(BLOCKS, 2 * parts)) if too_large else len(group)
        groups += [group[first : first + length] for first in range(0, len(group), length)]
    numbers = {index: number for number, group in enumerate(groups) for index in group}
    return [evolve(sample, group=numbers[index]) for index, sample in enumerate(samples)]


def held_out(samples: Sequence[Sample], share: float, seed: int) -> Mask:
    """Which of the grouped samples to validate on."""
    return hold_out(*_columns(samples), share, [seed, zlib.crc32(b"validation"), 0])


def folds_of(samples: Sequence[Sample], count: int) -> list[Mask]:
    """Up to `count` parts of the grouped samples, to validate on in turn."""
    return folds(*_columns(samples), count)


def _columns(samples: Sequence[Sample]) -> tuple[Indices, Mask]:
    return np.array([s.group for s in samples]), np.array([len(s.objects) > 0 for s in samples])


def _thumbnail(sample: Sample) -> Array | None:
    """Of zero mean and unit length."""
    if sample.crop or sample.group is not None or not sample.geometry.planar:
        return None
    try:
        small = viewable(sample.image).convert("L").resize((THUMBNAIL,) * 2, Image.Resampling.BOX)
    except SlideboxError:  # the scanner may search something other than images
        return None
    values = np.asarray(small).ravel() - np.asarray(small).mean()
    return np.asarray(values / (np.linalg.norm(values) or 1))
