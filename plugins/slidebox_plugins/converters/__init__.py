"""Converters: other libraries' model files."""

from slidebox import Component, hookimpl
from slidebox_plugins.converters.dlib_svm import Dlib
from slidebox_plugins.converters.onnx_graph import Onnx
from slidebox_plugins.converters.opencv_cascade import OpenCvCascade
from slidebox_plugins.converters.opencv_hog import OpenCvHog


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [OpenCvHog, OpenCvCascade, Dlib, Onnx]
