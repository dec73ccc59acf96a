"""Finds components, by kind and name, in the installed packages."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar, get_type_hints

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
        self.edition = 0
        """Changes whenever a name may have come to mean another class."""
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
        require_component(component)
        self.edition += 1
        entries = self._tables[component.kind].setdefault(component.name, [])
        # A class that its own package defines again, as in a notebook, replaces itself.
        entries[:] = [
            entry
            for entry in entries
            if (entry.package, entry.component.__qualname__) != (package, component.__qualname__)
        ]
        if all(entry.component is not component for entry in entries):
            entries.append(Entry(component, package, version))

    @contextmanager
    def including(self, component: type[Component]) -> Iterator[None]:
        """Give `component` its name for a while, whoever else has it."""
        require_component(component)
        before = self._tables[component.kind]
        entry = Entry(component, component.__module__, "")
        self._tables[component.kind] = before | {component.name: [entry]}
        self.edition += 1
        try:
            yield
        finally:
            self.edition += 1
            self._tables[component.kind] = before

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
            raise SlideboxError(self.name_clash(kind, name))
        return table[name][0]

    def name_clash(self, kind: str, name: str) -> str:
        """What to say of a name that several components have."""
        entries = self._tables[kind][name]
        sources = " and ".join(f"{e.package} ({e.component.__qualname__})" for e in entries)
        return f"the {kind} '{name}' comes from both {sources}. Uninstall one."


def require_component(component: object) -> None:
    """Refuse a class now, by name, that would otherwise break a listing or a spec later."""
    if not (isinstance(component, type) and issubclass(component, Component)):
        raise SlideboxError(f"{component!r} is not a subclass of one of the kinds of component.")
    title = component.__name__
    if not all(hasattr(component, name) for name in ("__attrs_attrs__", "kind")):
        raise SlideboxError(f"{title} must be an attrs class of one of the kinds of component.")
    if not isinstance(getattr(component, "name", None), str):
        raise SlideboxError(f'{title} needs a line `name = "..."`, without a type.')
    if inspect.isabstract(component):
        missing = ", ".join(sorted(vars(component)["__abstractmethods__"]))
        raise SlideboxError(f"{title} does not define {missing}.")
    try:
        get_type_hints(component)
    except NameError as error:
        raise SlideboxError(f"The types of {title} must be importable: {error}.") from None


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
    """Make a component usable by name in this process, without packaging it.

    Parameters
    ----------
    component
        Its class.

    Returns
    -------
    type
        The same class, so that this can be a decorator.

    Examples
    --------
    >>> @slidebox.register
    ... @slidebox.vector_descriptor
    ... def brightness(patch):
    ...     return [patch.mean()]
    >>> slidebox.features("photo.jpg", "brightness").shape
    (1,)
    """
    installed().add(component, component.__module__)
    return component
