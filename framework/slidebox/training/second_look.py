"""Learning to move the scan's boxes onto the object, and to weigh a second score."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox.core.calibration import Calibration
from slidebox.core.detector import Detector
from slidebox.core.reducer import AffineMap
from slidebox.core.second_look import Fusion, Rescoring, SecondLook, moves_between
from slidebox.data.crops import in_context
from slidebox.data.sample import Sample
from slidebox.evaluation.protocol import Trial
from slidebox.specs.spec import Spec
from slidebox.support.arrays import Array, Boxes, Indices
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.training.augment import training_image
from slidebox.training.negatives import minable
from slidebox.training.randomness import generator

MOVED_BOXES = 6000
SHIFT, ZOOM = 0.15, 0.15
"""About how far off the box that wins suppression can be."""
LENIENCE, MOST_SURVIVORS = 4, 2000
"""A later stage is trained on so many times the boxes that it will see, up to so many an image."""


def fit_refinement(spec: Spec, samples: Sequence[Sample], jobs: int) -> AffineMap:
    """Ridge regression from the features of a misplaced box to the move that mends it."""
    from sklearn.linear_model import Ridge

    with_objects = [sample for sample in samples if len(sample.objects)]
    chosen = generator(spec.seed, "refinement").permutation(len(with_objects))[:MOVED_BOXES]
    per_image = min(MOVED_BOXES // len(chosen), 100)

    def examples(index: int) -> tuple[Array, Array]:
        sample, rng = (
            in_context(with_objects[index], spec.window),
            generator(spec.seed, "moves", index),
        )
        scene, targets = spec.open(sample.image), rng.choice(sample.objects, per_image)
        boxes = scene.jitter(targets, SHIFT, ZOOM, rng)
        return scene.rows(boxes), moves_between(boxes, targets)

    results = track(ordered_map(examples, chosen.tolist(), jobs), "Box refinement", len(chosen))
    rows, moves = map(np.vstack, zip(*results, strict=True))
    ridge = Ridge(3 * float(rows[::8].var(axis=0).sum()) or 1, copy_X=False)
    ridge.fit(rows, moves.astype(np.float32))
    return AffineMap(np.ascontiguousarray(ridge.coef_.T), ridge.intercept_)


def _cut(first: Trial, count: float) -> float:
    """The score that so many boxes reach in an average validation image."""
    pairs = zip(first.samples, first.require_found(), strict=True)
    in_scenes = [found.scores for sample, found in pairs if not sample.crop]
    ranked = np.sort(np.concatenate([[first.require_detector().scorer.floor], *in_scenes]))[::-1]
    return float(ranked[min(round(count * len(in_scenes)), len(ranked) - 1)])


def survivors(
    spec: Spec,
    first: Trial,
    look: SecondLook,
    samples: Sequence[Sample],
    mined: tuple[Indices, Boxes],
) -> dict[int, Boxes]:
    """The refined boxes that the scan passes on, in each training image that may be mined.

    A scan that has learned these images by heart passes on too few, so the negatives that it was
    trained on count as well.
    """
    assert spec.rescoring is not None
    stage, cut = spec.last_stage(), _cut(first, LENIENCE * spec.rescoring.survivors)
    scan = evolve(first.require_detector(), second_look=None)

    def boxes_in(index: int) -> Boxes:
        image = scan.pipeline.scanner.decoded(training_image(stage, samples[index], index))
        found = scan.detect(image, cut, threads=1)[:MOST_SURVIVORS]
        boxes = np.vstack([found.boxes, mined[1][mined[0] == index]])
        return look.revised(image, boxes, np.zeros(len(boxes)))[0]

    usable = [index for index, sample in enumerate(samples) if minable(stage, sample)]
    boxes = track(ordered_map(boxes_in, usable, first.jobs), "Survivors", len(usable))
    return dict(zip(usable, boxes, strict=True))


def fit_rescoring(spec: Spec, first: Trial, second: Detector, look: SecondLook) -> Rescoring:
    """Set the cut and the two scores' weights, on what the scan found in validation images."""
    assert spec.rescoring is not None
    protocol, scorer = spec.evaluation.protocols[0], first.require_detector().scorer
    pairs = list(zip(first.samples, first.require_found(), strict=True))
    cut = _cut(first, spec.rescoring.survivors)
    rescoring = Rescoring(second.projection, second.scorer, Fusion(cut, 0, 1, 0))

    def both_scores(index: int) -> Array:
        sample, found = pairs[index]
        found, padded = found[found.scores >= cut], in_context(sample, spec.window)
        start = padded.boxes[: len(found)] if sample.crop else found.boxes
        boxes, scores = evolve(look, rescoring=rescoring).revised(padded.image, start, found.scores)
        # Each alone, since a second box on an object is no worse until they are merged.
        fates = [
            protocol.judge(padded, evolve(found, boxes=boxes)[i : i + 1]) for i in range(len(found))
        ]
        table = np.column_stack([found.scores, scores, [fate.hits[0] for fate in fates]])
        return table[np.flatnonzero([not fate.ignored[0] for fate in fates])]

    table = np.vstack(list(ordered_map(both_scores, range(len(first.samples)), first.jobs)))
    scores, hits = table[:, :2], table[:, 2] > 0
    if hits.all() or not hits.any():  # nothing to weigh them by
        return evolve(
            rescoring, fusion=Fusion(cut, 1, 1, -scorer.boundary - second.scorer.boundary)
        )
    # Not fitted: a few hundred boxes fix the two scores' spreads well, but not their merits.
    weights = np.array([1, spec.rescoring.weight]) / scores.std(axis=0).clip(min=1e-6)
    odds = Calibration.fit(scores @ weights, hits)
    for_first, for_second = (odds.slope * weights).tolist()
    return evolve(rescoring, fusion=Fusion(cut, for_first, for_second, odds.offset))
