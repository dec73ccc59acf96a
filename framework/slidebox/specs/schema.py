"""A JSON Schema of specs, for editors. It knows the installed plugins."""

import inspect
import typing
from collections.abc import Mapping
from typing import Any, Literal

import attrs

from slidebox.core.component import Component, parameter_fields
from slidebox.models.migration import OLD_KEYS
from slidebox.registry import installed
from slidebox.specs.defaults import DEFAULT_TABLES
from slidebox.specs.spec import Spec
from slidebox.specs.sweep_table import SweepTable
from slidebox.support.hints import field_types
from slidebox.tables import unstructure

type Schema = dict[str, Any]

SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}
BOUNDS = {
    "above": "exclusiveMinimum",
    "at_least": "minimum",
    "below": "exclusiveMaximum",
    "at_most": "maximum",
}


def spec_schema() -> Schema:
    """The keys, types and bounds of a spec. Whether its parts suit each other is beyond it."""
    kinds: dict[str, Schema] = {}
    root = _table(Spec, kinds)
    root["properties"] |= {
        "extends": {"type": "string", "description": "The path of a spec that this one changes."},
        **{key: {"description": "Of format 1; read as stages."} for key in OLD_KEYS},
        "sweep": _table(SweepTable, kinds),
    }
    # A spec that extends another may leave out any key, even a part's name.
    whole = {
        "required": [key for key in root.pop("required") if key not in DEFAULT_TABLES],
        "properties": {
            key: {"required": ["name"] if key in kinds else table.pop("required", [])}
            for key, table in root["properties"].items()
        },
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "slidebox spec",
        **root,
        "if": {"required": ["extends"]},
        "else": whole,
        "definitions": kinds,
    }


def _table(table: type, kinds: dict[str, Schema]) -> Schema:
    hints, properties = field_types(table), {}
    fields = parameter_fields(table).values()
    for field in fields:
        schema = _schema(hints.get(field.name), field.metadata, kinds)
        if field.metadata.get("help"):
            schema["description"] = field.metadata["help"]
        if isinstance(field.default, int | float | str | tuple):
            schema["default"] = unstructure(field.default)
        properties[field.name] = schema
    return {
        "type": "object",
        "description": inspect.cleandoc(table.__doc__ or ""),
        "properties": properties,
        "required": [field.name for field in fields if field.default is attrs.NOTHING],
        "additionalProperties": False,
    }


def _schema(kind: Any, bounds: Mapping[str, Any], kinds: dict[str, Schema]) -> Schema:
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return {"enum": list(members)}
    if origin is typing.Union:
        return {"anyOf": [_schema(one, bounds, kinds) for one in members if one is not type(None)]}
    if origin is tuple and members[-1] is Ellipsis:
        item = _schema(members[0], bounds, kinds)
        return {"anyOf": [{"type": "array", "items": item}, item]}  # one may stand for a list
    if origin is tuple:
        items = [_schema(member, bounds, kinds) for member in members]
        return {"type": "array", "items": items, "minItems": len(items), "maxItems": len(items)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(members[1], bounds, kinds)}
    if isinstance(kind, type) and issubclass(kind, Component):
        if kind.kind not in kinds:
            kinds[kind.kind] = {}  # taken now, since a component may hold others of its kind
            kinds[kind.kind] = _components(kind.kind, kinds)
        return {"allOf": [{"$ref": f"#/definitions/{kind.kind}"}]}
    if kind in SCALARS:
        limits = {word: bounds[name] for name, word in BOUNDS.items() if name in bounds}
        return {"type": SCALARS[kind], **limits}
    return _table(kind, kinds) if attrs.has(kind) else {}


def _components(kind: str, kinds: dict[str, Schema]) -> Schema:
    """A name alone, or a table whose name decides what its other keys are."""
    classes = {
        e.component.name: e.component for e in installed().entries() if e.component.kind == kind
    }
    names, cases = {"enum": list(classes)}, []
    for name, component in classes.items():
        table = _table(component, kinds)
        table["properties"]["name"] = {"const": name}
        condition = {"properties": {"name": {"const": name}}, "required": ["name"]}
        cases.append({"if": condition, "then": table})
    tables = {"type": "object", "properties": {"name": names}, "allOf": cases}
    return {"anyOf": [names, tables]}
