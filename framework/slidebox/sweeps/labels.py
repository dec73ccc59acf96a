"""Short names for a sweep's settings, which tell them apart where a plot has little room."""

from collections.abc import Mapping, Sequence
from typing import Any

from slidebox.support.escaping import worded
from slidebox.sweeps.plan import VARIANT, Setting


def label(chosen: Mapping[str, Any], settings: Sequence[Setting]) -> str:
    """Such as "hog, pls(components=10), C = 0.1", for some choices among those of `settings`."""
    axes = list(settings[0].values)
    return ", ".join(
        _choice(axis, value, axes, [setting.values[axis] for setting in settings])
        for axis, value in chosen.items()
    )


def _choice(axis: str, value: Any, axes: Sequence[str], tried: Sequence[Any]) -> str:
    if axis == VARIANT:
        return str(value)
    last = axis.rpartition(".")[2]
    key = last if [each.rpartition(".")[2] for each in axes].count(last) == 1 else axis
    if value == {}:
        return f"no {key}"
    if not (isinstance(value, Mapping) and "name" in value):
        return f"{key} = {worded(value)}"
    tables = [each if isinstance(each, Mapping) else {"name": each} for each in tried]
    namesakes = [table for table in tables if table.get("name") == value["name"]]
    own = {k: v for k, v in value.items() if any(table.get(k) != v for table in namesakes)}
    text = worded({"name": value["name"], **own})
    return f"{axis} = {text}" if "." in axis else text
