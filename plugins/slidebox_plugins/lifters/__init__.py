"""Lifters: from a 2D model to one of several views."""

from slidebox import Component, hookimpl
from slidebox_plugins.lifters.pooled_scores import PooledScores


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [PooledScores]
