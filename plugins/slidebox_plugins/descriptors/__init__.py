"""Descriptors: from pixels to features."""

from slidebox import Component, hookimpl
from slidebox_plugins.descriptors.fhog import Fhog
from slidebox_plugins.descriptors.hog import Hog


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Hog, Fhog]
