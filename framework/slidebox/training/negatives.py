"""Training rows of the background: random ones, then the ones that a detector gets wrong."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from slidebox.core.boxes import iou, share_inside
from slidebox.core.classifier import Scorer
from slidebox.data.sample import Sample
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Array, Boxes, Floats, Indices, Mask
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.training.randomness import generator


@frozen(eq=False)
class Negatives:
    """Background windows of one image."""

    group: int
    boxes: Boxes
    rows: Floats
    scores: Array

    def __getitem__(self, chosen: Indices | Mask) -> "Negatives":
        return Negatives(self.group, self.boxes[chosen], self.rows[chosen], self.scores[chosen])


def is_background(boxes: Boxes, sample: Sample, overlap: float) -> Mask:
    clear = np.ones(len(boxes), np.bool_)
    for box, ignored in zip(sample.boxes[:, None], sample.ignored, strict=True):
        clear &= iou(boxes, box)[:, 0] < overlap
        if ignored:
            clear &= share_inside(boxes, box)[:, 0] < overlap
    return clear


def random_negatives(
    spec: Spec, samples: Sequence[Sample], count: int, jobs: int
) -> Iterator[Negatives]:
    """About as many from each image, and at most `count` in all."""
    usable = [index for index, sample in enumerate(samples) if sample.background]
    turns = generator(spec.seed, "quotas").permutation(usable)
    quotas = np.bincount(np.resize(turns, count if usable else 0), minlength=len(samples))

    def draw(index: int) -> Negatives:
        scene, rng = spec.open(samples[index].image), generator(spec.seed, "negatives", index)
        boxes = scene.random_boxes(4 * int(quotas[index]), rng)  # some will touch an object
        boxes = boxes[is_background(boxes, samples[index], spec.training.negative_overlap)]
        boxes = boxes[: quotas[index]]
        return Negatives(index, boxes, scene.rows(boxes), np.zeros(len(boxes)))

    used = np.flatnonzero(quotas).tolist()
    return track(ordered_map(draw, used, jobs), "Random negatives", len(used))


def hard_negatives(
    spec: Spec,
    samples: Sequence[Sample],
    scorer: Scorer,
    known: tuple[Indices, Boxes],
    count: int,
    jobs: int,
) -> list[Negatives]:
    """The `count` background windows that score highest, leaving out the `known` ones.

    `known` gives the group and the box of each negative that is already being trained on.
    """
    # Rises as the harvest fills. Threads may see it late, which costs time but changes nothing.
    bar = scorer.floor

    def mine(index: int) -> Negatives | None:
        seen = {box.tobytes() for box in known[1][known[0] == index]}
        return _hardest_in(spec, samples[index], index, scorer, seen, bar)

    usable = [index for index, sample in enumerate(samples) if sample.background]
    harvest: list[Negatives] = []
    held = 0
    for found in track(ordered_map(mine, usable, jobs), "Hard negatives", len(usable)):
        if found is not None:
            harvest.append(found)
            held += len(found.scores)
        if held > 1.25 * count:
            harvest, held = _best(harvest, count), count
            bar = min(float(part.scores.min()) for part in harvest)
    return _best(harvest, count)


def _hardest_in(
    spec: Spec, sample: Sample, index: int, scorer: Scorer, seen: set[bytes], bar: float
) -> Negatives | None:
    cap, parts = spec.training.per_image, []
    for region in spec.open(sample.image).regions(None, None):
        windows = region()
        scores = scorer.score(windows.features)
        (hits,) = (scores > bar).nonzero()
        if not len(hits):
            continue
        hits = hits[is_background(windows.boxes(hits), sample, spec.training.negative_overlap)]
        hits = hits[_highest(scores[hits], cap + len(seen))]
        is_new = [box.tobytes() not in seen for box in windows.boxes(hits)]
        hits = hits[np.array(is_new, np.bool_)][:cap]
        parts.append(
            Negatives(index, windows.boxes(hits), windows.features.rows(hits), scores[hits])
        )
        if sum(len(part.scores) for part in parts) >= cap:
            parts = _best(parts, cap)
            bar = min(float(part.scores.min()) for part in parts)
    if not parts:
        return None
    columns = zip(*((part.boxes, part.rows, part.scores) for part in parts), strict=True)
    return Negatives(index, *map(np.concatenate, columns))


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
