"""Recipes: the methods that `slidebox train` chooses from."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "classical": ".staged:Classical",
    "linear-filter": ".linear_filter:LinearFilter",
    "pretrained": ".staged:Pretrained",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("recipe", __name__, CLASSES)
