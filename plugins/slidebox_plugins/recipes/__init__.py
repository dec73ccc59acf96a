"""Recipes: the methods that `slidebox train` chooses from."""

from slidebox import Component, hookimpl
from slidebox_plugins.recipes.classical import ChannelTrees, LinearFilter


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [LinearFilter, ChannelTrees]
