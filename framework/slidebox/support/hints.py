"""The types of a class's fields, for code that reads them at run time."""

from typing import Any, TypeAliasType, Union, get_args, get_origin, get_type_hints


def field_types(table: type) -> dict[str, Any]:
    """Each field's type, with the aliases of `type` statements replaced by what they stand for."""
    return {name: _expanded(hint) for name, hint in get_type_hints(table).items()}


def _expanded(hint: Any, enclosing: tuple[Any, ...] = ()) -> Any:
    origin, members = get_origin(hint), get_args(hint)
    if isinstance(alias := origin or hint, TypeAliasType):
        if alias in enclosing:  # it holds itself, as a type for JSON does
            return Any
        members = tuple(_expanded(member, enclosing) for member in members)
        value = alias.__value__
        if members:
            given = dict(zip(alias.__type_params__, members, strict=True))
            value = value[tuple(given[name] for name in value.__parameters__)]
        return _expanded(value, (*enclosing, alias))
    if origin in (tuple, dict, Union) and members:  # all that a spec's values can be made of
        return origin[tuple(_expanded(member, enclosing) for member in members)]
    return hint
