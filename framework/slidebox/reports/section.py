"""A report's sections, and how a component adds its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from slidebox.reports.blocks import Block

if TYPE_CHECKING:
    from slidebox.reports.result import RunResult


@frozen
class Section[About]:
    """A heading, and the functions that give what goes under it. An empty one is left out."""

    title: str
    parts: Sequence[Callable[[About], Iterable[Block]]]
    applies: Callable[[About], bool] = lambda about: True


class Reporting(ABC):
    """A further base class, for a component that has something of its own to show."""

    @abstractmethod
    def report_sections(self) -> Sequence[Section[RunResult]]:
        """Sections for the report of a run. This is asked of the fitted component."""
