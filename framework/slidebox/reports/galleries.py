"""The best and the worst detections, cut out of their images."""

import heapq
import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from slidebox.core.boxes import centres, sizes
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Protocol, Trial
from slidebox.images.picture import Picture
from slidebox.support.arrays import Array

SHOWN = 16
HEIGHT = 144


class Case(NamedTuple):
    score: float
    """For a miss, the score it was found at below the threshold, or minus infinity."""
    sample: Sample
    box: Array


class Thumbnail(NamedTuple):
    jpeg: bytes
    caption: str
    source: str


class Gallery(NamedTuple):
    title: str
    total: int
    thumbnails: list[Thumbnail]


def galleries(trial: Trial, protocol: Protocol, threshold: float) -> list[Gallery]:
    hits: list[Case] = []
    false_alarms: list[Case] = []
    misses: list[Case] = []
    for sample, found in zip(trial.samples, trial.found, strict=True):
        matches, kept = protocol.match(sample, found), found.scores >= threshold
        for cases, mask in ((hits, matches.hits), (false_alarms, matches.false_alarms)):
            cases += [
                Case(found.scores[i], sample, found.boxes[i]) for i in np.flatnonzero(mask & kept)
            ]
        scores = np.full(len(sample.objects), -np.inf)
        scores[matches.truth[matches.hits]] = found.scores[matches.hits]
        misses += [
            Case(scores[i], sample, sample.objects[i]) for i in np.flatnonzero(scores < threshold)
        ]

    def gallery(title: str, cases: list[Case], sign: int, colour: str) -> Gallery:
        chosen = heapq.nlargest(SHOWN, cases, key=lambda case: sign * case.score)
        return Gallery(title, len(cases), [_thumbnail(case, colour) for case in chosen])

    return [
        gallery("Best detections", hits, 1, "#00e676"),
        gallery("Worst false alarms", false_alarms, 1, "#ff5252"),
        gallery("Worst misses", misses, -1, "#ffd740"),
    ]


def _thumbnail(case: Case, colour: str) -> Thumbnail:
    centre, size = centres(case.box[None])[0], sizes(case.box[None])[0]
    view = size + 0.6 * size.min()
    step = view.max() / HEIGHT
    width, height = (max(1, round(side / step)) for side in view)
    corner = centre - view / 2
    planes = Picture(case.sample.image).sample(tuple(corner), (step, step), (width, height))
    image = Image.merge("RGB", [Image.fromarray(planes[c % len(planes)]) for c in range(3)])
    ImageDraw.Draw(image).rectangle(
        ((case.box - np.tile(corner, 2)) / step).tolist(), outline=colour
    )
    image.save(file := io.BytesIO(), "JPEG", quality=88)
    caption = f"{case.score:.2f}" if np.isfinite(case.score) else "not found"
    return Thumbnail(file.getvalue(), caption, case.sample.name)
