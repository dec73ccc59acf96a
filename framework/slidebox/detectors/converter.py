"""Converter: between our detectors and another library's files."""

from abc import ABC, abstractmethod
from pathlib import Path

from slidebox.core.component import Component
from slidebox.detectors.detector import Detector
from slidebox.detectors.staged import StagedDetector
from slidebox.support.errors import SlideboxError


class Converter(Component, ABC):
    """Behind `slidebox import NAME` and `slidebox export NAME`."""

    kind = "converter"

    @abstractmethod
    def read(self, path: Path) -> Detector:
        """A detector that scores windows as the other library does."""

    def write(self, detector: StagedDetector, suffix: str) -> bytes:
        """The content of a file with this suffix."""
        raise SlideboxError(f"{self.name} can be imported, but not exported.")

    def export(self, detector: Detector, suffix: str) -> bytes:
        """`write`, which a format that holds several scans replaces."""
        return self.write(detector.single(), suffix)

    def wrote(self, path: Path) -> bool:
        """Whether an existing file is an earlier export, which a new one may replace."""
        return False
