"""Evaluation protocols."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "coco": ".coco:Coco",
    "miss-rate": ".miss_rate:MissRate",
    "moda": ".moda:Moda",
    "per-view": ".per_view:PerView",
    "per-window": ".per_window:PerWindow",
    "voc": ".voc:Voc",
    "windows": ".windows:SingleWindows",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("protocol", __name__, CLASSES)
