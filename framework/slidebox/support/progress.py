"""Progress bars and messages, on standard error."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

log = logging.getLogger("slidebox")


@dataclass
class _Span:
    """The part of the overall bar that the current step may fill."""

    show: Callable[..., None]
    done: float
    length: float
    loops: int = 0

    def __post_init__(self) -> None:
        self.end = self.done + self.length

    def reach(self, done: float) -> None:
        self.done = min(done, self.end)
        self.show(completed=self.done)


_span: ContextVar[_Span | None] = ContextVar("span", default=None)


def _has_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def _bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    # Results that are piped elsewhere must not be pulled into the terminal with the bar.
    return Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=1e6,
    )


def track[Item](items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    """Yield `items` under a progress bar, if a terminal is there to show it."""
    if span := _span.get():
        each = span.length / (span.loops * total) if span.loops and total else 0
        span.show(description=f"{description:<22}")
        for item in items:
            yield item
            span.reach(span.done + each)
    elif total in (0, 1) or not _has_terminal():
        yield from items
    else:
        with _bar() as bar:
            yield from bar.track(items, total=total, description=description)


@contextmanager
def overall_bar() -> Iterator[None]:
    """One bar, with the time left, for long work that `step` divides."""
    if not _has_terminal():
        yield
        return
    with _bar() as bar, _within(_Span(partial(bar.update, bar.add_task("", total=1)), 0, 1)):
        yield


@contextmanager
def step(share: float, loops: int = 0) -> Iterator[None]:
    """Work that takes about this share of the step around it, in so many calls of `track`."""
    if not (outer := _span.get()):
        yield
        return
    length = min(share * outer.length, outer.end - outer.done)
    with _within(inner := _Span(outer.show, outer.done, length, loops)):
        yield
    outer.reach(inner.end)


@contextmanager
def _within(span: _Span) -> Iterator[None]:
    token = _span.set(span)
    try:
        yield
    finally:
        _span.reset(token)
