"""Laws of stages. Each gets the stage fitted behind a small scan."""

import numpy as np
from attrs import evolve

from slidebox.boxes.aligned import iou, sizes
from slidebox.boxes.geometry import UPRIGHT
from slidebox.core.detections import Detections
from slidebox.detectors.stage import ScannedImage, Stage
from slidebox.support.arrays import Array
from slidebox.testing.law import (
    THREAD_REMEDY,
    Case,
    law,
    require,
    require_same,
    require_thread_safe,
)
from slidebox.testing.onnx_runner import EXPORT_REMEDY, require_same_rows, run_traced
from slidebox.testing.scenes import FILES_REMEDY, as_file, scene, stage_data
from slidebox.tracing.detections import TracedDetections
from slidebox.tracing.picture import TracedPicture


def _input(case: Case[Stage], seed: int) -> tuple[Detections, ScannedImage]:
    """Boxes on and around an object, and one that passes the edge."""
    sample, detector = scene(seed, case.window), stage_data(case.window).detector
    near = UPRIGHT.jitter(sample.boxes.repeat(4, axis=0), 0.2, 0.2, np.random.default_rng(seed))
    boxes = np.vstack([near, np.tile(case.window.object, 2) * (-0.3, -0.3, 0.7, 0.7)])
    return Detections(boxes, np.linspace(1, 0, 5), ["frame"] * 5), detector.open(sample.image)


def _table(found: Detections) -> Array:
    found = found[np.lexsort(found.boxes.round(1).T)]
    return np.column_stack([found.boxes, found.scores])


def stage_results(case: Case[Stage], stage: Stage, seed: int = 20) -> Array:
    return _table(stage.apply(*_input(case, seed)))


@law("Return `Detections` of the same geometry, and list every class that it names in `labels`.")
def sound_detections(case: Case[Stage]) -> None:
    """It gives finite boxes and scores, with known labels: in grey, past the edge, for one box."""
    found, scanned = _input(case, 20)
    inputs = [(found, image) for image in (scanned.image, scanned.image[..., 1], 0 * scanned.image)]
    for some, image in [*inputs, (found[:1], scanned.image), (found[-1:], scanned.image)]:
        result = case.component.apply(some, evolve(scanned, image=image))
        sound = np.isfinite(_table(result)).all() and (sizes(result.boxes) > 0).all()
        require(sound, "A number is not finite, or a box is empty.")
        unknown = set(result.labels.tolist()) - set(case.component.labels or found.labels)
        require(not unknown, f"It gives the labels {unknown}.")


@law(
    "Score the object high, and declare a `floor` if the scores have their own scale.", varied=False
)
def keeps_the_object(case: Case[Stage]) -> None:
    """Of several boxes on an easy object, one is left on it, above the floor and the rest."""
    kept = case.component.apply(*_input(case, 20))
    overlaps = iou(kept.boxes, scene(20, case.window).boxes)[:, 0]
    require((overlaps > 0.5).any(), "No box is left on it.")
    best, floor = kept.scores[overlaps > 0.5].max(), case.component.floor
    floor = stage_data(case.window).detector.window_scorer.floor if floor is None else floor
    require(best >= floor, f"It scores {best:.3g}, under the floor of {floor:.3g}.")
    require((kept.scores[overlaps < 0.1] <= best).all(), "A box on the background scores higher.")


@law(FILES_REMEDY, varied=False)
def files(case: Case[Stage]) -> None:
    """An image's file gives the same detections as its pixels."""
    found, scanned = _input(case, 20)
    with as_file(scanned.image) as path:
        got = _table(case.component.apply(found, evolve(scanned, image=path)))
    require_same(got, stage_results(case, case.component), "From a file and from an array")


@law("Set `keeps_scores` only if no score changes, and no box's fate depends on a weaker one.")
def declared_scores(case: Case[Stage]) -> None:
    """If it declares `keeps_scores`, a higher threshold before it only takes boxes away."""
    if case.component.keeps_scores:
        found, scanned = _input(case, 20)
        whole, best = (case.component.apply(some, scanned) for some in (found, found[:2]))
        require(np.isin(whole.scores, found.scores).all(), "A score has changed.")
        require_same(
            _table(best), _table(whole[whole.scores >= found.scores[1]]), "Cut before and after"
        )


@law("Count in `taken` every box that `apply` looks at.", varied=False)
def declared_count(case: Case[Stage]) -> None:
    """If `taken` leaves weak boxes out, they change neither that count nor the result."""
    found, scanned = _input(case, 20)
    boxes = UPRIGHT.jitter(found.boxes.repeat(40, axis=0), 0.2, 0.2, case.rng)
    crowd = Detections(boxes, np.linspace(0.1, -1, len(boxes)), found.labels.repeat(40))
    if (count := case.component.taken(crowd.scores, scanned)) < len(crowd):
        fewer = case.component.taken(crowd.scores[: count + 1], scanned)
        require(fewer == count, f"It takes {fewer} boxes, but {count} if weaker ones follow.")
        some, every = (case.component.apply(each, scanned) for each in (crowd[: count + 1], crowd))
        require_same(_table(some), _table(every), "Without the weak boxes and with them")


@law("Sort with `Detections.ranked`, and take no mean over the boxes.")
def order(case: Case[Stage]) -> None:
    """The result does not depend on the order of the boxes."""
    found, scanned = _input(case, 20)
    again = case.component.apply(found[case.rng.permutation(len(found))], scanned)
    require_same(_table(again), stage_results(case, case.component), "Shuffled and in order")


@law("Make new arrays, with `attrs.evolve(found, ...)`.")
def input_untouched(case: Case[Stage]) -> None:
    """The detections and the image that came in are the same afterwards."""
    (found, scanned), (before, clean) = _input(case, 20), _input(case, 20)
    case.component.apply(found, scanned)
    require_same(_table(found), _table(before), "The detections after and before", tolerance=0)
    require_same(scanned.image, clean.image, "The image after and before", tolerance=0)


@law(THREAD_REMEDY)
def threads(case: Case[Stage]) -> None:
    """Threads can share it."""
    require_thread_safe(lambda seed: stage_results(case, case.component, seed), range(20, 24))


@law(EXPORT_REMEDY)
def onnx(case: Case[Stage]) -> None:
    """If it has `to_onnx`, the graph gives the same detections."""
    found, scanned = _input(case, 20)

    def applied(image: Array, boxes: Array, scores: Array) -> tuple[Array, ...]:
        given = TracedDetections.of(boxes, scores)
        return case.component.to_onnx(given, TracedPicture.of(image), scanned.pipeline).columns[:2]

    if traced := run_traced(applied, scanned.image, found.boxes, found.scores):
        require_same_rows(np.column_stack(traced), stage_results(case, case.component), 0.5)


LAWS = (
    sound_detections,
    keeps_the_object,
    files,
    declared_scores,
    declared_count,
    order,
    input_untouched,
    threads,
    onnx,
)
