"""Costly plots of the training examples, each made only if `report.extras` names it."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve

from slidebox.core.classifier import Scorer, TrainingSet
from slidebox.core.features import Rows
from slidebox.core.reducer import Reducer, fit_scorer, joined_scorer
from slidebox.reports.blocks import Plot
from slidebox.reports.plots import BLUE, ORANGE, as_svg, mark_values, new_axes
from slidebox.reports.result import RunResult
from slidebox.support.arrays import Array, Indices, Mask
from slidebox.support.progress import track
from slidebox.tables import structure

POINTS = 600
"""The most windows of each class in a scatter plot."""
SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def t_sne(run: RunResult) -> Iterator[Plot]:
    if "t-sne" not in run.spec.report.extras:
        return
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    examples, seed = run.trained.examples, run.spec.seed
    some = examples.subset(_some(examples, np.arange(len(examples.rows)), most=POINTS))
    rows = PCA(min(50, *some.rows.shape), random_state=seed).fit_transform(some.rows)
    perplexity = min(30, (len(rows) - 1) / 3)
    points = TSNE(perplexity=perplexity, init="random", random_state=seed).fit_transform(rows)
    caption = "Training windows with like features lie together. Mined ones are included."
    yield Plot("t-sne.svg", _scatter(points, some.positive, "", ""), "t-SNE", caption)


def first_components(run: RunResult) -> Iterator[Plot]:
    if "components" not in run.spec.report.extras:
        return
    examples = run.trained.examples
    # Shown on other windows than were fitted: with so many features, PLS separates any labels.
    fitted, held = examples.folds(3)[0]
    shown = examples.subset(_some(examples, held, most=POINTS))
    for name in ("pls", "pca"):
        reducer: Reducer = structure({"name": name, "components": 2}, Reducer)
        points = reducer.fit(examples.subset(fitted)).apply(shown.rows)
        svg = _scatter(points, shown.positive, "Component 1", "Component 2")
        caption = "Fitted on two thirds of the training windows, and shown on the rest."
        yield Plot(f"{name}.svg", svg, f"The first two components of {name.upper()}", caption)


def learning_curve(run: RunResult) -> Iterator[Plot]:
    if "learning-curve" not in run.spec.report.extras:
        return
    from sklearn.metrics import average_precision_score

    examples = evolve(run.trained.examples, rounds_left=0)
    fits = [(fold, share) for fold in examples.folds(3) for share in SHARES]
    results = []
    for (fitted, held), share in track(fits, "Learning curve", len(fits)):
        parts = examples.subset(_some(examples, fitted, share)), examples.subset(held)
        scorer = _fit(run, parts[0])
        merits = [average_precision_score(p.positive, scorer.score(Rows(p.rows))) for p in parts]
        results.append([len(parts[0].rows), *merits])
    table = np.reshape(results, (-1, len(SHARES), 3))
    (counts, *means), (_, *deviations) = table.mean(axis=0).T, table.std(axis=0).T

    axes = new_axes("Training windows", "Average precision")
    lines = zip(("Fitted", "Held out"), (ORANGE, BLUE), means, deviations, strict=True)
    for name, colour, mean, deviation in lines:
        axes.errorbar(
            counts.round(), mean, deviation, fmt="o-", color=colour, capsize=3, label=name
        )
    mark_values(axes, counts.round().tolist())
    caption = "Over three folds. While the held-out line still rises, more examples will help."
    yield Plot("learning-curve.svg", as_svg(axes), "Learning curve", caption)


def _fit(run: RunResult, examples: TrainingSet) -> Scorer:
    pipeline = run.detector.pipeline  # with the values that a search chose
    return joined_scorer(*fit_scorer(pipeline.reducer, pipeline.classifier, examples))


def _some(examples: TrainingSet, among: Indices, share: float = 1, most: float = np.inf) -> Indices:
    """A random share of each class. A larger share holds all of a smaller one."""
    shuffled = np.random.default_rng(examples.seed).permutation(among)
    classes = shuffled[examples.positive[shuffled]], shuffled[~examples.positive[shuffled]]
    return np.concatenate([c[: int(min(most, max(2, share * len(c))))] for c in classes])


def _scatter(points: Array, positive: Mask, x_label: str, y_label: str) -> bytes:
    axes = new_axes(x_label, y_label)
    for name, chosen, colour in (("Background", ~positive, ORANGE), ("Objects", positive, BLUE)):
        axes.plot(*points[chosen].T, ".", color=colour, alpha=0.5, markeredgewidth=0, label=name)
    axes.set(xticks=[], yticks=[])
    return as_svg(axes)
