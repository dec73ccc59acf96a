"""The decorator that compiles a kernel."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from slidebox.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial and GIL-free, so that a thread pool supplies the parallelism: Numba's own threading
# layers crash under fork or under threads. Full fastmath would assume away infinities.
OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "nsz"}}

_kernels: set[Callable[..., Any]] = set()


def kernel(function: Function) -> Function:
    """Compile `function` with Numba on first use, and keep the machine code on disk."""
    return _compile(function, OPTIONS)


def inner_kernel(function: Function) -> Function:
    """A `kernel` for hot loops to call, which may neither allocate nor return an array.

    In exchange its slices count no references, which for a short row costs more than the work.
    """
    return _compile(function, {**OPTIONS, "_nrt": False})


def _compile(function: Function, options: dict[str, Any]) -> Function:
    _kernels.add(function)
    function.__qualname__ += f"_{_callee_stamp(function):08x}"
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(function, **options))


class _FirstCompilation(event.Listener):  # type: ignore[misc]  # Numba has no types
    """Explains the wait, once."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func in _kernels:
            self.said = True
            log.info("Compiling kernels for this processor. Later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def _callee_stamp(function: Callable[..., Any]) -> int:
    """A checksum of the kernels that `function` calls, to name its cache file by.

    Numba's cache notices changes to a kernel's own file only.
    """
    named: list[Any] = [function.__globals__.get(name) for name in function.__code__.co_names]
    callees = [value.py_func for value in named if numba.extending.is_jitted(value)]
    stamps = [(callee.__qualname__, _file_stamp(inspect.getfile(callee))) for callee in callees]
    return zlib.crc32(repr(stamps).encode())


@cache
def _file_stamp(file: str) -> int:
    return zlib.crc32(Path(file).read_bytes()) if Path(file).is_file() else 0
