"""Evaluation protocols."""

from slidebox import Component, hookimpl
from slidebox_plugins.protocols.coco import Coco
from slidebox_plugins.protocols.miss_rate import MissRate
from slidebox_plugins.protocols.moda import Moda
from slidebox_plugins.protocols.per_view import PerView
from slidebox_plugins.protocols.per_window import PerWindow
from slidebox_plugins.protocols.voc import Voc
from slidebox_plugins.protocols.windows import SingleWindows


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Coco, MissRate, Moda, PerView, PerWindow, Voc, SingleWindows]
