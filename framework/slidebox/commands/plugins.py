"""`slidebox plugins`: what is installed, and how to set it."""

import inspect
import json
from collections import Counter

import attrs

from slidebox.core.component import BOUNDS, parameter_fields
from slidebox.registry import Entry, installed
from slidebox.specs.defaults import DEFAULT_TABLES
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.hints import field_types
from slidebox.support.progress import log
from slidebox.tables import describe_type, unstructure


@attrs.frozen
class ParameterInfo:
    name: str
    accepts: str
    default: str
    help: str


@attrs.frozen
class ComponentInfo:
    kind: str
    name: str
    package: str
    version: str
    help: str
    parameters: list[ParameterInfo]


def plugins(name: str | None = None) -> list[ComponentInfo]:
    """List the installed components.

    Parameters
    ----------
    name
        Only those of this name or kind.

    Returns
    -------
    list of ComponentInfo
        Each has a `kind`, `name`, `package`, `help` and `parameters`.

    Examples
    --------
    >>> [(info.kind, info.package) for info in slidebox.plugins("hog")]
    [('descriptor', 'slidebox')]
    """
    found = [_describe(entry) for entry in installed().entries()]
    for (kind, shared), count in Counter((info.kind, info.name) for info in found).items():
        if count > 1:
            log.warning("Warning: %s", installed().name_clash(kind, shared))
    if name is None:
        return found
    if chosen := [info for info in found if name in (info.name, info.kind)]:
        return chosen
    names = {word for info in found for word in (info.name, info.kind)}
    raise SlideboxError(f"No component is named '{name}'. {suggest(name, names)}")


def parameters_of(table: type) -> list[ParameterInfo]:
    """The keys of a component's table, or of any other table of a spec."""
    hints = field_types(table)
    filled = DEFAULT_TABLES if table is Spec else {}

    def describe(field: attrs.Attribute[object]) -> ParameterInfo:
        bounds = [
            f"{name.replace('_', ' ')} {field.metadata[name]:,.12g}"
            for name in BOUNDS
            if name in field.metadata
        ]
        accepts = ", ".join([describe_type(hints.get(field.name)), *bounds])
        text = field.metadata.get("help", "")
        default = filled.get(field.name, field.default)
        return ParameterInfo(field.name, accepts, _as_written(default), text)

    return [describe(field) for field in parameter_fields(table).values()]


def _as_written(default: object) -> str:
    if default is attrs.NOTHING:
        return "required"
    if default is None or hasattr(default, "factory"):
        return "optional"
    return _inline(unstructure(default))


def _inline(value: object) -> str:
    """As TOML has it on one line. A component is shown by its name."""
    if isinstance(value, dict) and "name" not in value:
        return f"{{ {', '.join(f'{key} = {_inline(item)}' for key, item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value["name"] if isinstance(value, dict) else value, default=repr)


def _describe(entry: Entry) -> ComponentInfo:
    component = entry.component
    text, parameters = inspect.cleandoc(component.__doc__ or ""), parameters_of(component)
    return ComponentInfo(
        component.kind, component.name, entry.package, entry.version, text, parameters
    )
