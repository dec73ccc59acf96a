"""Scanners: where the window goes."""

from slidebox import Component, hookimpl
from slidebox_plugins.scanners.pyramid import Pyramid


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Pyramid]
