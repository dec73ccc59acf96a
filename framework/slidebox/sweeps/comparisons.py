"""Plots that compare the settings of a sweep."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from slidebox.evaluation.protocol import Curve, Protocol
from slidebox.reports.blocks import Block, Plot, Text
from slidebox.reports.curves import CURVES_FILE, curve_axes, read_curves
from slidebox.reports.plots import (
    COLOURS,
    GREY,
    SIZE,
    Style,
    as_svg,
    legend_below,
    mark_values,
    name_points,
    new_axes,
    plain,
)
from slidebox.support.words import figure_name
from slidebox.sweeps.labels import label
from slidebox.sweeps.plan import Plan
from slidebox.sweeps.results import Result, Spread
from slidebox.sweeps.store import run_folder

MOST_RANKED, MOST_NAMED, MOST_GROUPS = 60, 24, 12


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

    def label(self, result: Result) -> str:
        return label(result.setting.chosen, self.plan.settings) or result.setting.name

    def style(self, result: Result) -> Style:
        """By the setting's place in the spec, so that it is the same in every plot."""
        return Style.numbered(self.results.index(result))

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
        colour, _, marker = sweep.style(result)
        if interval := result.interval(sweep.headline):
            axes.hlines(row, *interval, color=colour, alpha=0.25, linewidth=9)
        axes.plot(spread.values, [row] * len(spread.values), "|", color=colour, markersize=9)
        axes.errorbar(spread.mean, row, xerr=spread.deviation, fmt=marker, color=colour)
        if not result.setting.chosen and len(ranked) > 1:
            axes.axvline(spread.mean, color=colour, linestyle="--", linewidth=1)
    axes.set_yticks(range(len(ranked)), [plain(sweep.label(result), 80) for result, _ in ranked])
    axes.set_ylim(len(ranked) - 0.5, -0.5)
    caption = "The pale band is the 95% confidence interval over the images."
    if len(ranked[0][0].outcomes) > 1:
        caption += " Each tick is a seed, the dot their mean and the line one standard deviation."
    if sweep.plan.table.mode != "grid":
        caption += " The dashed line is the base."
    yield Plot("ranking.svg", as_svg(axes), "The settings, best first", caption, wide=True)


def trends(sweep: Swept) -> Iterator[Plot]:
    """For each key with numbers as values: a line for each way that the other keys are set."""
    for index, key in enumerate(sweep.plan.table.values, 1):
        lines: dict[str, dict[float, tuple[Result, Spread]]] = defaultdict(dict)
        for result, spread in sweep.measured():
            chosen, value = result.setting.chosen, result.setting.values[key]
            if (key in chosen or not chosen) and type(value) in (int, float):
                others = {axis: v for axis, v in chosen.items() if axis != key}
                lines[label(others, sweep.plan.settings)][value] = result, spread
        tried = [value for line in lines.values() for value in line]
        if len(set(tried)) < 2:
            continue
        named, ends = any(lines), []
        size = _room(min(len(lines), MOST_NAMED)) if named else SIZE
        axes = new_axes(key, figure_name(sweep.headline), size)
        for name, line in list(lines.items())[:MOST_NAMED]:
            x = sorted(line)
            axes.plot(x, [line[value][1].mean for value in x], color=GREY, linewidth=1)
            for value, (result, spread) in line.items():
                colour, _, marker = sweep.style(result)
                axes.errorbar(value, spread.mean, spread.deviation, fmt=marker, color=colour)
            ends.append((x[-1], line[x[-1]][1].mean, name, GREY))
        mark_values(axes, tried)
        if named:
            name_points(axes, ends)
        caption = f"The first {MOST_NAMED} of {len(lines)}." if len(lines) > MOST_NAMED else ""
        yield Plot(f"trend-{index}.svg", as_svg(axes), f"Against {key}", caption, wide=named)


def against_time(sweep: Swept) -> Iterator[Plot]:
    timed = [(r, s.mean, t.mean) for r, s in sweep.ranked() if (t := r.spread("testing_seconds"))]
    if len(timed) < 2:
        return
    front: list[tuple[Result, float, float]] = []
    for point in timed:
        if not front or point[2] < front[-1][2]:
            front.append(point)
    named = list(dict.fromkeys(front + timed))[:MOST_NAMED]
    axes = new_axes("Seconds for the test images", figure_name(sweep.headline), _room(len(named)))
    _, figures, times = zip(*front, strict=True)
    axes.plot(times, figures, color=GREY, linewidth=1, linestyle="--")
    for result, figure, seconds in timed:
        colour, _, marker = sweep.style(result)
        axes.plot(seconds, figure, marker, color=colour)
    name_points(axes, [(t, f, sweep.label(r), sweep.style(r).colour) for r, f, t in named])
    axes.set_xlim(0, 1.1 * max(seconds for *_, seconds in timed) or 1)
    caption = "The dashes join those that no other beats on both counts. Runs share the machine."
    if len(named) < len(timed):
        caption += " Only they and the best are named."
    yield Plot("time.svg", as_svg(axes), "Against time", caption, wide=True)


def _room(names: int) -> tuple[float, float]:
    """The size of a plot with a column of so many names."""
    return 9, max(3.3, 0.7 + 0.2 * names)


def curves(sweep: Swept) -> Iterator[Block]:
    plots: list[Plot] = []
    for heading, group in _groups(sweep):
        found = [(result, curve) for result in group if (curve := _first_curve(sweep, result))]
        alike = [(result, c) for result, c in found if c.x_label == found[0][1].x_label]
        if alike:
            results, lines = zip(*alike, strict=True)
            axes = curve_axes(lines, list(map(sweep.style, results)))
            legend_below(axes, list(map(sweep.label, results)))
            title = heading or lines[0].title
            plots.append(Plot(f"curves-{len(plots) + 1}.svg", as_svg(axes), title))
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
            heading = f"By {axis}" if alone else label({axis: value}, sweep.plan.settings)
            by_heading[heading].append(result)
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
