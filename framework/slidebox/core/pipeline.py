"""The five parts, before any training."""

import math
from typing import Any

from attrs import fields, frozen

from slidebox.core.classifier import Classifier
from slidebox.core.component import Component, parameter, under_key
from slidebox.core.descriptor import Descriptor, shape_of
from slidebox.core.features import Shape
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
            with under_key(key):
                part.check(self)

    def parts(self) -> dict[str, Component]:
        """Each by its key in a spec."""
        values = {field.name: getattr(self, field.name) for field in fields(Pipeline)}
        return {key: value for key, value in values.items() if isinstance(value, Component)}

    @property
    def feature_count(self) -> int:
        """The length of a row of features."""
        length = self.descriptor.length(self.window)
        return math.prod(self.scanner.row_shape({"feature": length}).values())

    @property
    def feature_shape(self) -> Shape:
        """The axes of a row of features."""
        return self.scanner.row_shape(shape_of(self.descriptor, self.window))

    def open(self, image: Any) -> Scene:
        """An input, ready to be searched."""
        return self.scanner.open(image, self.window, self.descriptor)
