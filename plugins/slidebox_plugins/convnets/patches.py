"""Patches around objects and background, cut once so that training reads no image again."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve

import slidebox
from slidebox import Array, Boxes, Picture, Sample, SlideboxError
from slidebox.boxes import centres, sizes
from slidebox.components import TrainingData, in_context, ordered_map, track
from slidebox_plugins.convnets.task import Task

DETAIL = 1.2
"""Patches have so many times a crop's resolution, so that warping blurs them little."""
OBJECT, DIFFICULT, REGION = range(3)
PER_IMAGE = 40

Finder = Callable[[Any], tuple[Boxes, Array]]
"""The boxes that some detector finds in an image, best first, and their scores."""


class Patches:
    """Each is centred on a box, and scaled so that the box is `zoom` times the window's object."""

    def __init__(self, data: TrainingData, task: Task, colour: bool, most: int) -> None:
        self.data, self.task, self.colour, self.most = data, task, colour, most
        self.zoom = DETAIL * math.sqrt(task.reach)
        width, height = (math.ceil(1.15 * self.zoom * side) for side in task.crop)
        # Memory that is never written costs nothing.
        room = min(most, sum(len(s.objects) for s in data.samples))
        room += min(most, 2 * PER_IMAGE * len(data.samples))
        self.pixels = np.empty((room, 3 if colour else 1, height, width), np.uint8)
        self.boxes, self.starts = np.empty((0, 6)), np.zeros(1, np.int64)
        """The labelled boxes near each, from its start to the next one's.

        A row has x and y from the patch's middle, the zoom, the width, the height and the kind.
        """
        self.positive, self.background = np.empty(0, np.bool_), np.empty(0, np.bool_)
        """Whether everything outside its boxes is known to be background."""

    def objects(self) -> list[Boxes]:
        """For each sample, the objects to cut."""
        boxes = [self._sample(index).objects for index in range(len(self.data.samples))]
        chances = self.data.generator("objects").random(sum(map(len, boxes)))
        return _best(boxes, chances, self.most)

    def mined(self, find: Finder, count: int) -> list[Boxes]:
        """For each sample, its part of the `count` worst false alarms."""

        def false_alarms(index: int) -> tuple[Boxes, Array]:
            if not slidebox.training.minable(self.data, sample := self.data.samples[index]):
                return np.empty((0, 4)), np.empty(0)
            boxes, scores = (column[: 10 * PER_IMAGE] for column in find(sample.image))
            # A small window within a difficult object is background, as within any other.
            sample = evolve(sample, ignored=sample.ignored & ~sample.difficult)
            wrong = slidebox.training.is_background(
                boxes, sample, self.data.settings.negative_overlap
            )
            return boxes[wrong][:PER_IMAGE], scores[wrong][:PER_IMAGE]

        total = len(self.data.samples)
        found = track(ordered_map(false_alarms, range(total), self.data.jobs), "Mining", total)
        boxes, scores = zip(*found, strict=True)
        room = len(self.pixels) - len(self.positive)
        return _best(boxes, np.concatenate(scores), min(count, room))

    def add(
        self, objects: Sequence[Boxes] = (), others: Sequence[Boxes] = (), random: int = 0
    ) -> None:
        """Cut these boxes of each sample, and about `random` places anywhere."""
        data, nothing = self.data, np.empty((0, 4))
        share = min(random / max(sum(s.background for s in data.samples), 1), PER_IMAGE)

        def cut(index: int) -> tuple[Sample, int, Array, list[Array]] | None:
            own, other = (boxes[index] if boxes else nothing for boxes in (objects, others))
            rng = data.generator("places", index)
            count = int(share + rng.random()) * data.samples[index].background
            if not len(own) + len(other) + count:
                return None
            sample = self._sample(index)
            picture = Picture(sample.image, self.colour)
            boxes = np.vstack([own, other, self._anywhere(picture, count, rng)])
            return sample, len(own), *self._cut(picture, sample, boxes)

        results = ordered_map(cut, range(total := len(data.samples)), data.jobs)
        near, positive, background = list[Array](), self.positive.tolist(), self.background.tolist()
        for sample, positives, pixels, boxes in filter(None, track(results, "Patches", total)):
            room = self.pixels[len(positive) :][: len(pixels)]
            room[:] = pixels[: len(room)]
            near += boxes[: len(room)]
            positive += [index < positives for index in range(len(room))]
            background += [sample.background] * len(room)
        ends = len(self.boxes) + np.cumsum([len(own) for own in near], dtype=np.int64)
        self.boxes, self.starts = np.vstack([self.boxes, *near]), np.append(self.starts, ends)
        self.positive, self.background = np.array(positive, bool), np.array(background, bool)
        if self.positive.all():
            raise SlideboxError("The training data has no background. Add images without objects.")

    def _sample(self, index: int) -> Sample:
        return in_context(self.data.samples[index], self.data.pipeline.window)

    def _anywhere(self, picture: Picture, count: int, rng: np.random.Generator) -> Boxes:
        """As many of each size, up to a third of the image."""
        extent, size = np.array([picture.width, picture.height]), np.array(self.task.window.object)
        halves = size / 2 * max((extent / size).min() / 3, 1) ** rng.random((count, 1))
        middles = extent * rng.random((count, 2))
        return np.hstack([middles - halves, middles + halves])

    def _cut(self, picture: Picture, sample: Sample, boxes: Boxes) -> tuple[Array, list[Array]]:
        window, size = self.task.window, self.pixels.shape[:1:-1]
        middles, steps = centres(boxes), window.zooms(boxes)[:, None] / self.zoom
        places = np.hstack([middles - steps * size / 2, steps, steps])
        pixels = picture.samples(places, (size[0], size[1]))
        if picture.channels > 3:
            pixels = pixels.mean(axis=1, keepdims=True).round()
        kinds = np.where(sample.difficult, DIFFICULT, np.where(sample.ignored, REGION, OBJECT))
        table = np.column_stack(
            [centres(sample.boxes), window.zooms(sample.boxes), sizes(sample.boxes), kinds]
        )
        near = []
        for middle, (step,) in zip(middles, steps, strict=True):
            own = (table - (*middle, 0, 0, 0, 0)) / (step, step, step, step, step, 1)
            near.append(own[(np.abs(own[:, :2]) < (own[:, 3:5] + size) / 2).all(axis=1)])
        return pixels, near


def _best(boxes: Sequence[Boxes], scores: Array, count: int) -> list[Boxes]:
    """Of each image's boxes, those among the `count` highest scores of all."""
    chosen = np.zeros(len(scores), np.bool_)
    chosen[np.argsort(-scores, kind="stable")[:count]] = True
    masks = np.split(chosen, np.cumsum([len(own) for own in boxes[:-1]], dtype=np.int64))
    return [own[mask] for own, mask in zip(boxes, masks, strict=True)]
