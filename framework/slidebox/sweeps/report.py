"""The report of a sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import tomli_w

from slidebox.reports.blocks import Block, Cards, Cell, Code, Table, Text
from slidebox.reports.page import report_files
from slidebox.reports.run import data_notes
from slidebox.reports.section import Section
from slidebox.support.words import COUNTS, counted, figure_name
from slidebox.sweeps import comparisons
from slidebox.sweeps.comparisons import Swept
from slidebox.sweeps.plan import Plan
from slidebox.sweeps.results import COSTS, Interval, Result, Spread, figure_names
from slidebox.sweeps.store import run_folder
from slidebox.tables import unstructure

UNSHOWN = (*COUNTS, "threshold", "total_seconds")


def sweep_report(
    title: str, plan: Plan, results: Sequence[Result], folder: Path
) -> dict[str, bytes]:
    """report.html, and the files in plots/."""
    return report_files(title, SECTIONS, Swept(plan, results, folder))


def _summary(sweep: Swept) -> Iterator[Block]:
    outcomes = [outcome for result in sweep.results for outcome in result.outcomes]
    grid, seeds = sweep.plan.table.mode == "grid", len(sweep.results[0].outcomes)
    yield Text(
        f"{counted(len(sweep.results), 'setting')}, {'as a grid' if grid else 'one change each'}, "
        f"with {counted(seeds, 'seed')}: {counted(len(outcomes), 'run')}."
    )
    if failed := sum(bool(outcome.error) for outcome in outcomes):
        yield Text(f"{counted(failed, 'run')} failed; see Failures.", warning=True)
    if ranked := sweep.ranked():
        best, spread = ranked[0]
        figure = " ".join(_spread_cell(sweep.headline, spread)[:2])
        cards = [(f"{figure_name(sweep.headline)} of the best: {sweep.label(best)}", figure)]
        if interval := best.interval(sweep.headline):
            cards.append(("95% interval over the images", " ".join(_interval_cell(interval)[:2])))
        yield Cards(cards)
    if any(outcome.metrics.get("measured_on") == "test" for outcome in outcomes):
        yield Text(
            "The figures are on the test images. The best of many is a little flattered, so "
            "choose settings on the validation figure."
        )
    yield from data_notes(*(result.setting.specs[0] for result in sweep.results))


def _table(sweep: Swept) -> Iterator[Block]:
    headline, best = sweep.headline, next((result for result, _ in sweep.ranked()), None)
    apart = (*UNSHOWN, headline, *(f"{headline}_{end}" for end in Interval._fields))
    names = [name for name in figure_names(sweep.results) if name not in apart]
    rows = []
    for result in sweep.results:
        pairs = zip(result.setting.specs, result.outcomes, strict=True)
        links = [(str(s.seed), f"{run_folder(o.key)}/report.html") for s, o in pairs if not o.error]
        gap = result.interval_against(best, headline) if best and result is not best else None
        rows.append(
            [
                Cell(result.setting.name, number=False),
                _spread_cell(headline, result.spread(headline)),
                _interval_cell(result.interval(headline)),
                _interval_cell(gap, "+.3f"),
                *(_spread_cell(name, result.spread(name)) for name in names),
                Cell("", links=links),
            ]
        )
    several = len(sweep.results[0].outcomes) > 1
    yield Text(
        ("Mean ± standard deviation over the seeds. " if several else "")
        + "The intervals say how far the main figure could move on other images of this kind. "
        "Where that of the gap to the best holds 0, these images cannot tell the two apart. "
        "The last column links to each run's own report; results.csv has every run."
    )
    first = "Setting", figure_name(headline), "95% interval", "Gap to the best, 95%"
    marked = sweep.results.index(best) if best else None
    yield Table([*first, *map(figure_name, names), "Seeds"], rows, marked)


def _interval_cell(interval: Interval | None, form: str = ".3f") -> Cell:
    return Cell(f"{interval.low:{form}}", f"to {interval.high:{form}}") if interval else Cell("")


def _spread_cell(name: str, spread: Spread | None) -> Cell:
    if spread is None:
        return Cell("")
    if name in COSTS:
        return Cell(f"{spread.mean:,.{0 if spread.mean >= 100 else 1}f}")
    if name in ("features", "components"):
        return Cell(f"{spread.mean:,.0f}", f"± {spread.deviation:.1f}" if spread.deviation else "")
    deviation = "" if spread.deviation is None else f"± {spread.deviation:.4f}"
    return Cell(f"{spread.mean:.4f}", deviation)


def _failures(sweep: Swept) -> Iterator[Block]:
    rows = [
        [
            Cell(result.setting.name, number=False),
            Cell(str(spec.seed)),
            Cell(outcome.error, "", [("log", f"{run_folder(outcome.key)}/log.txt")], number=False),
        ]
        for result in sweep.results
        for spec, outcome in zip(result.setting.specs, result.outcomes, strict=True)
        if outcome.error
    ]
    if rows:
        yield Table(("Setting", "Seed", "Error"), rows)


def _spec(sweep: Swept) -> Iterator[Block]:
    tables = sweep.plan.base | {"sweep": unstructure(sweep.plan.table)}
    yield Code("The base, and what was varied", tomli_w.dumps(tables))


SECTIONS: list[Section[Swept]] = [
    Section("Summary", [_summary]),
    Section("Failures", [_failures]),
    Section("Results", [_table]),
    Section(
        "Comparison",
        [comparisons.ranking, comparisons.trends, comparisons.against_time],
        lambda sweep: bool(sweep.ranked()),
    ),
    Section("Curves", [comparisons.curves]),
    Section("Spec", [_spec]),
]
