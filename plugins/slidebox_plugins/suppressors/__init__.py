"""Suppressors: from many hits on an object to one."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "distance": ".distance:Distance",
    "greedy": ".greedy:Greedy",
    "hull": ".hull:Hull",
    "mean-shift": ".mean_shift:MeanShift",
    "neighbours": ".neighbours:Neighbours",
    "soft": ".soft:Soft",
    "soft-nms": ".soft_nms:SoftNms",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("suppressor", __name__, CLASSES)
