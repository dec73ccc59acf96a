"""Reducers: from many features to few."""

from slidebox import Component, hookimpl
from slidebox_plugins.reducers.pca import Pca
from slidebox_plugins.reducers.pls import Pls


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Pca, Pls]
