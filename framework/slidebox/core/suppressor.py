"""Suppressor: from many hits on an object to one."""

from abc import ABC, abstractmethod

from slidebox.core.component import Component
from slidebox.support.arrays import Array, Boxes


class Suppressor(Component, ABC):
    """Merges the windows that fire on one object."""

    kind = "suppressor"

    @abstractmethod
    def suppress(self, boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
        """The boxes and scores that remain, whatever order they came in."""
