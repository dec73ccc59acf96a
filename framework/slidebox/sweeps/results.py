"""A sweep's outcomes as a table."""

import csv
import io
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from slidebox.support.arrays import Array
from slidebox.support.escaping import spreadsheet_text, worded
from slidebox.sweeps.jobs import Outcome
from slidebox.sweeps.plan import Setting
from slidebox.sweeps.store import run_folder

COSTS = ("training_seconds", "testing_seconds", "total_seconds", "peak_memory_mb")


class Spread(NamedTuple):
    """A figure over seeds. One seed has no deviation."""

    mean: float
    deviation: float | None
    values: list[float]


class Interval(NamedTuple):
    """The middle 95% of a figure over resampled sets of images."""

    low: float
    high: float

    @classmethod
    def of(cls, draws: Array) -> Interval | None:
        known = draws[~np.isnan(draws)]
        return cls(*np.quantile(known, [0.025, 0.975]).round(5).tolist()) if len(known) else None


@frozen(eq=False)
class Result:
    """One setting, and its outcome with each seed."""

    setting: Setting
    outcomes: list[Outcome]

    def spread(self, name: str) -> Spread | None:
        values = [known[name] for known in map(figures, self.outcomes) if name in known]
        if not values:
            return None
        deviation = statistics.stdev(values) if len(values) > 1 else None
        return Spread(statistics.fmean(values), deviation, values)

    def draws(self, name: str) -> Array:
        """The mean over the seeds, for each resampled set of images."""
        own = [draws for each in self.outcomes if len(draws := _draws(each).get(name, ()))]
        return np.mean(own, axis=0) if own else np.empty(0)

    def interval(self, name: str) -> Interval | None:
        return Interval.of(self.draws(name))

    def interval_against(self, other: Result, name: str) -> Interval | None:
        """Of this figure less the other's, if both were measured on the same images."""
        ours, theirs = (each.setting.specs[0] for each in (self, other))
        tested = ours.data.test and ours.data.test == theirs.data.test
        own, others = self.draws(name), other.draws(name)
        return Interval.of(own - others) if tested and len(own) == len(others) else None


def _draws(outcome: Outcome) -> dict[str, Array]:
    return {name: np.array(v, float) for name, v in outcome.metrics.get("resampled", {}).items()}


def figures(outcome: Outcome) -> dict[str, float]:
    """The run's metrics, and what it cost."""
    if outcome.error:
        return {}
    seconds = outcome.metrics["seconds"]
    validation = list(outcome.metrics["validation"].items())[:1]  # the headline, to choose by
    megabytes = outcome.peak_bytes and outcome.peak_bytes / 1e6
    costs = seconds["training"], seconds.get("testing"), outcome.seconds, megabytes
    return {
        **{name: v for name, v in outcome.metrics.items() if isinstance(v, int | float)},
        **{
            f"{name}_{end}": value
            for name, draws in _draws(outcome).items()
            for end, value in zip(Interval._fields, Interval.of(draws) or (), strict=False)
        },
        **{f"validation_{name}": v for name, v in validation},
        **outcome.metrics.get("sizes", {}),
        **{name: round(v, 2) for name, v in zip(COSTS, costs, strict=True) if v is not None},
    }


def figure_names(results: Iterable[Result]) -> list[str]:
    known = (figures(outcome) for result in results for outcome in result.outcomes)
    names = dict.fromkeys(name for each in known for name in each)
    return [*(name for name in names if name not in COSTS), *COSTS]


def table_rows(results: Sequence[Result]) -> list[dict[str, Any]]:
    """A row for each run, all with the same keys. What is unknown is None."""
    blank = dict.fromkeys(figure_names(results))
    return [
        {
            "setting": result.setting.name,
            **{_column(key, blank): value for key, value in result.setting.values.items()},
            "seed": spec.seed,
            "status": "failed" if outcome.error else "done",
            **(blank | figures(outcome)),
            "measured_on": outcome.metrics.get("measured_on"),
            "folder": run_folder(outcome.key),
            "error": outcome.error or None,
        }
        for result in results
        for spec, outcome in zip(result.setting.specs, result.outcomes, strict=True)
    ]


def _column(key: str, figures: Mapping[str, Any]) -> str:
    """`threshold` is both a table of the spec and a figure."""
    return f"spec.{key}" if key in figures else key


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        return value if value is None or type(value) in (int, float) else _text(value)

    writer = csv.writer(file := io.StringIO())
    writer.writerow(map(_text, rows[0]))
    writer.writerows(map(cell, row.values()) for row in rows)
    return file.getvalue()


def _text(value: Any) -> str:
    return spreadsheet_text(worded(value))
