"""Laws of reducers and classifiers, which both fit, apply, save and restore."""

import numpy as np
from attrs import evolve

from slidebox.core.classifier import Classifier, LinearScorer, Scorer, TrainingSet
from slidebox.core.features import Rows, SideBySide
from slidebox.core.grid import Grid
from slidebox.core.reducer import Projection, Reducer
from slidebox.core.traced_grid import TracedGrid
from slidebox.core.window import Lattice, Window
from slidebox.models.archive import array_bytes, arrays_in
from slidebox.support.arrays import Array, Floats
from slidebox.support.errors import SlideboxError
from slidebox.testing.law import (
    THREAD_REMEDY,
    BrokenLaw,
    Case,
    law,
    require,
    require_same,
    require_thread_safe,
)
from slidebox.testing.onnx_runner import EXPORT_REMEDY, run_traced

type RowLearner = Reducer | Classifier
type Model = Projection | Scorer

CHANNELS, SPAN = 3, 4
WIDTH = CHANNELS * SPAN * SPAN
OBJECT = np.float32(0.5) * (np.arange(WIDTH) % 4 == 1)
"""What a positive row has more of. Nothing is negative, as in a histogram."""


def _examples(rng: np.random.Generator) -> TrainingSet:
    positive = np.arange(120) % 3 == 0
    rows = rng.random((len(positive), WIDTH), np.float32) + positive[:, None] * OBJECT
    return TrainingSet(rows, positive, np.arange(len(positive)) // 6, seed=int(rng.integers(99)))


def _easy_examples(rng: np.random.Generator) -> TrainingSet:
    """Two tight clusters, which half of the features tell apart. Positives come first."""
    positive = np.arange(120) < 40
    noise = rng.random((len(positive), WIDTH), np.float32) / 20
    rows = noise + positive[:, None] * np.float32(0.8) * (np.arange(WIDTH) % 2 == 1)
    return TrainingSet(rows, positive, np.arange(len(positive)) % 20, seed=int(rng.integers(99)))


def _grid(rng: np.random.Generator, hop: int, channels: int = CHANNELS) -> Grid:
    """Windows of background, but for two in the first row."""
    lattice = Lattice(Window((SPAN, SPAN)), hop, columns=9, rows=5)
    cells = rng.random((channels, *lattice.extent()[::-1]), np.float32)
    pattern = np.resize(OBJECT, (SPAN, SPAN, channels)).transpose(2, 0, 1)
    cells[:, :SPAN, : 2 * SPAN] += np.tile(pattern, 2)
    return Grid(cells, 1, (SPAN, SPAN), lattice)


def _apply(fitted: Model, rows: Floats) -> Array:
    return fitted.apply(rows) if isinstance(fitted, Projection) else fitted.score(Rows(rows))


def _require_alike(fitted: Model, got: Array, wanted: Array, what: str) -> None:
    """Below the floor any score will do, which lets a cascade stop early."""
    floor = fitted.floor if isinstance(fitted, Scorer) else -np.inf
    require_same(np.maximum(got, floor), np.maximum(wanted, floor), what, tolerance=1e-3)


@law("Return float32, with one score, or `width` features, for each row.")
def declared_shape(case: Case[RowLearner]) -> None:
    """There is a finite float32 result for each row, also for a row of zeros and for no rows."""
    fitted, rows = case.component.fit(_examples(case.rng)), _examples(case.rng).rows
    for some in (rows, 0 * rows[:1], rows[:0]):
        if isinstance(fitted, Projection):
            result, wanted = fitted.apply(some), [len(some), fitted.width]
        else:
            result, wanted = fitted.score(Rows(some)), [len(some)]
        require(list(result.shape) == wanted, f"The shape is {list(result.shape)}, not {wanted}.")
        require(result.dtype == np.float32, f"The result is {result.dtype}.")
        require(np.isfinite(result).all(), "The result has NaN or infinity.")


@law("Add a small constant to a deviation or a covariance, or refuse with `SlideboxError`.", False)
def awkward_rows(case: Case[RowLearner]) -> None:
    """Features that are constant, negative or large give finite results, or a refusal."""
    examples = _examples(case.rng)
    awkward = {
        "some that are always 0": examples.rows * (np.arange(WIDTH) % 8 != 0),
        "negative ones": examples.rows - np.float32(0.5),
        "ones in the hundreds": examples.rows * np.float32(255),
    }
    for name, rows in awkward.items():
        try:
            result = _apply(case.component.fit(evolve(examples, rows=rows)), rows)
        except SlideboxError:
            continue
        except ValueError as error:  # as scikit-learn refuses them
            require(name == "negative ones", f"With {name}, it raised {error!r}.")
            continue
        require(np.isfinite(result).all(), f"With {name}, the result has NaN or infinity.")


@law("Take all randomness from `examples.seed`.")
def repeatable_fit(case: Case[RowLearner]) -> None:
    """The same examples give the same fit, with any number of jobs."""
    examples, rows = _examples(case.rng), _examples(case.rng).rows
    first = case.component.fit(evolve(examples, rows=examples.rows.copy()))
    second = case.component.fit(evolve(examples, jobs=2))
    require_same(_apply(second, rows), _apply(first, rows), "Two fits", tolerance=1e-6)


@law("Copy the rows before centring, scaling or keeping them; later rounds use them again.")
def input_untouched(case: Case[RowLearner]) -> None:
    """Fitting and applying leave the rows as they were, and the fit holds no view of them."""
    examples = _examples(case.rng)
    before = examples.rows.copy()
    fitted = case.component.fit(examples)
    result = _apply(fitted, examples.rows).copy()
    require_same(examples.rows, before, "The rows after and before", tolerance=0)
    examples.rows[:] = before[::-1]  # as mining replaces them
    require_same(_apply(fitted, before), result, "With the training rows overwritten and not")


@law("Keep means and scales from the fit; take none from the batch.")
def independent_rows(case: Case[RowLearner]) -> None:
    """A row's result depends neither on the other rows in its batch nor on their order."""
    fitted, rows = case.component.fit(_examples(case.rng)), _examples(case.rng).rows
    whole, order = _apply(fitted, rows), case.rng.permutation(len(rows))
    _require_alike(fitted, _apply(fitted, rows[order]), whole[order], "Shuffled and in order")
    parts = [_apply(fitted, part) for part in np.split(rows, [1, 8, 50])]
    _require_alike(fitted, np.concatenate(parts), whole, "In small batches and in one")


@law("Make `then`, `fold` and any use of a `Grid` compute what plain rows give.")
def fast_path(case: Case[RowLearner]) -> None:
    """Scanning a grid, and folding a reducer into a classifier, give what plain rows give."""
    fitted, rng = case.component.fit(_examples(case.rng)), case.rng
    joined = SideBySide([_grid(rng, 1, channels=1), _grid(rng, 2, channels=CHANNELS - 1)])
    for features in (_grid(rng, 1), _grid(rng, 2), joined, _grid(rng, 1).take(np.arange(9))):
        plain = _apply(fitted, features.matrix())
        if isinstance(fitted, Projection):
            linear = LinearScorer(rng.random(fitted.width, np.float32), 0.5)
            fast, plain = fitted.then(linear).score(features), linear.score(Rows(plain))
        else:
            fast = fitted.score(features)
        _require_alike(fitted, fast, plain, f"A {type(features).__name__} and its rows")
    matrix = np.eye(WIDTH, dtype=np.float32)[rng.permutation(WIDTH)]
    offset, rows = rng.random(WIDTH, np.float32), _examples(rng).rows
    if isinstance(fitted, Scorer) and (folded := fitted.fold(matrix, offset)):
        unreduced = (rows - offset) @ matrix.T
        _require_alike(fitted, _apply(folded, unreduced), _apply(fitted, rows), "Folded and not")


@law("Put all that was learned in `arrays()`, as plain arrays, and read all of it in `restore`.")
def save_and_load(case: Case[RowLearner]) -> None:
    """It gives the same results after saving and loading."""
    fitted, rows = case.component.fit(_examples(case.rng)), _examples(case.rng).rows
    arrays = arrays_in({f"{k}.npy": array_bytes(v) for k, v in fitted.arrays().items()})
    loaded = case.component.restore(arrays, WIDTH)
    require_same(_apply(loaded, rows), _apply(fitted, rows), "Loaded and fitted", tolerance=1e-6)
    for name in ("floor", "boundary", "width"):
        now, before = getattr(loaded, name, None), getattr(fitted, name, None)
        require(now == before, f"`{name}` was {before} and is now {now}.")


@law("Read each array with `stored_array`, and compare every index with `width`.", varied=False)
def checked_restore(case: Case[RowLearner]) -> None:
    """`restore` refuses, with `SlideboxError`, missing arrays and those for other features."""
    arrays = case.component.fit(_examples(case.rng)).arrays()
    damages = {"no arrays": ({}, WIDTH), f"a fit on {WIDTH} features as one on 1": (arrays, 1)}
    for damage, (given, width) in damages.items():
        try:
            case.component.restore(given, width)
        except SlideboxError:
            continue
        raise BrokenLaw(f"It accepts {damage}.")


@law(THREAD_REMEDY)
def threads(case: Case[RowLearner]) -> None:
    """Threads can share it, and what it fitted."""
    sets = [_examples(case.rng) for _ in range(4)]
    fitted = case.component.fit(sets[0])
    require_thread_safe(lambda other: _apply(fitted, other.rows), sets)
    require_thread_safe(lambda other: _apply(case.component.fit(other), other.rows), sets[:2])


@law("Score the object higher than the background, and above `floor`.", varied=False)
def learns(case: Case[Classifier]) -> None:
    """On an easy problem, new positives score higher than new negatives."""
    scorer, unseen = case.component.fit(_examples(case.rng)), _examples(case.rng)
    scores = np.maximum(scorer.score(Rows(unseen.rows)), scorer.floor)
    share = (scores[unseen.positive, None] > scores[~unseen.positive]).mean()
    require(share > 0.6, f"A positive beats a negative in only {share:.0%} of pairs.")


@law("Keep the components that explain most. `np.linalg.eigh` gives them last.", varied=False)
def keeps_the_signal(case: Case[Reducer]) -> None:
    """Two classes that lie far apart can still be told apart after it."""
    projection, unseen = case.component.fit(_easy_examples(case.rng)), _easy_examples(case.rng)
    rows, positive = projection.apply(unseen.rows), unseen.positive
    gaps = np.abs(rows[positive].mean(axis=0) - rows[~positive].mean(axis=0))
    apart = gaps > rows[positive].std(axis=0) + rows[~positive].std(axis=0)
    require(apart.any(), f"None of its {projection.width} features tells them apart.")


@law("Return a margin or log-odds, as `decision_function` does, not `predict`.", varied=False)
def graded_scores(case: Case[Classifier]) -> None:
    """Scores take more than two values, so that windows on one object can be ranked."""
    scorer = case.component.fit(_examples(case.rng))
    values = np.unique(scorer.score(Rows(_examples(case.rng).rows)))
    require(len(values) > 2, f"Its only scores are {values}.")


@law("Fit a bias, or give the scorer a `boundary` and a `floor` on its own scale.", varied=False)
def boundary(case: Case[Classifier]) -> None:
    """On a very easy problem, `boundary` lies between the classes, and `floor` is not above it."""
    scorer, unseen = case.component.fit(_easy_examples(case.rng)), _easy_examples(case.rng)
    scores = scorer.score(Rows(unseen.rows))
    low, high = np.median(scores[~unseen.positive]), np.median(scores[unseen.positive])
    require(
        low < scorer.boundary <= high and scorer.floor <= scorer.boundary,
        f"Negatives score {low:.3g} and positives {high:.3g}, with a boundary of "
        f"{scorer.boundary:.3g} and a floor of {scorer.floor:.3g}.",
    )


@law(EXPORT_REMEDY)
def onnx(case: Case[Classifier]) -> None:
    """If its scorer has `to_onnx`, the graph gives the same scores."""
    scorer, grid = (
        case.component.fit(_examples(case.rng)),
        _grid(case.rng, int(case.rng.integers(1, 3))),
    )

    def scores(cells: Floats) -> list[Floats]:
        return [scorer.to_onnx(TracedGrid(cells, 1, grid.span, grid.lattice))]

    if traced := run_traced(scores, grid.cells[None]):
        _require_alike(scorer, traced[0], scorer.score(grid), "The graph and Python")


SHARED_LAWS = (
    declared_shape,
    awkward_rows,
    repeatable_fit,
    input_untouched,
    independent_rows,
    fast_path,
    save_and_load,
    checked_restore,
    threads,
)
REDUCER_LAWS = (*SHARED_LAWS, keeps_the_signal)
CLASSIFIER_LAWS = (*SHARED_LAWS, learns, graded_scores, boundary, onnx)
