"""Data format: from a path to labelled images."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from slidebox.core.component import Component
from slidebox.core.sample import Sample


class DataFormat(Component, ABC):
    """Reads one way of labelling images."""

    kind = "format"
    has_splits: ClassVar[bool] = False
    gives_way: ClassVar[bool] = False
    """Whether any other format that recognises a path wins it, as VOC files do over a CSV copy."""
    made_up: ClassVar[bool] = False
    """Whether it makes its images up, so that they serve for training and measure nothing."""
    note: ClassVar[str] = ""
    """What a reader of the report must know, such as that the images are synthetic."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Whether the file or folder is surely of this format. It is asked for any path."""
        return False

    def splits(self, path: Path) -> list[str]:
        """The parts that the set is divided into, each a `split` that `read` takes.

        The usual three are spelt `train`, `val` and `test`, whatever the files call them.
        """
        return []

    @abstractmethod
    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        """The samples, always in the same order.

        Whatever is skipped or repaired gets a line in `problems` that names its file. Raise
        `SlideboxError` only if nothing sensible can be read.
        """
