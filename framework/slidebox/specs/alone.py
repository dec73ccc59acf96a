"""A component's `check` wants a whole pipeline, even when the component is used alone."""

from typing import Any

from slidebox.core.component import Component, parameter_fields
from slidebox.core.pipeline import Pipeline
from slidebox.core.window import Window
from slidebox.detectors.stage import Stage
from slidebox.specs.defaults import DEFAULT_TABLES
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure

PARTS = parameter_fields(Pipeline)


def pipeline_around(window: Window, *components: Component) -> Pipeline:
    """The components, with the default part for each kind that they leave out."""
    parts: dict[str, Any] = {part.kind: part for part in components if part.kind in PARTS}
    for key in DEFAULT_TABLES.keys() & PARTS.keys() - parts.keys():
        parts[key] = structure(DEFAULT_TABLES[key], PARTS[key].type, window)  # type: ignore[arg-type]
    return Pipeline(window=window, **parts)


def check_alone(component: Component, window: Window) -> None:
    """Refuse a component that cannot work on `window` beside the default parts."""
    try:
        pipeline = pipeline_around(window, component)
        if isinstance(component, Stage):
            component.check(pipeline)
    except ValueError as error:
        raise SlideboxError(str(error)) from None
