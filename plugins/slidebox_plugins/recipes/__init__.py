"""Recipes: the methods that `slidebox train` chooses from."""

from slidebox import Component, hookimpl
from slidebox_plugins.recipes.linear_filter import LinearFilter
from slidebox_plugins.recipes.staged import Classical, Pretrained


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [LinearFilter, Classical, Pretrained]
