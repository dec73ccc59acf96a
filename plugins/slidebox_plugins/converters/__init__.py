"""Converters: other libraries' model files."""

from slidebox import Component, hookimpl
from slidebox_plugins.converters.opencv_hog import OpenCvHog


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [OpenCvHog]
