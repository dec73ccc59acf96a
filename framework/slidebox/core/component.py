"""What all plugins share: a name, parameters, and a say in whether a spec can work."""

import operator
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

import attrs

from slidebox.support.errors import NotExportable, SlideboxError

if TYPE_CHECKING:
    from slidebox.core.pipeline import Pipeline
    from slidebox.core.window import Window

BOUNDS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}


class Component:
    """A frozen attrs class whose fields are its table in a spec."""

    kind: ClassVar[str]
    name: ClassVar[str]

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        """Values that suit `window` better than the fields' defaults. The keys `given` stay."""
        return {}

    def check(self, pipeline: Pipeline) -> None:
        """Raise `ValueError`, with the reason, if this cannot work with the other parts."""

    def files(self) -> Sequence[str]:
        """Files that its parameters name. A sweep runs again if their content changes."""
        return ()

    def not_exportable(self, case: str = "") -> NotExportable:
        """What `to_onnx` raises if it has no graph, perhaps only in some `case`: " with ..."."""
        return NotExportable(f"The {self.kind} {self.name} cannot be exported to ONNX{case}.")


class ParameterError(ValueError):
    """A bad value, with the key that holds it."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(key, reason)
        self.key, self.reason = key, reason

    def __str__(self) -> str:
        return f"{self.key}: {self.reason}"


@contextmanager
def under_key(key: str) -> Iterator[None]:
    """Put `key` in front of the path of whatever goes wrong."""
    try:
        yield
    except ParameterError as error:
        dot = "" if error.key.startswith("[") else "."
        raise ParameterError(f"{key}{dot}{error.key}", error.reason) from None
    except (ValueError, SlideboxError) as error:
        raise ParameterError(key, str(error)) from None


def parameter(
    default: Any = attrs.NOTHING,
    help: str = "",
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> Any:
    """An attrs field that is a key in a component's table.

    Parameters
    ----------
    default
        If left out, the key is required.
    help
        For `slidebox plugins`, the schema and the manual.
    above, at_least, below, at_most
        Bounds that hold for a number, or for each in a tuple.

    Returns
    -------
    field

    Examples
    --------
    >>> @attrs.frozen
    ... class Table:
    ...     cell: int = slidebox.parameter(8, "A cell's side in pixels.", at_least=1)
    >>> slidebox.structure({"cell": 4}, Table)
    Table(cell=4)
    """
    given = {"above": above, "at_least": at_least, "below": below, "at_most": at_most}
    bounds = {name: bound for name, bound in given.items() if bound is not None}

    def validate(_: object, field: attrs.Attribute[Any], value: object) -> None:
        for number in value if isinstance(value, tuple) else (value,):
            for name, bound in bounds.items():
                if isinstance(number, int | float) and not BOUNDS[name](number, bound):
                    reason = f"must be {name.replace('_', ' ')} {bound:g}, not {number}."
                    raise ParameterError(field.name, reason)

    return attrs.field(default=default, validator=validate, metadata={"help": help, **bounds})


def learned(default: Any = None) -> Any:
    """An attrs field for what `fit` or `restore` fills in. It is no key in a spec."""
    return attrs.field(default=default, eq=id, repr=False, metadata={"learned": True})


def parameter_fields(table: type) -> dict[str, attrs.Attribute[Any]]:
    """The fields that are keys in a spec."""
    fields = attrs.fields(table)
    return {field.name: field for field in fields if field.init and "learned" not in field.metadata}


def components_in(value: Any) -> Iterator[Component]:
    """Every component in a spec, a table or a list, inner ones too."""
    if isinstance(value, Component):
        yield value
    if attrs.has(type(value)):
        value = [getattr(value, key) for key in parameter_fields(type(value))]
    value = list(value.values()) if isinstance(value, dict) else value
    for item in value if isinstance(value, tuple | list) else ():
        yield from components_in(item)
