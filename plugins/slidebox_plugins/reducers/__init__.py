"""Reducers: from many features to few."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "pca": ".pca:Pca",
    "pls": ".pls:Pls",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("reducer", __name__, CLASSES)
