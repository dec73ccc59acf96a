from slidebox import Component, hookimpl
from slidebox_ridges.component import ridges


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [ridges]
