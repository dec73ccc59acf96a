"""Finds components, by kind and name, in the installed packages."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import Distribution, EntryPoint, entry_points
from importlib.util import resolve_name
from typing import Any, NamedTuple

import attrs
import pluggy

from slidebox.core.component import Component
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.hints import field_types
from slidebox.support.progress import log

hookimpl = pluggy.HookimplMarker("slidebox")
hookspec = pluggy.HookspecMarker("slidebox")


class Deferred(NamedTuple):
    """Stands for a component class whose module is not imported until the class is needed."""

    kind: str
    name: str
    module: str
    attribute: str

    def load(self) -> type[Component]:
        """Import the class, and check it."""
        component: type[Component] = getattr(import_module(self.module), self.attribute)
        require_component(component)
        if (component.kind, component.name) != (self.kind, self.name):
            raise SlideboxError(f"{self.attribute} is the {component.kind} '{component.name}'.")
        return component


def deferred(kind: str, package: str, classes: Mapping[str, str]) -> list[Deferred]:
    """For `slidebox_components`: each name's class, as "module:Class" or ".module:Class"."""
    places = {name: place.split(":") for name, place in classes.items()}
    return [
        Deferred(kind, name, resolve_name(module, package), attribute)
        for name, (module, attribute) in places.items()
    ]


class Hooks:
    @hookspec
    def slidebox_components(self) -> Iterable[type[Component] | Deferred]:
        """The component classes that this plugin provides."""
        raise NotImplementedError


@attrs.frozen
class Entry:
    """A component class, and the package that it came from."""

    component: type[Component]
    package: str
    version: str


class _Promise(NamedTuple):
    """An entry that is yet to be imported."""

    deferred: Deferred
    plugin: str
    package: str
    version: str


class Registry:
    """One table of names for each kind of component."""

    def __init__(self, points: Iterable[EntryPoint] = ()) -> None:
        self._tables: dict[str, dict[str, list[Entry | _Promise]]] = defaultdict(dict)
        self.failures: list[str] = []
        self.edition = 0
        """Changes whenever a name may have come to mean another class."""
        # One at a time: pluggy's own loader stops at a broken plugin and skips a repeated name.
        origin = cache(_origin)  # reading a package's metadata takes a millisecond
        for point in points:
            package, version = origin(point.dist) if point.dist else (point.module, "")
            with self._noting_failure(point.name, package):
                for each in _components_of(point):
                    if isinstance(each, Deferred):
                        named = self._tables[each.kind].setdefault(each.name, [])
                        named.append(_Promise(each, point.name, package, version))
                    else:
                        self.add(each, package, version)

    @contextmanager
    def _noting_failure(self, plugin: str, package: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:  # a stranger's import can raise anything
            cause = f"{type(error).__name__}: {error}"
            self.failures.append(f"The plugin '{plugin}' of {package} failed to load: {cause}")
            log.warning(self.failures[-1])

    def _named(self, kind: str, name: str) -> list[Entry]:
        """The components of that name, which are imported now if they were deferred."""
        table, entries = self._tables[kind], []
        for each in table.get(name, ()):
            if isinstance(each, Entry):
                entries.append(each)
                continue
            with self._noting_failure(each.plugin, each.package):
                entries.append(Entry(each.deferred.load(), each.package, each.version))
        if name in table:
            table[name] = [*entries]
        return entries

    def add(self, component: type[Component], package: str, version: str = "") -> None:
        require_component(component)
        self.edition += 1
        # A class that its own package defines again, as in a notebook, replaces itself.
        entries = [
            entry
            for entry in self._named(component.kind, component.name)
            if (entry.package, entry.component.__qualname__) != (package, component.__qualname__)
        ]
        if all(entry.component is not component for entry in entries):
            entries.append(Entry(component, package, version))
        self._tables[component.kind][component.name] = [*entries]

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

    def entries(self, *kinds: str) -> list[Entry]:
        """Every component, or those of some kinds, by kind and name."""
        names = [(kind, name) for kind in kinds or self._tables for name in self._tables[kind]]
        return [entry for pair in sorted(names) for entry in self._named(*pair)]

    def of_kind[Kind: Component](self, kind: type[Kind]) -> list[type[Kind]]:
        return [e.component for e in self.entries(kind.kind) if issubclass(e.component, kind)]

    def entry(self, kind: str, name: str) -> Entry:
        entries = self._named(kind, name)
        if not entries:
            known = [other for other, named in self._tables[kind].items() if named]
            advice = " ".join([suggest(name, known), *self.failures])
            raise SlideboxError(f"no {kind} is named '{name}'. {advice}")
        if len(entries) > 1:
            raise SlideboxError(self.name_clash(kind, name))
        return entries[0]

    def name_clash(self, kind: str, name: str) -> str:
        """What to say of a name that several components have."""
        entries = self._named(kind, name)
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
        field_types(component)
    except NameError as error:
        raise SlideboxError(f"The types of {title} must be importable: {error}.") from None


def _origin(distribution: Distribution) -> tuple[str, str]:
    metadata = distribution.metadata
    return metadata["Name"], metadata["Version"]


def _components_of(point: EntryPoint) -> list[type[Component] | Deferred]:
    manager = pluggy.PluginManager("slidebox")
    manager.add_hookspecs(Hooks)
    manager.register(point.load())
    manager.check_pending()
    lists = manager.hook.slidebox_components()
    if not lists:
        raise TypeError("it has no function `slidebox_components` marked `@slidebox.hookimpl`")
    return [component for components in lists for component in components]


@cache
def all_entry_points() -> Any:
    """Read once, since that opens a file of every installed package."""
    return entry_points()


@cache
def installed() -> Registry:
    return Registry(all_entry_points().select(group="slidebox"))


def register[Kind: Component](component: type[Kind]) -> type[Kind]:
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
