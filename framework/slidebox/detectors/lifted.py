"""How a model file gives back a detector that a lifter made round a 2D one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from slidebox.core.component import Component
from slidebox.detectors.detector import Detector


class StoredLifter(Component, ABC):
    """The side of `slidebox.multiview.Lifter` that loading needs, which knows no cameras."""

    kind = "lifter"

    @abstractmethod
    def restore(self, model: Detector, site: Mapping[str, Any]) -> Detector:
        """The lifted detector again, from its 2D model and its table of cameras and sizes."""
