"""Laws of suppressors. They hold for 2D and 3D boxes, and allow a suppressor to make new boxes."""

import itertools

import numpy as np

from slidebox.boxes.aligned import iou, sizes
from slidebox.boxes.geometry import TURNED
from slidebox.boxes.turned import turned_boxes
from slidebox.core.detections import Detections
from slidebox.core.suppressor import Suppressor
from slidebox.support.arrays import Array, Boxes
from slidebox.testing.law import (
    THREAD_REMEDY,
    Case,
    law,
    require,
    require_same,
    require_thread_safe,
)
from slidebox.testing.onnx_runner import EXPORT_REMEDY, require_same_rows, run_traced
from slidebox.testing.strategies import scored_boxes
from slidebox.tracing.detections import TracedDetections

SIDE = 64


def _hits(case: Case[Suppressor]) -> list[tuple[Boxes, Array]]:
    return [case.data.draw(scored_boxes(dimensions, min_count=8)) for dimensions in (2, 3)]


def _kept(case: Case[Suppressor], boxes: Boxes, scores: Array) -> Array:
    """Each box with its score, in an order that rounding errors do not change."""
    table = np.column_stack(case.component.suppress(boxes.copy(), scores.copy()))
    return np.asarray(table[np.argsort(table @ np.sqrt([2, 3, 5, 7, 11, 13, 17][: len(table.T)]))])


def _crowd(dimensions: int) -> Boxes:
    """Hits on one object, from left to right. None of them is their mean or their median."""
    corners = np.outer([0, 1, 2, 6, 8, 9], np.eye(dimensions)[0])
    return np.hstack([corners, corners + SIDE])


@law("Handle no boxes, and keep the number of columns.")
def empty(case: Case[Suppressor]) -> None:
    """No boxes in, no boxes out."""
    for columns in (4, 6):
        boxes, scores = case.component.suppress(np.empty((0, columns)), np.empty(0))
        shapes = boxes.shape, scores.shape
        require(shapes == ((0, columns), (0,)), f"(0, {columns}) gives the shapes {shapes}.")


@law("Sort with `best_first`, which settles ties by position.")
def order(case: Case[Suppressor]) -> None:
    """The result does not depend on the order of the input, even where scores are tied."""
    for boxes, scores in _hits(case):
        shuffled = case.rng.permutation(len(boxes))
        again = _kept(case, boxes[shuffled], scores[shuffled])
        require_same(again, _kept(case, boxes, scores), "Shuffled and in order")


@law("Compare scores with each other, not with zero, and let one of equal boxes win.", False)
def ties_and_negatives(case: Case[Suppressor]) -> None:
    """Of two distant crowds of equal boxes, each leaves a box, whatever their one score is."""
    for boxes, _ in _hits(case):
        places = boxes[0] + np.array([[0], [5000]])
        for score in (1.0, 0.0, -0.5):
            kept, _ = case.component.suppress(places.repeat(4, axis=0), np.full(8, score))
            found = int((iou(places, kept) > 0.5).any(axis=1).sum())
            require(found == 2, f"With every score {score}, {found} of the 2 objects are left.")


@law("Compare each box with all better ones, and clip the sides of an intersection at 0.", False)
def one_for_each_object(case: Case[Suppressor]) -> None:
    """Each of some crowds leaves one box. Any other that it leaves has a clearly lower score."""
    for dimensions in (2, 3):
        places = SIDE * np.array([[0, 0, 0], [2, 2, 0], [5, 0, 0]])[:, :dimensions]
        crowds = _crowd(dimensions) + np.tile(places, 2)[:, None]
        boxes = np.vstack(list(crowds.swapaxes(0, 1)))  # so that the crowds take turns by score
        kept, values = case.component.suppress(boxes, np.linspace(1.04, 1, len(boxes)))
        for crowd in crowds:
            own = values[(iou(kept, crowd) > 0.5).any(axis=1)]
            count = int((own > own.max(initial=-np.inf) - 0.05).sum())
            require(count == 1, f"Of {len(crowd)} hits on one object, {count} are left on top.")


@law("Go through the boxes `best_first`. Scaling a negative score down raises it.", False)
def best_wins(case: Case[Suppressor]) -> None:
    """A crowd is led by its best box, or by a new box that does not lean to the worst."""
    for dimensions, lowest in itertools.product((2, 3), (0.5, -0.8)):
        boxes, scores, lefts = _crowd(dimensions), np.linspace(lowest + 0.5, lowest, 6), []
        for ranked in (boxes, boxes[::-1]):
            kept, values = case.component.suppress(ranked.copy(), scores.copy())
            require(len(kept), f"Nothing is left of a crowd with the scores {scores.round(1)}.")
            leader, score = kept[values.argmax()], values.max()
            is_other = (ranked[1:] == leader).all(axis=1) | (scores[1:] == score)
            require(not is_other.any(), f"A box that scored {scores[1:][is_other].round(1)} leads.")
            lefts.append(leader[0])
        require(lefts[0] <= lefts[1] + 1e-3, "The new box moves towards the lower scores.")


@law("Return one finite score for each box, and drop or merge boxes but never add any.")
def never_more(case: Case[Suppressor]) -> None:
    """It returns sound boxes, each with a score, and never more than it got."""
    for boxes, scores in _hits(case):
        for count in (1, len(boxes)):
            kept, values = case.component.suppress(boxes[:count].copy(), scores[:count].copy())
            require(len(kept) <= count, f"It got {count} boxes and returned {len(kept)}.")
            fits = values.ndim == 1 and kept.shape == (len(values), boxes.shape[1])
            require(fits, f"The boxes are {kept.shape} and the scores {values.shape}.")
            sound = np.isfinite(values).all() and (sizes(kept) > 0).all()
            require(sound, "A score is not finite, or a box is empty.")


@law("Sort and rescale copies.")
def input_untouched(case: Case[Suppressor]) -> None:
    """The boxes and scores that came in are the same afterwards."""
    for hits in _hits(case):
        before = np.column_stack(hits)
        case.component.suppress(*hits)
        require_same(np.column_stack(hits), before, "The input after and before", tolerance=0)


@law("Leave `ignores_weaker` false if weak boxes can move, raise or remove a better one.")
def declared_locality(case: Case[Suppressor]) -> None:
    """If it declares `ignores_weaker`, a threshold gives the same before it as after it."""
    for boxes, scores in _hits(case) if case.component.ignores_weaker else ():
        strong = scores >= (threshold := np.median(scores))
        tables = _kept(case, boxes[strong], scores[strong]), _kept(case, boxes, scores)
        before, after = (table[table[:, -1] >= threshold] for table in tables)
        require_same(before, after, "With the threshold before it and after it")


@law("Mind that coordinates may be negative, or leave `suppress_turned` as it is.", False)
def turned(case: Case[Suppressor]) -> None:
    """Of two distant crowds of turned boxes, each leaves a box at its angle, in any order."""
    places = turned_boxes(
        np.array([[50, 90], [5000, 70]]), np.array([30, 80]), np.array([40, -130])
    )
    boxes, scores = places.repeat(6, axis=0), case.rng.random(12)
    boxes[::3, 4] += 10
    tables = []
    for order in (np.arange(12), case.rng.permutation(12)):
        kept, values = case.component.suppress_turned(boxes[order], scores[order])
        require(kept.shape == (len(values), 5), f"Turned boxes come back as {kept.shape}.")
        tables.append(np.column_stack([kept, values])[np.lexsort([*kept.T.round(6), values])])
    found = int((TURNED.overlap(places, kept) > 0.7).any(axis=1).sum())
    require(found == 2, f"Of 2 turned objects, {found} are left.")
    require(len(kept) <= len(boxes), f"It got {len(boxes)} turned boxes and returned {len(kept)}.")
    require_same(tables[1], tables[0], "Shuffled and in order")


@law(THREAD_REMEDY)
def threads(case: Case[Suppressor]) -> None:
    """Threads can share it."""
    require_thread_safe(lambda hits: _kept(case, *hits), [*_hits(case), *_hits(case)])


@law(EXPORT_REMEDY)
def onnx(case: Case[Suppressor]) -> None:
    """If it has `to_onnx`, the graph leaves the same boxes of each class."""
    corners, classes = case.rng.uniform(-20, 60, (40, 2)), case.rng.integers(2, size=40)
    boxes = np.hstack([corners, corners + case.rng.uniform(15, 40, (40, 2))])
    scores = case.rng.normal(size=40)
    hook = case.component.to_onnx
    if traced := run_traced(
        lambda *each: hook(TracedDetections(*each)).columns, boxes, scores, classes
    ):
        kept = case.component.suppress_each_class(Detections(boxes, scores, classes.astype(str)))
        wanted = np.column_stack([kept.boxes, kept.scores, kept.labels.astype(int)])
        require_same_rows(np.column_stack(traced), wanted, 0.01)


LAWS = (
    empty,
    order,
    ties_and_negatives,
    one_for_each_object,
    best_wins,
    never_more,
    input_untouched,
    declared_locality,
    turned,
    threads,
    onnx,
)
