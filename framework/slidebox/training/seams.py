"""Giving negatives the seam that positives have when they come as crops.

A crop's context is made up. However that is done, it leaves a mark, and a classifier learns
the mark in place of the object unless the background bears it too.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from slidebox.core.boxes import boxes_around, centres, sizes
from slidebox.data.crops import in_context
from slidebox.data.sample import Sample
from slidebox.images.decode import read_image
from slidebox.images.picture import Picture
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Array
from slidebox.support.parallel import ordered_map
from slidebox.training.augment import training_image
from slidebox.training.negatives import Negatives
from slidebox.training.randomness import generator


def with_seams(
    spec: Spec, samples: Sequence[Sample], parts: Iterable[Negatives], jobs: int
) -> Iterator[Negatives]:
    """The negatives, with as large a share of them cut out and padded as of the positives."""
    crops = [sample for sample in samples if sample.crop]
    if not crops:
        return iter(parts)
    share = len(crops) / sum(len(sample.objects) for sample in samples)
    model, training = crops[0], spec.training
    shape = read_image(model.image).shape[1::-1]

    def cut_out(part: Negatives) -> Negatives:
        rng = generator(spec.seed, "seams", part.group)
        image = training_image(spec, samples[part.group], part.group)
        picture, scene = Picture(image), spec.open(image)
        # A jittered positive has its seam off the window's edge, so the cut is jittered here.
        cuts = scene.jitter(part.boxes, training.shift, training.zoom, rng)
        still = rng.integers(1 + training.jitter, size=len(cuts)) == 0
        cuts[still] = part.boxes[still]
        for index in np.flatnonzero(rng.random(len(cuts)) < share):
            part.rows[index] = row_of(picture, cuts[[index]], part.boxes[[index]])
        return part

    def row_of(picture: Picture, cut: Array, box: Array) -> Array:
        steps = (sizes(cut) / spec.window.object * spec.window.size / sizes(model.boxes))[0]
        corner = centres(cut)[0] - centres(model.boxes)[0] * steps
        pixels = picture.sample(tuple(corner), tuple(steps), shape).transpose(1, 2, 0)
        padded = in_context(Sample("", pixels, model.boxes, crop=True), spec.window)
        middle = centres(padded.boxes) + (centres(box) - centres(cut)) / steps
        return spec.open(padded.image).rows(boxes_around(middle, sizes(box) / steps))

    return ordered_map(cut_out, parts, jobs)
