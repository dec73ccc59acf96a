"""The five parts, before any training."""

from typing import Any

from attrs import fields, frozen

from slidebox.core.classifier import Classifier
from slidebox.core.component import Component, ParameterError, parameter
from slidebox.core.descriptor import Descriptor
from slidebox.core.reducer import Reducer
from slidebox.core.scanner import Scanner, Scene
from slidebox.core.suppressor import Suppressor
from slidebox.core.window import Window


@frozen(kw_only=True)
class Pipeline:
    """Parts that have each agreed to work with the others."""

    window: Window = parameter(help="The window's size, and the object's within it.")
    descriptor: Descriptor = parameter(help="Turns pixels into features.")
    reducer: Reducer | None = parameter(None, "Turns many features into few.")
    classifier: Classifier = parameter(help="Turns features into a score.")
    scanner: Scanner = parameter(help="Moves the window.")
    suppressor: Suppressor = parameter(help="Merges the hits on one object.")

    def __attrs_post_init__(self) -> None:
        for key, part in self.parts().items():
            try:
                part.check(self)
            except ParameterError as error:
                raise ParameterError(f"{key}.{error.key}", error.reason) from None
            except ValueError as error:
                raise ParameterError(key, str(error)) from None

    def parts(self) -> dict[str, Component]:
        values = {field.name: getattr(self, field.name) for field in fields(Pipeline)}
        return {key: value for key, value in values.items() if isinstance(value, Component)}

    @property
    def feature_count(self) -> int:
        return self.scanner.view_count * self.descriptor.length(self.window)

    def open(self, image: Any) -> Scene:
        return self.scanner.open(image, self.window, self.descriptor)
