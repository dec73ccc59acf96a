"""Between plain tables and checked objects."""

import math
import typing
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import attrs
import cattrs

from slidebox.core.component import Component, ParameterError, parameter_fields, under_key
from slidebox.core.window import Window
from slidebox.registry import installed
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.hints import field_types

SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def structure[Built](table: Any, kind: Callable[..., Built], window: Window | None = None) -> Built:
    """Build `kind` from plain values, or name the path of the first key that is wrong.

    Components take the defaults that suit `window`, or the table's own window.
    """
    try:
        built: Built = _Strict(window).structure(table, kind)  # type: ignore[arg-type]  # abstract
        return built
    except (ValueError, SlideboxError) as error:
        raise SlideboxError(str(error)) from None


def unstructure(value: Any) -> Any:
    """Plain values with every default filled in. None is left out, since TOML has no such value."""
    if attrs.has(type(value)):
        table = {"name": value.name} if isinstance(value, Component) else {}
        return table | unstructure(
            {key: getattr(value, key) for key in parameter_fields(type(value))}
        )
    if isinstance(value, Mapping):
        return {key: unstructure(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple | list):
        return [unstructure(item) for item in value]
    return value


class _Strict(cattrs.BaseConverter):
    """A converter that never coerces: by default "false" would be true, and 8.9 would be 8."""

    def __init__(self, window: Window | None) -> None:
        super().__init__(detailed_validation=False)
        self.window = window
        for scalar in SCALARS:
            self.register_structure_hook(scalar, _scalar)
        for applies, hook in (
            (attrs.has, self._table),
            (_is_component, self._component),
            (partial(_has_origin, Literal), _literal),
            (partial(_has_origin, tuple), self._tuple),
            (partial(_has_origin, dict), self._dict),
            (partial(_has_origin, typing.Union), self._union),
        ):
            self.register_structure_hook_func(applies, hook)

    def _table(self, table: Any, kind: type) -> Any:
        return kind(**self._values(table, kind))

    def _values(self, table: Any, kind: type) -> dict[str, Any]:
        if not isinstance(table, Mapping):
            raise ValueError(f"must be a table, not {table!r}.")
        fields, hints, inner = parameter_fields(kind), field_types(kind), self
        if "window" in table and hints.get("window") in (Window, Window | None):
            with under_key("window"):
                inner = _Strict(self.structure(table["window"], Window))
        for key in table:
            if key not in fields:
                raise ParameterError(str(key), f"unknown key. {suggest(str(key), fields)}")
        values = {}
        for key, field in fields.items():
            if key in table:
                with under_key(key):
                    values[field.alias] = inner.structure(table[key], hints.get(key, Any))
            elif field.default is attrs.NOTHING:
                raise ParameterError(key, "is missing.")
        return values

    def _component(self, table: Any, kind: type[Component]) -> Any:
        if isinstance(table, kind):
            return table
        table = {"name": table} if isinstance(table, str) else table
        if not isinstance(table, Mapping) or not isinstance(table.get("name"), str):
            names = [component.name for component in installed().of_kind(kind)]
            raise ValueError(f"must be a table with a name. {suggest('', names)}")
        component = installed().entry(kind.kind, table["name"]).component
        given = {key: value for key, value in table.items() if key != "name"}
        values = self._values(given, component)
        built = component(**values)
        if self.window is None:
            return built
        return component(**(built.defaults_for(self.window, values.keys()) | values))

    def _tuple(self, items: Any, kind: Any) -> tuple[Any, ...]:
        kinds = typing.get_args(kind)
        if kinds[-1] is Ellipsis:
            items = items if isinstance(items, list | tuple) else [items]  # a list of one
            kinds = kinds[:1] * len(items)
        if not isinstance(items, list | tuple) or len(items) != len(kinds):
            raise ValueError(f"must be a list of {len(kinds)} values, not {items!r}.")
        values = []
        for index, (item, item_kind) in enumerate(zip(items, kinds, strict=True)):
            with under_key(f"[{index}]"):
                values.append(self.structure(item, item_kind))
        return tuple(values)

    def _dict(self, table: Any, kind: Any) -> dict[str, Any]:
        if not isinstance(table, Mapping):
            raise ValueError(f"must be a table, not {table!r}.")
        values = {}
        for key, value in table.items():
            with under_key(key):
                values[key] = self.structure(value, typing.get_args(kind)[1])
        return values

    def _union(self, value: Any, kind: Any) -> Any:
        members = [member for member in typing.get_args(kind) if member is not type(None)]
        if value is None and len(members) < len(typing.get_args(kind)):
            return None
        if len(members) == 1:
            return self.structure(value, members[0])
        for member in members:
            try:
                return self.structure(value, member)
            except ValueError:
                continue
        raise ValueError(f"must be {describe_type(kind)}, not {value!r}.")


def _is_component(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Component)


def _has_origin(origin: Any, kind: Any) -> bool:
    return typing.get_origin(kind) is origin


def _scalar(value: Any, kind: type) -> Any:
    if kind is float and type(value) is int and abs(value) < 1e300:
        return float(value)
    if (
        not isinstance(value, kind)
        or isinstance(value, bool) != (kind is bool)
        or (isinstance(value, float) and not math.isfinite(value))
    ):
        raise ValueError(f"must be {SCALARS[kind]}, not {value!r}.")
    return value


def _literal(value: Any, kind: Any) -> Any:
    choices = typing.get_args(kind)
    if not any(value == choice and type(value) is type(choice) for choice in choices):
        raise ValueError(f"cannot be {value!r}. {suggest(str(value), map(str, choices))}")
    return value


def describe_type(kind: Any) -> str:
    """A type in the words of a spec's author."""
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return " or ".join(f'"{choice}"' for choice in members)
    if origin is tuple:
        count = "" if members[-1] is Ellipsis else f" of {len(members)}"
        return f"a list{count}, each {describe_type(members[0])}"
    if origin is typing.Union:
        return " or ".join(describe_type(one) for one in members if one is not type(None))
    return f"a {kind.kind}" if _is_component(kind) else SCALARS.get(kind, "a table")
