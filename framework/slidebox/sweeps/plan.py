"""From a spec with a `[sweep]` table to its runs, each one checked."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from attrs import evolve, frozen

from slidebox.specs.files import Overrides, SpecLike, key_path, load_spec, origin, spec_tables
from slidebox.specs.spec import Spec
from slidebox.specs.sweep_table import SweepTable
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import worded
from slidebox.support.limits import Limit
from slidebox.tables import structure, unstructure

MAX_SWEEP_RUNS = Limit("runs", "SLIDEBOX_MAX_SWEEP_RUNS", 2000)
BASE, VARIANT = "base", "variant"


class Choice(NamedTuple):
    """One value of one axis: of a key, or of the variants."""

    axis: str
    value: Any
    changes: Mapping[str, Any]

    def __str__(self) -> str:
        return self.value if self.axis == VARIANT else f"{self.axis} = {worded(self.value)}"


@frozen(eq=False)
class Setting:
    """One spec, which runs with each seed."""

    name: str
    chosen: dict[str, Any]
    """The value of each axis that was changed."""
    values: dict[str, Any]
    """The value of every axis, changed or not."""
    specs: list[Spec]


@frozen(eq=False)
class Plan:
    table: SweepTable
    base: dict[str, Any]
    settings: list[Setting]


def plan_sweep(spec: SpecLike, overrides: Overrides = ()) -> Plan:
    base = spec_tables(spec, overrides)
    if "sweep" not in base:
        raise SlideboxError(f"{origin(spec)}there is no [sweep] table to say what to vary.")
    try:
        table = _table(base.pop("sweep"))
        return Plan(table, base, [_setting(base, table, each) for each in _combinations(table)])
    except SlideboxError as error:
        raise SlideboxError(f"{origin(spec)}{error}") from None


def _table(table: Any) -> SweepTable:
    if isinstance(table, dict) and isinstance(table.get("values"), dict):
        table = table | {"values": dict(_dotted(table["values"]))}
    return structure({"sweep": table}, dict[str, SweepTable])["sweep"]


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `descriptor.bins = [6, 9]`, without quotes, as a table in a table."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _combinations(table: SweepTable) -> list[tuple[Choice, ...]]:
    axes = [[Choice(key, v, {key: v}) for v in values] for key, values in table.values.items()]
    if table.variants:
        axes.insert(0, [Choice(VARIANT, *variant) for variant in table.variants.items()])
    grid = table.mode == "grid"
    count = math.prod(map(len, axes)) if grid else 1 + sum(map(len, axes))
    MAX_SWEEP_RUNS.enforce(count * max(len(table.seeds), 1), "The sweep")
    if grid:
        return list(itertools.product(*axes))
    return [(), *((choice,) for axis in axes for choice in axis)]


def _setting(base: dict[str, Any], table: SweepTable, choices: tuple[Choice, ...]) -> Setting:
    name = ", ".join(map(str, choices))
    changes = [change for choice in choices for change in choice.changes.items()]
    # Whole tables first, or they would undo the changes to their own keys.
    changes.sort(key=lambda change: len(key_path(change[0])))
    try:
        spec = load_spec(base, dict(changes))
    except SlideboxError as error:
        raise SlideboxError(f"with {name}: {error}" if choices else str(error)) from None
    chosen = {choice.axis: choice.value for choice in choices}
    values = {VARIANT: ""} if table.variants else {}
    values |= {key: _value_of(key, spec, base) for key in table.values}
    specs = [evolve(spec, seed=seed) for seed in table.seeds] or [spec]
    return Setting(name or _base_name(values, spec), chosen, values | chosen, specs)


def _base_name(values: Mapping[str, Any], spec: Spec) -> str:
    """By its values, if few keys are varied. Otherwise, by its parts."""
    if 0 < len(values) <= 2 and "" not in values.values():
        return f"{', '.join(str(Choice(axis, v, {})) for axis, v in values.items())} ({BASE})"
    parts = filter(None, (spec.descriptor, spec.reducer, spec.classifier))
    return f"{' + '.join(part.name for part in parts)} ({BASE})"


def _value_of(key: str, spec: Spec, base: dict[str, Any]) -> Any:
    """As the base has it, if it is a table: filled in, a table is too long to read."""
    filled = _look_up(key, unstructure(spec))
    if not isinstance(filled, dict):
        return filled
    return _look_up(key, base) or filled.get("name", "")


def _look_up(key: str, node: Any) -> Any:
    for name in key_path(key):
        try:
            node = node[int(name) if isinstance(node, list) else name]
        except LookupError, TypeError, ValueError:
            return ""
    return node
