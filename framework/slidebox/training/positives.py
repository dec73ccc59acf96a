"""Training rows of the object."""

from collections.abc import Sequence

import numpy as np

from slidebox.data.crops import in_context
from slidebox.data.sample import Sample
from slidebox.images.picture import Picture
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Array, Floats, Indices, Mask
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.training.augment import training_image, varied
from slidebox.training.randomness import generator


def positive_count(spec: Spec, samples: Sequence[Sample]) -> int:
    objects = sum(len(sample.objects) for sample in samples)
    return min(objects * _copies(spec), spec.training.max_positives)


def extract_positives(
    spec: Spec, samples: Sequence[Sample], out: Floats, jobs: int
) -> tuple[Indices, Array]:
    """Fill `out`, and give the index of the sample that each row is from, and its aspects."""
    training, sides = spec.training, 2 if spec.training.mirror else 1
    starts = np.cumsum([0] + [len(sample.objects) for sample in samples])
    chosen = _choose(starts[-1], _copies(spec), len(out), generator(spec.seed, "positives"))

    def rows_of(index: int) -> tuple[Floats, Array]:
        sample = in_context(samples[index], spec.window)
        image = training_image(spec, sample, index)
        scene, rng = spec.open(image), generator(spec.seed, "jitter", index)
        objects, copies = np.nonzero(chosen[starts[index] : starts[index + 1]])
        boxes, moved, mirrored = sample.objects[objects], copies >= sides, copies % sides == 1
        boxes[moved] = scene.jitter(boxes[moved], training.shift, training.zoom, rng)
        plain = ~moved if training.augment.warps else np.ones(len(boxes), np.bool_)
        rows = np.empty((len(boxes), out.shape[1]), np.float32)
        for mirror in (False, True):
            rows[plain & (mirrored == mirror)] = scene.rows(
                boxes[plain & (mirrored == mirror)], mirror
            )
        picture = None if plain.all() else Picture(image)
        for row in np.flatnonzero(~plain):
            assert picture is not None
            patch, box = varied(picture, boxes[row], spec.window, training.augment, rng)
            rows[row] = spec.open(patch).rows(box, bool(mirrored[row]))
        return rows, scene.aspects(boxes, sample.headings[~sample.ignored][objects])

    used = [i for i in range(len(samples)) if chosen[starts[i] : starts[i + 1]].any()]
    groups, filled = np.empty(len(out), np.int64), 0
    results = track(ordered_map(rows_of, used, jobs), "Positives", len(used))
    aspects = np.empty((len(out), spec.scanner.view_count))
    for index, (rows, facing) in zip(used, results, strict=True):
        slots = slice(filled, filled + len(rows))
        out[slots], groups[slots], aspects[slots], filled = rows, index, facing, slots.stop
    return groups, aspects


def _copies(spec: Spec) -> int:
    return (2 if spec.training.mirror else 1) * (1 + spec.training.jitter)


def _choose(objects: int, copies: int, count: int, rng: np.random.Generator) -> Mask:
    """(objects, copies): no object gets another copy until all have as many."""
    whole, rest = divmod(count, objects)
    chosen = np.zeros((objects, copies), np.bool_)
    chosen[:, :whole] = True
    if rest:
        chosen[rng.choice(objects, rest, replace=False), whole] = True
    return chosen
