"""Progress bars and messages, on standard error."""

import logging
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("slidebox")


def track(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    """Yield `items` under a progress bar, if a terminal is there to show it."""
    if total in (0, 1) or not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    # Results that are piped elsewhere must not be pulled into the terminal with the bar.
    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        yield from bar.track(items, total=total, description=description)
