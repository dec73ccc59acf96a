"""Stages: what follows the scan."""

from slidebox import Component, hookimpl
from slidebox_plugins.stages.box_regression import BoxRegression
from slidebox_plugins.stages.classify import Classify
from slidebox_plugins.stages.convnet import Convnet
from slidebox_plugins.stages.locate import Locate
from slidebox_plugins.stages.rescoring import Rescoring


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [BoxRegression, Rescoring, Convnet, Locate, Classify]
