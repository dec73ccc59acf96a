"""Giving negatives the artefacts that training leaves on positives.

A crop's context is made up, and an augmented copy is resampled, blurred or faded. A classifier
learns such artefacts in place of the object unless the background has them too.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.core.crops import in_context
from slidebox.core.sample import Sample
from slidebox.core.training_data import TrainingData
from slidebox.images.decode import read_image
from slidebox.images.picture import Picture
from slidebox.images.raster import as_image
from slidebox.support.arrays import Boxes
from slidebox.support.parallel import ordered_map
from slidebox.training.augment import training_image, varied
from slidebox.training.negatives import Negatives


def augment_negatives(data: TrainingData, parts: Iterable[Negatives]) -> Iterator[Negatives]:
    """The negatives, cut out and padded or augmented about as often as the positives are."""
    crops, training = [sample for sample in data.samples if sample.crop], data.settings
    cut_share = len(crops) / sum(len(sample.objects) for sample in data.samples)
    moved_share = training.jitter / (1 + training.jitter)
    varied_share = min(moved_share, training.augment.negatives) if training.augment.warps else 0
    if not cut_share and not varied_share:
        return iter(parts)
    shape = read_image(crops[0].image).shape[1::-1] if crops else None

    def augment(part: Negatives) -> Negatives:
        rng = data.generator("augment-negatives", part.image)
        image = training_image(data, data.samples[part.image], part.image)
        picture, count = Picture(image), len(part.boxes)
        # A jittered positive has its seam off the window's edge, so the cut is jittered here.
        cuts = data.pipeline.scanner.geometry.jitter(part.boxes, training.shift, training.zoom, rng)
        still = rng.random(count) >= moved_share
        cuts[still] = part.boxes[still]
        cut, vary = rng.random(count) < cut_share, rng.random(count) < varied_share
        for index in np.flatnonzero(cut | vary):
            patch: Any = None
            box = part.boxes[[index]]
            if cut[index]:
                patch, box = cut_out(picture, cuts[[index]], box)
            if vary[index]:
                source = Picture(patch) if cut[index] else picture
                patch, box = varied(source, box[0], data.pipeline.window, training.augment, rng)
            part.rows[index] = data.pipeline.open(patch).rows(box)
        return part

    def cut_out(picture: Picture, cut: Boxes, box: Boxes) -> tuple[Any, Boxes]:
        """The image that the cut would give as a crop, and the box in it."""
        assert shape is not None
        frame = crops[0].boxes
        steps = (
            sizes(cut) / data.pipeline.window.object * data.pipeline.window.size / sizes(frame)
        )[0]
        corner = centres(cut)[0] - centres(frame)[0] * steps
        pixels = picture.sample(tuple(corner), tuple(steps), shape).transpose(1, 2, 0)
        padded = in_context(Sample("", as_image(pixels), frame, crop=True), data.pipeline.window)
        middle = centres(padded.boxes) + (centres(box) - centres(cut)) / steps
        return padded.image, boxes_around(middle, sizes(box) / steps)

    return ordered_map(augment, parts, data.jobs)
