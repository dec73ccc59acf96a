"""A digest of a package's source, since an edit changes results but no version number."""

import ast
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from slidebox.core.component import Component
from slidebox.registry import installed
from slidebox.support.outputs import digest

SUFFIXES = {".py", ".slidebox"}
"""Source, and bundled models."""
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def code_digest(package: str) -> str:
    """Of an installed plugin or slidebox. It is the same wherever and however that is installed."""
    # Each run has slidebox's digest anyway, so a plugin's leaves those modules out.
    ours = _own_modules("slidebox")
    waiting = ours if package == "slidebox" else _own_modules(package) - ours
    digests: dict[str, list[tuple[str, str]]] = {}
    while waiting:
        module = waiting.pop()
        sources = dict(_sources(module))
        digests[module] = sorted((name, digest(content)) for name, content in sources.items())
        if package != "slidebox":  # which imports only libraries
            imported = {name for content in sources.values() for name in _imports(content)}
            waiting |= set(filter(_is_editable, imported - ours - digests.keys()))
    return digest(repr(sorted(digests.items())).encode())[:16]


def _own_modules(package: str) -> set[str]:
    """The top-level modules that hold a package's entry points and components, or that it ships."""
    found = distribution(package)
    names = [point.module for point in found.entry_points.select(group="slidebox")]
    for entry in installed().entries():
        if entry.package == package:  # a component may inherit from another plugin's
            names += [b.__module__ for b in entry.component.__mro__ if issubclass(b, Component)]
    # An editable install lists only its import hook, whose name starts with underscores.
    names += [file.parts[0] for file in found.files or () if file.suffix == ".py"]
    tops = {name.partition(".")[0] for name in names}
    return {name for name in tops - sys.stdlib_module_names if name and not name.startswith("__")}


def _locations(module: str) -> list[Path]:
    if not (spec := find_spec(module)):
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


def _sources(module: str) -> Iterator[tuple[str, bytes]]:
    for place in _locations(module):
        for path in place.rglob("*") if place.is_dir() else [place]:
            name = path.relative_to(place.parent).as_posix()
            if path.suffix in SUFFIXES and "/." not in name and path.is_file():
                yield name, path.read_bytes().replace(b"\r\n", b"\n")  # as git may on Windows


def _imports(source: bytes) -> Iterator[str]:
    """The top-level modules, also of imports inside functions."""
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError, ValueError:  # a model, or a file that nothing can import
        return
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _is_editable(module: str) -> bool:
    """Whether a module is the user's own, not a library."""
    if module in sys.stdlib_module_names or module.startswith("__"):
        return False
    return any(place.parent.name not in LIBRARY_FOLDERS for place in _locations(module))
