"""Training rows of the background: random ones, then the ones that a detector gets wrong."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from attrs import frozen

from slidebox.boxes.geometry import geometry_of
from slidebox.core.classifier import Scorer
from slidebox.core.features import Rows
from slidebox.core.sample import Sample
from slidebox.core.scanner import Region, Scene, Windows
from slidebox.core.training_data import TrainingData
from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Array, Boxes, Floats, Indices, Mask
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.training.augment import training_image

PART, BATCH = 0.8, 512

type Among = Mapping[int, Boxes] | None
"""For a stage: by the index of each image, the only boxes that it will be shown."""


@frozen(eq=False)
class Negatives:
    """Background windows of one image."""

    image: int
    """Its index among the samples."""
    boxes: Boxes
    rows: Floats
    scores: Array

    def __getitem__(self, chosen: Indices | Mask) -> Negatives:
        return Negatives(self.image, self.boxes[chosen], self.rows[chosen], self.scores[chosen])


@frozen(eq=False)
class _GivenBoxes(Scene):
    """A stage's view of a training image: only the boxes that the scan passes on."""

    scene: Scene
    boxes: Boxes

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        def region(boxes: Boxes) -> Region:
            return lambda: Windows(Rows(self.rows(boxes)), lambda indices: boxes[indices])

        return [region(self.boxes[at : at + BATCH]) for at in range(0, len(self.boxes), BATCH)]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        return self.scene.rows(boxes, mirror)

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        """Made up with other places where there are too few."""
        own = rng.permutation(self.boxes)[:count]
        return np.vstack([own, self.scene.random_boxes(count - len(own), rng)])


def is_background(boxes: Boxes, sample: Sample, overlap: float) -> Mask:
    """Which boxes surely show no object."""
    clear, geometry = np.ones(len(boxes), np.bool_), sample.geometry
    if not sample.background:  # only a part of a labelled object is surely no object itself
        clear = geometry.share_inside(boxes, sample.objects).max(axis=1, initial=0) >= PART
    for box, ignored in zip(sample.boxes[:, None], sample.ignored, strict=True):
        clear &= geometry.overlap(boxes, box)[:, 0] < overlap
        if ignored:
            clear &= geometry.share_inside(boxes, box)[:, 0] < overlap
    return clear


def minable(data: TrainingData, sample: Sample) -> bool:
    """Whether hard negatives may be taken from the sample."""
    return sample.background or (data.settings.parts and not sample.crop)


def _scene(data: TrainingData, index: int, among: Among) -> Scene:
    scene = data.pipeline.open(training_image(data, data.samples[index], index))
    return scene if among is None else _GivenBoxes(scene, among[index])


def random_negatives(data: TrainingData, count: int, among: Among = None) -> Iterator[Negatives]:
    """About as many from each image, and at most `count` in all."""
    usable = [index for index, sample in enumerate(data.samples) if sample.background]
    turns = data.generator("quotas").permutation(np.array(usable, np.int64))
    quotas = np.bincount(np.resize(turns, count if usable else 0), minlength=len(data.samples))

    def draw(index: int) -> Negatives:
        scene, rng = _scene(data, index, among), data.generator("negatives", index)
        boxes = scene.random_boxes(4 * int(quotas[index]), rng)  # some will touch an object
        boxes = boxes[is_background(boxes, data.samples[index], data.settings.negative_overlap)]
        distinct = np.sort(np.unique(boxes, axis=0, return_index=True)[1])
        boxes = boxes[distinct[: quotas[index]]]
        return Negatives(index, boxes, scene.rows(boxes), np.zeros(len(boxes)))

    used = np.flatnonzero(quotas).tolist()
    return track(ordered_map(draw, used, data.jobs), "Random negatives", len(used))


def hard_negatives(
    data: TrainingData,
    scorer: Scorer,
    known: tuple[Indices, Boxes],
    count: int,
    among: Among = None,
) -> list[Negatives]:
    """The `count` background windows that score highest, leaving out the `known` ones.

    `known` gives the image and the box of each negative that is already being trained on.
    """
    # Rises as the harvest fills. Threads may see it late, which costs time but changes nothing.
    bar = scorer.floor

    def mine(index: int) -> Negatives | None:
        seen = {box.tobytes() for box in known[1][known[0] == index]}
        scene = _scene(data, index, among)
        return _hardest_in(data, scene, data.samples[index], index, scorer, seen, bar)

    usable = [index for index, sample in enumerate(data.samples) if minable(data, sample)]
    harvest: list[Negatives] = []
    held = 0
    for found in track(ordered_map(mine, usable, data.jobs), "Hard negatives", len(usable)):
        if found is not None and len(found.scores):
            harvest.append(found)
            held += len(found.scores)
        if held > 1.25 * count:
            harvest, held = _best(harvest, count), count
            bar = min(float(part.scores.min()) for part in harvest)
    return _best(harvest, count)


def _hardest_in(
    data: TrainingData,
    scene: Scene,
    sample: Sample,
    index: int,
    scorer: Scorer,
    seen: set[bytes],
    bar: float,
) -> Negatives | None:
    cap, spacing, best = data.settings.per_image, data.settings.spacing, None
    for region in scene.regions(None, None):
        windows = region()
        scores = scorer.score(windows.features)
        (hits,) = (scores > bar).nonzero()
        if not len(hits):
            continue
        hits = hits[is_background(windows.boxes(hits), sample, data.settings.negative_overlap)]
        hits = hits[_highest(scores[hits], len(seen) + (cap if spacing == 1 else 4 * cap))]
        hits = hits[np.array([box.tobytes() not in seen for box in windows.boxes(hits)], np.bool_)]
        hits = hits[_spaced(windows.boxes(hits), spacing)][:cap]
        found = Negatives(index, windows.boxes(hits), windows.features.rows(hits), scores[hits])
        best = _merged(best, found, spacing, cap) if best else found
        if spacing == 1 and len(best.scores) == cap:
            bar = float(best.scores[-1])
    return best


def _merged(first: Negatives, second: Negatives, spacing: float, cap: int) -> Negatives:
    boxes, scores = np.vstack([first.boxes, second.boxes]), np.append(first.scores, second.scores)
    order = _highest(scores, len(scores))
    kept = order[_spaced(boxes[order], spacing)][:cap]
    return Negatives(first.image, boxes, np.vstack([first.rows, second.rows]), scores)[kept]


def _spaced(ranked: Boxes, spacing: float) -> Mask:
    """Which boxes to keep, best first, so that no two overlap by more than `spacing`."""
    if spacing == 1:
        return np.ones(len(ranked), np.bool_)
    return _apart(geometry_of(ranked).overlap(ranked, ranked) > spacing)


@kernel
def _apart(clashes: Mask) -> Mask:
    kept = np.ones(len(clashes), np.bool_)
    for better in range(len(kept)):
        for worse in range(better + 1, len(kept) if kept[better] else 0):
            kept[worse] &= not clashes[better, worse]
    return kept


def _highest(scores: Array, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]


def _best(parts: list[Negatives], count: int) -> list[Negatives]:
    """The `count` highest scores of all the parts, in their order. Ties go to the earlier."""
    if not parts:
        return []
    scores = np.concatenate([part.scores for part in parts])
    chosen = np.zeros(len(scores), np.bool_)
    chosen[_highest(scores, count)] = True
    masks = np.split(chosen, np.cumsum([len(part.scores) for part in parts[:-1]]))
    pairs = zip(parts, masks, strict=True)
    return [part if mask.all() else part[mask] for part, mask in pairs if mask.any()]
