"""Converters: other libraries' model files."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "dlib": ".dlib_svm:Dlib",
    "onnx": ".onnx_graph:Onnx",
    "opencv-cascade": ".opencv_cascade:OpenCvCascade",
    "opencv-hog": ".opencv_hog:OpenCvHog",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("converter", __name__, CLASSES)
