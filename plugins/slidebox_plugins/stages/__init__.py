"""Stages: what follows the scan."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "box-regression": ".box_regression:BoxRegression",
    "classify": ".classify:Classify",
    "convnet": ".convnet:Convnet",
    "explain-away": ".explain_away:ExplainAway",
    "locate": ".locate:Locate",
    "rescoring": ".rescoring:Rescoring",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("stage", __name__, CLASSES)
