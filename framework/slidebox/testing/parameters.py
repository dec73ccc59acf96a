"""Strategies for components, from the types and bounds of their parameters."""

import math
import typing
from collections.abc import Mapping
from typing import Any, Literal

import attrs
from hypothesis import strategies as st

from slidebox.core.component import Component, parameter_fields
from slidebox.core.window import Window
from slidebox.registry import installed
from slidebox.specs.alone import check_alone
from slidebox.support.errors import SlideboxError
from slidebox.support.hints import field_types
from slidebox.tables import structure

WINDOWS = Window((32, 32), (26.0, 26.0)), Window((32, 48), (24.0, 40.0))
CHANGES = st.sampled_from([0, 1, 2, 2, 3, 3, 3, 3])
"""How many parameters to change. Hypothesis begins with the first, which gives the defaults."""


def build[Kind: Component](
    component: type[Kind], window: Window, changes: Mapping[str, Any]
) -> Kind:
    """The component as a spec with these keys would make it, or `SlideboxError`."""
    table = {**getattr(component, "example", {}), **changes, "name": component.name}
    with installed().including(component):
        built = structure(table, component, window)
    check_alone(built, window)
    return built


@st.composite
def components[Kind: Component](
    draw: st.DrawFn, component: type[Kind], window: Window = WINDOWS[0]
) -> Kind:
    """Instances near the defaults, and so about as cheap, that accept `window`.

    Keys in the class's `example` keep the values given there.
    """
    built, hints = build(component, window, {}), field_types(component)
    options = {
        key: _values(hints.get(key), getattr(built, key), field.metadata)
        for key, field in parameter_fields(component).items()
        if key not in getattr(component, "example", {})
    }
    keys = [key for key, values in options.items() if not values.is_empty]
    changes: dict[str, Any] = {}
    for key in draw(st.permutations(keys))[: draw(CHANGES)]:
        tried = changes | {key: draw(options[key])}
        try:
            built, changes = build(component, window, tried), tried
        except SlideboxError:
            continue  # only this change is dropped, so a strict `check` wastes no example
    return built


def _values(kind: Any, default: Any, bounds: Mapping[str, Any]) -> st.SearchStrategy[Any]:
    """Values as a spec has them. Text and tables could mean anything, so they do not vary."""
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if kind is bool:
        return st.booleans()
    if kind in (int, float):
        return _numbers(kind, default, bounds)
    if origin is Literal:
        return st.sampled_from(members)
    if origin is typing.Union:
        return st.one_of([_values(member, default, bounds) for member in members])
    if origin is tuple:
        known = default if isinstance(default, tuple) and default else (None,) * len(members)
        if members[-1] is not Ellipsis:
            pairs = zip(members, known, strict=False)
            return st.tuples(*(_values(member, value, bounds) for member, value in pairs))
        items = st.one_of([_values(members[0], value, bounds) for value in known])
        return items if items.is_empty else st.lists(items, min_size=1, max_size=3)
    if isinstance(kind, type) and issubclass(kind, Component):
        return st.sampled_from([one.name for one in installed().of_kind(kind) if not _learns(one)])
    return st.nothing()


def _learns(component: type) -> bool:
    """With its defaults, such an inner part may take minutes to fit, or need an extra."""
    return any("learned" in field.metadata for field in attrs.fields(component))


def _numbers(kind: type, default: Any, bounds: Mapping[str, Any]) -> st.SearchStrategy[Any]:
    """From half to twice the default, and at most halfway to a bound, where costs often soar."""
    lowest = bounds.get("at_least", bounds.get("above", -math.inf))
    highest = bounds.get("at_most", bounds.get("below", math.inf))
    if not isinstance(default, int | float):
        # A guess: a count, a size in pixels, or a ratio.
        default = min(max(8 if kind is int else 16 if lowest >= 1 else 1, lowest), highest)
    low, high = sorted((default / 2, default * 2)) if default else (0, 2)
    low, high = max(low, (default + lowest) / 2), min(high, (default + highest) / 2)
    if kind is int:
        return st.integers(math.floor(low), math.ceil(high))
    return st.integers(0, 20).map(lambda step: float(f"{low + (high - low) * step / 20:.4g}"))
