"""The decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from slidebox.kernels.cache import KernelCache
from slidebox.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial and GIL-free, so that a thread pool supplies the parallelism: Numba's own threading
# layers crash under fork or under threads. Full fastmath would assume away infinities.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz"},
    "no_cfunc_wrapper": True,  # not needed, and slow to compile
}

_kernels: set[Callable[..., Any]] = set()


def kernel(function: Function) -> Function:
    """Compile `function` with Numba on first use, and keep the machine code on disk."""
    _kernels.add(function)
    compiled = numba.njit(function, **OPTIONS)
    try:
        compiled._cache = KernelCache(function)  # where `cache=True` would put Numba's own
    except RuntimeError:  # no folder is writable
        _FirstCompilation.outlook = "To keep them, set NUMBA_CACHE_DIR to a writable folder."
    return cast(Function, compiled)


def inner_kernel(function: Function) -> Function:
    """A part of a `kernel`'s hot loop, which may neither allocate nor return an array.

    In exchange it is inlined, and its slices count no references: for a short row, either costs
    more than the work. Called from Python, it is an ordinary function.
    """
    _kernels.add(function)
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **OPTIONS)(function))


class _FirstCompilation(event.Listener):  # type: ignore[misc]  # Numba has no types
    """Explains the wait, once."""

    said = False
    outlook = "Later runs reuse them."

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func in _kernels:
            self.said = True
            log.info("Compiling kernels for this processor. %s", self.outlook)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
