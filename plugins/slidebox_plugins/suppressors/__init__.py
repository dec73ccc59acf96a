"""Suppressors: from many hits on an object to one."""

from slidebox import Component, hookimpl
from slidebox_plugins.suppressors.greedy import Greedy


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Greedy]
