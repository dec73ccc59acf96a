"""How training went: the rounds of mining, and the search by cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from slidebox.reports.blocks import Block, Cell, Plot, Table, Text
from slidebox.reports.plots import BLUE, ORANGE, as_svg, mark_values, new_axes, plain
from slidebox.reports.result import RunResult
from slidebox.support.escaping import worded
from slidebox.support.words import figure_name
from slidebox.training.search import Candidate

MERIT = "Average precision, held-out windows"


def rounds_table(run: RunResult) -> Iterator[Block]:
    rounds, name = run.trained.rounds, figure_name(run.protocol.headline)
    yield Text(
        "Round 0 learns from random background. Each later round adds the background windows "
        "that the round before scored highest."
        + (f" Measured by: {name}." if run.trained.rounds[0].validation is not None else "")
    )
    rows = []
    for index, each in enumerate(rounds):
        counts = index, each.positives, each.negatives, each.mined
        rows.append([Cell(f"{count:,}") for count in counts])
        if each.validation is not None:
            before = rounds[index - 1].validation if index else None
            change = "" if before is None else f"{each.validation - before:+.4f}"
            rows[-1] += [Cell(f"{each.validation:.4f}"), Cell(change)]
    head = "Round", "Positives", "Negatives", "Newly mined", "On validation", "Change"
    yield Table(head[: len(rows[0])], rows)


def gain_per_round(run: RunResult) -> Iterator[Plot]:
    figures = [each.validation for each in run.trained.rounds if each.validation is not None]
    if len(figures) > 1:
        axes = new_axes("Round", figure_name(run.protocol.headline))
        axes.plot(figures, "o-", color=BLUE)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        better = "Lower" if run.protocol.lower_is_better else "Higher"
        caption = f"On the validation images. {better} is better."
        yield Plot("rounds.svg", as_svg(axes), "Gain per round of mining", caption)


def cross_validation(run: RunResult) -> Iterator[Plot]:
    """A curve for each parameter, and a grid of the first two, through the best combination."""
    candidates = run.trained.candidates
    if len(candidates) < 2:
        return
    best = max(candidates, key=lambda candidate: candidate.mean)
    keys = [key for key, values in run.spec.search.values.items() if len(values) > 1]
    chosen = ", ".join(f"{key} = {worded(value)}" for key, value in best.values.items())

    def through_best(*free: str) -> list[Candidate]:
        fixed = [key for key in keys if key not in free]
        return [c for c in candidates if all(c.values[key] == best.values[key] for key in fixed)]

    for index, key in enumerate(keys, 1):
        svg = _search_curve(key, through_best(key), best)
        caption = f"Mean and deviation over the folds. The best is {chosen}."
        yield Plot(f"search-{index}.svg", svg, f"Cross-validation of {key}", caption)
    if len(keys) > 1:
        sides = {key: run.spec.search.values[key] for key in keys[:2]}
        svg = _search_grid(sides, through_best(*sides), best)
        yield Plot("search-grid.svg", svg, "Cross-validation grid", f"{MERIT}; ★ is the best.")


def _search_curve(key: str, line: list[Candidate], best: Candidate) -> bytes:
    axes = new_axes(key, MERIT)
    numeric = all(type(candidate.values[key]) in (int, float) for candidate in line)
    line = sorted(line, key=lambda candidate: candidate.values[key]) if numeric else line
    values = [candidate.values[key] for candidate in line]
    x = values if numeric else list(range(len(line)))
    means, deviations = [c.mean for c in line], [c.deviation for c in line]
    axes.errorbar(x, means, deviations, fmt="o-" if numeric else "o", color=BLUE, capsize=3)
    axes.plot(x[line.index(best)], best.mean, "*", color=ORANGE, markersize=14, zorder=3)
    if numeric:
        mark_values(axes, values)
    else:
        axes.set_xticks(x, [plain(worded(value), 12) for value in values])
    return as_svg(axes)


def _search_grid(
    sides: dict[str, tuple[Any, ...]], cells: list[Candidate], best: Candidate
) -> bytes:
    (down, rows), (across, columns) = sides.items()
    axes = new_axes(across, down)
    means = np.reshape([candidate.mean for candidate in cells], (len(rows), len(columns)))
    axes.figure.colorbar(axes.pcolormesh(means, cmap="Blues"))
    row, column = divmod(cells.index(best), len(columns))
    axes.plot(column + 0.5, row + 0.5, "*", color=ORANGE, markersize=14)
    for axis, values in ((axes.xaxis, columns), (axes.yaxis, rows)):
        axis.set_ticks(np.arange(len(values)) + 0.5, [plain(worded(v), 12) for v in values])
    axes.tick_params("x", rotation=45 if len(columns) > 4 else 0)
    axes.grid(visible=False)
    return as_svg(axes)
