"""Plots that compare the settings of a sweep."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from slidebox.evaluation.protocol import Curve, Protocol
from slidebox.reports.blocks import Block, Plot, Text
from slidebox.reports.curves import CURVES_FILE, curve_axes, read_curves
from slidebox.reports.plots import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    as_svg,
    legend_below,
    mark_values,
    new_axes,
    plain,
)
from slidebox.support.words import figure_name
from slidebox.sweeps.plan import Choice, Plan
from slidebox.sweeps.results import Result, Spread
from slidebox.sweeps.store import run_folder

MOST_RANKED, MOST_GROUPS = 60, 12


@frozen(eq=False)
class Swept:
    """What a sweep's report is about."""

    plan: Plan
    results: Sequence[Result]
    folder: Path

    @property
    def protocol(self) -> Protocol:
        return self.plan.settings[0].specs[0].evaluation.protocols[0]

    @property
    def headline(self) -> str:
        return self.protocol.headline

    def measured(self) -> list[tuple[Result, Spread]]:
        return [(r, spread) for r in self.results if (spread := r.spread(self.headline))]

    def ranked(self) -> list[tuple[Result, Spread]]:
        """Best first."""
        sign = 1 if self.protocol.lower_is_better else -1
        return sorted(self.measured(), key=lambda pair: sign * pair[1].mean)


def ranking(sweep: Swept) -> Iterator[Plot]:
    ranked = sweep.ranked()[:MOST_RANKED]
    axes = new_axes(figure_name(sweep.headline), "", (11, 0.7 + 0.26 * len(ranked)))
    for row, (result, spread) in enumerate(ranked):
        axes.plot(spread.values, [row] * len(spread.values), "|", color=GREY, markersize=9)
        axes.errorbar(spread.mean, row, xerr=spread.deviation, fmt="o", color=BLUE)
        if not result.setting.chosen and len(ranked) > 1:
            axes.axvline(spread.mean, color=ORANGE, linestyle="--", linewidth=1)
    axes.set_yticks(range(len(ranked)), [plain(result.setting.name, 80) for result, _ in ranked])
    axes.set_ylim(len(ranked) - 0.5, -0.5)
    caption = "The dot is the mean, the bar one standard deviation, and each tick a seed."
    if sweep.plan.table.mode != "grid":
        caption += " The dashed line is the base."
    yield Plot("ranking.svg", as_svg(axes), "The settings, best first", caption, wide=True)


def trends(sweep: Swept) -> Iterator[Plot]:
    """For each key with numbers as values: a line for each way that the other keys are set."""
    for index, key in enumerate(sweep.plan.table.values, 1):
        lines: dict[str, dict[float, Spread]] = defaultdict(dict)
        for result, spread in sweep.measured():
            chosen, value = result.setting.chosen, result.setting.values[key]
            if (key in chosen or not chosen) and type(value) in (int, float):
                others = (str(Choice(axis, v, {})) for axis, v in chosen.items() if axis != key)
                lines[", ".join(others)][value] = spread
        tried = [value for line in lines.values() for value in line]
        if len(set(tried)) < 2:
            continue
        axes = new_axes(key, figure_name(sweep.headline))
        for line, colour in zip(lines.values(), COLOURS, strict=False):
            x = sorted(line)
            means, deviations = [line[v].mean for v in x], [line[v].deviation or 0 for v in x]
            axes.plot(x, means, "o-", color=colour)
            axes.errorbar(x, means, deviations, fmt="none", color=colour)
        mark_values(axes, tried)
        if any(lines):
            legend_below(axes, list(lines)[: len(COLOURS)])
        caption = f"The first {len(COLOURS)} of {len(lines)}." if len(lines) > len(COLOURS) else ""
        yield Plot(f"trend-{index}.svg", as_svg(axes), f"Against {key}", caption)


def against_time(sweep: Swept) -> Iterator[Plot]:
    timed = [(r, s, t) for r, s in sweep.ranked() if (t := r.spread("testing_seconds"))]
    if len(timed) < 2:
        return
    axes = new_axes("Seconds for the test images", figure_name(sweep.headline))
    # Named are those that no other setting beats on both counts.
    front: list[str] = []
    quickest = float("inf")
    for result, spread, seconds in timed:
        if seconds.mean < quickest and len(front) < len(COLOURS):
            axes.plot(seconds.mean, spread.mean, "o", color=COLOURS[len(front)], zorder=3)
            front.append(result.setting.name)
            quickest = seconds.mean
    axes.plot([t.mean for *_, t in timed], [s.mean for _, s, _ in timed], ".", color=GREY)
    axes.set_xlim(0, 1.1 * max(t.mean for *_, t in timed) or 1)
    legend_below(axes, front)
    caption = "In colour: no other setting is both better and faster. Runs share the machine."
    yield Plot("time.svg", as_svg(axes), "Against time", caption)


def curves(sweep: Swept) -> Iterator[Block]:
    plots: list[Plot] = []
    for heading, group in _groups(sweep):
        found = [(r.setting.name, curve) for r in group if (curve := _first_curve(sweep, r))]
        alike = [(name, c) for name, c in found if c.x_label == found[0][1].x_label]
        if alike:
            names, lines = zip(*alike, strict=True)
            svg = as_svg(curve_axes(lines, names))
            plots.append(Plot(f"curves-{len(plots) + 1}.svg", svg, heading or lines[0].title))
    if plots:
        yield Text("The first protocol's curve, for the first seed of each setting.")
        yield from plots


def _groups(sweep: Swept) -> list[tuple[str, list[Result]]]:
    """Few enough settings at a time to tell their colours apart."""
    results, most = [result for result, _ in sweep.measured()], len(COLOURS)
    if len(results) <= most:
        return [("", results)]
    base = [result for result in results if not result.setting.chosen]
    by_heading: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        for axis, value in list(result.setting.chosen.items())[:1]:
            alone = len(result.setting.chosen) == 1
            by_heading[f"By {axis}" if alone else str(Choice(axis, value, {}))].append(result)
    room = most - len(base)
    groups = [
        (heading, base + members[start : start + room])
        for heading, members in by_heading.items()
        for start in range(0, len(members), room)
    ]
    best = [result for result, _ in sweep.ranked()[:most]]
    return groups if len(groups) <= MOST_GROUPS else [(f"The best {most}", best)]


def _first_curve(sweep: Swept, result: Result) -> Curve | None:
    key = next(outcome.key for outcome in result.outcomes if not outcome.error)
    path = sweep.folder / run_folder(key) / CURVES_FILE
    return next(iter(read_curves(path.read_bytes())), None) if path.is_file() else None
