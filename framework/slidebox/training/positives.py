"""Training rows of the object."""

import numpy as np

from slidebox.core.crops import in_context
from slidebox.core.training_data import TrainingData
from slidebox.images.picture import Picture
from slidebox.support.arrays import Array, Floats, Indices, Mask
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.training.augment import training_image, varied


def positive_count(data: TrainingData) -> int:
    objects = sum(len(sample.objects) for sample in data.samples)
    return min(objects * _copies(data), data.settings.max_positives)


def extract_positives(data: TrainingData, out: Floats) -> tuple[Indices, Array]:
    """Fill `out`, and give the index of the sample that each row is from, and its pose."""
    training, sides = data.settings, 2 if data.settings.mirror else 1
    geometry = data.pipeline.scanner.geometry
    starts = np.cumsum([0] + [len(sample.objects) for sample in data.samples])
    chosen = _choose(starts[-1], _copies(data), len(out), data.generator("positives"))

    def rows_of(index: int) -> tuple[Floats, Array]:
        sample = in_context(data.samples[index], data.pipeline.window)
        image = training_image(data, sample, index)
        scene, rng = data.pipeline.open(image), data.generator("jitter", index)
        objects, copies = np.nonzero(chosen[starts[index] : starts[index + 1]])
        boxes, moved, mirrored = sample.objects[objects], copies >= sides, copies % sides == 1
        boxes[moved] = geometry.jitter(boxes[moved], training.shift, training.zoom, rng)
        plain = ~moved if training.augment.warps else np.ones(len(boxes), np.bool_)
        rows = np.empty((len(boxes), out.shape[1]), np.float32)
        for mirror in (False, True):
            rows[plain & (mirrored == mirror)] = scene.rows(
                boxes[plain & (mirrored == mirror)], mirror
            )
        picture = None if plain.all() else Picture(image)
        for row in np.flatnonzero(~plain):
            assert picture is not None
            patch, box = varied(picture, boxes[row], data.pipeline.window, training.augment, rng)
            rows[row] = data.pipeline.open(patch).rows(box, bool(mirrored[row]))
        return rows, geometry.poses(boxes, sample.headings[~sample.ignored][objects])

    used = [i for i in range(len(data.samples)) if chosen[starts[i] : starts[i + 1]].any()]
    images, poses = list[int](), []
    results = track(ordered_map(rows_of, used, data.jobs), "Positives", len(used))
    for index, (rows, own_poses) in zip(used, results, strict=True):
        out[len(images) : len(images) + len(rows)] = rows
        images += [index] * len(rows)
        poses.append(own_poses)
    return np.array(images), np.vstack(poses)


def _copies(data: TrainingData) -> int:
    return (2 if data.settings.mirror else 1) * (1 + data.settings.jitter)


def _choose(objects: int, copies: int, count: int, rng: np.random.Generator) -> Mask:
    """(objects, copies): no object gets another copy until all have as many."""
    whole, rest = divmod(count, objects)
    chosen = np.zeros((objects, copies), np.bool_)
    chosen[:, :whole] = True
    if rest:
        chosen[rng.choice(objects, rest, replace=False), whole] = True
    return chosen
