"""Threads over kernels that release the GIL."""

import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.standby import Offer

SHORTEST = 0.0002
"""Seconds. A task that is shorter is mostly Python, and a helper would only fight for the GIL."""


def thread_count(wanted: int | None) -> int:
    """`wanted`, or every core that this process may use."""
    if wanted is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if wanted < 1:
        raise SlideboxError(f"The number of threads or jobs must be at least 1, not {wanted}.")
    return wanted


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> Iterator[Result]:
    """Like `map`, on threads. Only a few results wait at a time, so memory stays flat."""
    threads = thread_count(threads)
    with one_blas_thread:
        if threads == 1:
            yield from map(function, items)
            return
        yield from in_order(ThreadPoolExecutor(threads), function, items, threads)


def in_order[Item, Result](
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """`pool.map` with few tasks ahead of the reader. It shuts the pool down."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def shared_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], threads: int | None
) -> list[Result]:
    """`list(map(...))` for short tasks, on threads of which the caller's is one.

    Each takes the next item itself, which spares waking a thread for every result. Put the
    longest first: a helper stops after one that is too short to share.
    """
    helpers = min(thread_count(threads), len(items)) - 1
    if helpers < 1:
        with one_blas_thread:
            return list(map(function, items))
    results: dict[int, Result] = {}
    waiting, failures = deque(enumerate(items)), list[BaseException]()

    def work(shortest: float = SHORTEST) -> None:
        took = shortest
        while took >= shortest:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            started = time.perf_counter()
            try:
                results[index] = function(item)
            except BaseException as failure:
                waiting.clear()  # so that the others stop too
                failures.append(failure)
            took = time.perf_counter() - started

    with one_blas_thread:
        offers = [Offer(work) for _ in range(helpers)]
        try:
            work(0)
        finally:
            waiting.clear()
            for offer in offers:
                offer.close()
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


def in_batches(
    function: Callable[[Array], Array], rows: Array, sizes: tuple[int, int], threads: int | None
) -> Array:
    """`function` of the rows, in equal batches whose size is between the two `sizes` if it can be.

    The least is what makes a thread worth waking, and the most bounds memory. Batches come in
    pairs, and are the same for any number of threads, since a matrix product may depend on them.
    """
    least, most = sizes
    if len(rows) < 2 * least:
        return shared_map(function, [rows], 1)[0]
    size = math.ceil(len(rows) / (2 * math.ceil(len(rows) / (2 * most))))
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    return np.concatenate(shared_map(function, batches, threads))


@cache
def _blas_libraries(with_scipy: bool) -> list[LibController]:
    """SciPy brings a BLAS of its own, so they are looked for again once it is imported."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _OneBlasThread:
    """Keeps BLAS from competing with our threads, and its sums the same on every machine.

    The setting is process-wide, so the first thread to enter sets it and the last restores it.
    It holds for the libraries that are imported by then: training imports SciPy's beforehand.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: dict[str, tuple[LibController, int]] = {}

    def __enter__(self) -> None:
        with self._lock:
            for blas in _blas_libraries("scipy.linalg._fblas" in sys.modules):
                if blas.filepath not in self._before:
                    self._before[blas.filepath] = blas, blas.get_num_threads()
                    blas.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                for blas, threads in self._before.values():
                    blas.set_num_threads(threads)
                self._before.clear()


one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.reset)
