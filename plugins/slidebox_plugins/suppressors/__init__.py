"""Suppressors: from many hits on an object to one."""

from slidebox import Component, hookimpl
from slidebox_plugins.suppressors.distance import Distance
from slidebox_plugins.suppressors.greedy import Greedy
from slidebox_plugins.suppressors.hull import Hull
from slidebox_plugins.suppressors.mean_shift import MeanShift
from slidebox_plugins.suppressors.neighbours import Neighbours
from slidebox_plugins.suppressors.soft import Soft
from slidebox_plugins.suppressors.soft_nms import SoftNms


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Greedy, Distance, MeanShift, Soft, SoftNms, Neighbours, Hull]
