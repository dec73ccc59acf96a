"""Scanners: where the window goes."""

from slidebox import Component, hookimpl
from slidebox_plugins.scanners.opencv_pyramid import OpenCvPyramid
from slidebox_plugins.scanners.pyramid import Pyramid
from slidebox_plugins.scanners.sliding_box import SlidingBox
from slidebox_plugins.scanners.turning import Turning


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Pyramid, SlidingBox, Turning, OpenCvPyramid]
