"""Forked processes, for long work that holds the GIL too often for threads to fill the cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import in_order, one_blas_thread

CAN_FORK = sys.platform == "linux"
"""Elsewhere, system libraries do not survive a fork."""
BATCH = 4

_function: Callable[[Any], Any]


def forked_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Result]:
    """Like `map`. No other thread of this process may be at work when it starts."""
    import multiprocessing  # here, which spares a command on one image
    from concurrent.futures import ProcessPoolExecutor

    with one_blas_thread:
        first = function(items[0])  # here, so that kernels are compiled or loaded only once
        pool = ProcessPoolExecutor(
            processes, multiprocessing.get_context("fork"), _adopt, (function,)
        )
        pool.submit(int)  # forks them all, before the caller can start a thread
        batches = (items[start : start + BATCH] for start in range(1, len(items), BATCH))

    def results() -> Iterator[Result]:
        yield first
        try:
            for batch in in_order(pool, _apply, batches, processes):
                yield from batch
        except BrokenExecutor:
            raise SlideboxError(
                "A worker process was killed, perhaps for lack of memory."
            ) from None

    return results()


def _adopt(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _apply(batch: Sequence[Any]) -> list[Any]:
    return list(map(_function, batch))
