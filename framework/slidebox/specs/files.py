"""Reading and writing specs as TOML."""

import copy
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from slidebox.models.migration import upgraded_spec, with_old_keys
from slidebox.specs.defaults import DEFAULT_TABLES
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.support.text import read_text
from slidebox.tables import structure, unstructure

type SpecLike = str | os.PathLike[str] | Mapping[str, Any] | Spec
type Overrides = Mapping[str, Any] | Iterable[str]


def load_spec(spec: SpecLike, overrides: Overrides = ()) -> Spec:
    """Read and check a spec. Of a sweep's spec, this is the base.

    Parameters
    ----------
    spec
        A TOML file, its tables, or a `Spec`.
    overrides
        Values by dotted key, or a list of `KEY=TOML_VALUE`.

    Returns
    -------
    Spec
        With every default filled in.

    Examples
    --------
    >>> slidebox.load_spec({"window": {"size": [64, 128]}}, ["descriptor.bins=6"]).feature_count
    2520
    """
    tables = spec_tables(spec, overrides)
    tables.pop("sweep", None)
    try:
        return structure(upgraded_spec(tables), Spec)
    except SlideboxError as error:
        raise SlideboxError(origin(spec) + with_old_keys(str(error), tables)) from None


def spec_tables(spec: SpecLike, overrides: Overrides = ()) -> dict[str, Any]:
    """A copy of the spec's tables, unchecked, with what it extends and the overrides applied."""
    if isinstance(spec, str | os.PathLike):
        tables = _extended(_read(Path(spec)), Path(spec).parent, [Path(spec)])
    else:
        tables = _extended(unstructure(spec), Path(), [])
    tables = copy.deepcopy(DEFAULT_TABLES) | tables
    pairs = overrides.items() if isinstance(overrides, Mapping) else map(_parse, overrides)
    for key, value in pairs:
        _assign(tables, key, unstructure(value))
    return tables


def origin(spec: SpecLike) -> str:
    """What a message about the spec starts with."""
    return f"{spec}: " if isinstance(spec, str | os.PathLike) else ""


def spec_title(spec: SpecLike, otherwise: str) -> str:
    return Path(spec).stem if isinstance(spec, str | os.PathLike) else otherwise


def key_path(key: str) -> list[str]:
    """`a.b[0].c` and `a.b.0.c` are the same key."""
    return re.sub(r"\[(\d+)]", r".\1", key).split(".")


def spec_text(spec: Spec) -> str:
    """TOML with every default filled in."""
    return tomli_w.dumps(unstructure(spec))


def data_folder(spec: SpecLike | None, data: str | os.PathLike[str] | None) -> Path:
    """What a spec's data paths are relative to."""
    if chosen := data or os.environ.get("SLIDEBOX_DATA"):
        return Path(chosen)
    return Path(spec).parent if isinstance(spec, str | os.PathLike) else Path()


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise SlideboxError(f"{path} is not valid TOML: {error}.") from None


def _extended(tables: dict[str, Any], folder: Path, chain: list[Path]) -> dict[str, Any]:
    if "extends" not in tables:
        return tables
    name, where = tables.pop("extends"), origin(chain[-1]) if chain else ""
    if not isinstance(name, str):
        raise SlideboxError(f"{where}extends: must be the path of a spec, not {name!r}.")
    if not (path := folder / name).is_file():
        raise SlideboxError(f"{where}extends: there is no file {path}.")
    if any(path.samefile(earlier) for earlier in chain):
        circle = " extends ".join(map(str, [*chain, path]))
        raise SlideboxError(f"The specs extend each other in a circle: {circle}.")
    return dict(_merged(_extended(_read(path), path.parent, [*chain, path]), tables))


def _merged(base: Any, change: Any) -> Any:
    if not isinstance(change, dict):
        return change
    base = {"name": base} if isinstance(base, str) else base
    # One component's parameters mean nothing to another.
    if not isinstance(base, dict) or change.get("name", base.get("name")) != base.get("name"):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}


def _parse(override: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise SlideboxError(f"The setting '{override}' must look like KEY=VALUE.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except ValueError as error:
        if re.fullmatch(r"[^\s\"'\[{][^\"'=]*", text):  # a shell has taken the quotes off a word
            return key, text
        raise SlideboxError(f"The value in '{override}' is not valid TOML: {error}.") from None


def _assign(tables: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key_path(key)
    node: Any = tables
    for parent in parents:
        slot = _slot(node, parent, key)
        child = node[slot] if isinstance(node, list) else node.get(slot, {})
        node[slot] = node = {"name": child} if isinstance(child, str) else child
    if value == {} and isinstance(node, dict) and last in ("reducer", *node):
        node.pop(last, None)  # TOML has no other way to say "none"
    else:
        node[_slot(node, last, key)] = value


def _slot(node: Any, name: str, key: str) -> Any:
    if isinstance(node, dict):
        return name
    if isinstance(node, list) and name.isdecimal() and int(name) < len(node):
        return int(name)
    raise SlideboxError(f"Cannot set {key}: there is no '{name}' in {node!r}.")
