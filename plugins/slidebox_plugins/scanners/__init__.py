"""Scanners: where the window goes."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "opencv-pyramid": ".opencv_pyramid:OpenCvPyramid",
    "pyramid": ".pyramid:Pyramid",
    "sliding-box": ".sliding_box:SlidingBox",
    "turning": ".turning:Turning",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("scanner", __name__, CLASSES)
