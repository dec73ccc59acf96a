"""A component's `check` wants a whole pipeline, even when the component is used alone."""

from typing import Any

from attrs import fields_dict

from slidebox.core.component import Component
from slidebox.core.pipeline import Pipeline
from slidebox.core.window import Window
from slidebox.specs.files import DEFAULT_TABLES
from slidebox.specs.structure import structure
from slidebox.support.errors import SlideboxError

PARTS = fields_dict(Pipeline)


def check_alone(component: Component, window: Window) -> None:
    """Refuse a component that cannot work on `window` beside the default parts."""
    if component.kind not in PARTS:
        return
    parts: dict[str, Any] = {
        key: structure(table, PARTS[key].type, window)  # type: ignore[arg-type]  # all are typed
        for key, table in DEFAULT_TABLES.items()
        if key in PARTS and key != component.kind
    }
    try:
        Pipeline(window=window, **parts, **{component.kind: component})  # type: ignore[arg-type]
    except ValueError as error:
        raise SlideboxError(str(error)) from None
