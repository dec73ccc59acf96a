"""Threads that stand by for short work.

They are kept, since starting one takes as long as a small task. So does the bookkeeping of a
`ThreadPoolExecutor`, whose futures are written in Python.
"""

import os
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock, Thread

_idle: list[SimpleQueue[Offer]] = []
"""The inbox of each thread that has no open offer."""


class Offer:
    """Work that another thread does, if it wakes before `close`. The work must raise nothing."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._claim = work, Lock()
        try:
            self._inbox = _idle.pop()
        except IndexError:
            self._inbox = SimpleQueue()
            Thread(target=_serve, args=[self._inbox], name="slidebox", daemon=True).start()
        self._inbox.put(self)

    def take_up(self) -> None:
        if self._claim.acquire(blocking=False):
            try:
                self._work()
            finally:
                self._claim.release()

    def close(self) -> None:
        """Wait for the work if it has begun. If not, it never will."""
        self._claim.acquire()
        _idle.append(self._inbox)


def _serve(inbox: SimpleQueue[Offer]) -> None:
    while True:
        inbox.get().take_up()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # a child has no threads
