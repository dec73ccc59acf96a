"""Finds components, by kind and name, in the installed packages."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

import attrs
import pluggy

from slidebox.core.component import Component
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.progress import log

Kind = TypeVar("Kind", bound=Component)

hookimpl = pluggy.HookimplMarker("slidebox")
hookspec = pluggy.HookspecMarker("slidebox")


class Hooks:
    @hookspec
    def slidebox_components(self) -> Iterable[type[Component]]:
        """The component classes that this plugin provides."""
        raise NotImplementedError


@attrs.frozen
class Entry:
    """A component class, and the package that it came from."""

    component: type[Component]
    package: str
    version: str


class Registry:
    """One table of names for each kind of component."""

    def __init__(self, points: Iterable[EntryPoint] = ()) -> None:
        self._tables: dict[str, dict[str, list[Entry]]] = defaultdict(dict)
        self.failures: list[str] = []
        # One at a time: pluggy's own loader stops at a broken plugin and skips a repeated name.
        for point in points:
            package, version = (point.dist.name, point.dist.version) if point.dist else ("", "")
            try:
                for component in _components_of(point):
                    self.add(component, package or point.module, version)
            except (Exception, SystemExit) as error:  # a stranger's import can raise anything
                self.failures.append(
                    f"The plugin '{point.name}' of {package or point.module} failed to load: "
                    f"{type(error).__name__}: {error}"
                )
                log.warning(self.failures[-1])

    def add(self, component: type[Component], package: str, version: str = "") -> None:
        if not (isinstance(component, type) and issubclass(component, Component)):
            raise TypeError(f"{component!r} is not a subclass of one of the kinds of component.")
        if not all(hasattr(component, name) for name in ("__attrs_attrs__", "kind", "name")):
            raise TypeError(f"{component.__name__} must be an attrs class with a `name`.")
        entries = self._tables[component.kind].setdefault(component.name, [])
        # A class that its own package defines again, as in a notebook, replaces itself.
        entries[:] = [
            entry
            for entry in entries
            if (entry.package, entry.component.__qualname__) != (package, component.__qualname__)
        ]
        entries.append(Entry(component, package, version))

    def entries(self) -> list[Entry]:
        """Every component, by kind and name."""
        found = [e for table in self._tables.values() for named in table.values() for e in named]
        return sorted(found, key=lambda entry: (entry.component.kind, entry.component.name))

    def of_kind(self, kind: type[Kind]) -> list[type[Kind]]:
        return [e.component for e in self.entries() if issubclass(e.component, kind)]

    def entry(self, kind: str, name: str) -> Entry:
        table = self._tables[kind]
        if name not in table:
            advice = " ".join([suggest(name, table), *self.failures])
            raise SlideboxError(f"no {kind} is named '{name}'. {advice}")
        if len(table[name]) > 1:
            rivals = " and ".join(
                f"{entry.package} ({entry.component.__qualname__})" for entry in table[name]
            )
            raise SlideboxError(f"the {kind} '{name}' comes from both {rivals}. Uninstall one.")
        return table[name][0]


def _components_of(point: EntryPoint) -> list[type[Component]]:
    manager = pluggy.PluginManager("slidebox")
    manager.add_hookspecs(Hooks)
    manager.register(point.load())
    manager.check_pending()
    lists = manager.hook.slidebox_components()
    if not lists:
        raise TypeError("it has no function `slidebox_components` marked `@slidebox.hookimpl`")
    return [component for components in lists for component in components]


@cache
def installed() -> Registry:
    return Registry(entry_points(group="slidebox"))


def register(component: type[Kind]) -> type[Kind]:
    """Make a class usable by name in this process, without packaging it."""
    installed().add(component, component.__module__)
    return component
