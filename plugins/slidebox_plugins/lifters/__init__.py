"""Lifters: from a 2D model to one of several views."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "fused-detections": ".fused_detections:FusedDetections",
    "pooled-scores": ".pooled_scores:PooledScores",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("lifter", __name__, CLASSES)
