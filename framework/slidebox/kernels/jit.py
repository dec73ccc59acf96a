"""The decorator that compiles a kernel."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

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
    _name_by_callees(function)
    try:
        return cast(Function, numba.njit(function, cache=True, **OPTIONS))
    except RuntimeError:  # no folder is writable
        _FirstCompilation.outlook = "To keep them, set NUMBA_CACHE_DIR to a writable folder."
        return cast(Function, numba.njit(function, **OPTIONS))


def inner_kernel(function: Function) -> Function:
    """A part of a `kernel`'s hot loop, which may neither allocate nor return an array.

    In exchange it is inlined, and its slices count no references: for a short row, either costs
    more than the work. Called from Python, it is an ordinary function.
    """
    _name_by_callees(function)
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


def _name_by_callees(function: Callable[..., Any]) -> None:
    """Add a checksum of the kernels that `function` calls to the name of its cache file.

    Numba's cache notices changes to a kernel's own file only.
    """
    named: list[Any] = [function.__globals__.get(name) for name in function.__code__.co_names]
    plain = [getattr(value, "py_func", value) for value in named if callable(value)]
    callees = [value for value in plain if inspect.isfunction(value) and value in _kernels]
    stamps = [(callee.__qualname__, _file_stamp(inspect.getfile(callee))) for callee in callees]
    function.__qualname__ += f"_{zlib.crc32(repr(stamps).encode()):08x}"
    _kernels.add(function)


@cache
def _file_stamp(file: str) -> int:
    return zlib.crc32(Path(file).read_bytes()) if Path(file).is_file() else 0
