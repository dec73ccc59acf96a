"""The decorators that compile kernels.

Importing and starting Numba takes longer than all the rest of a short command. So it is imported
only to compile: a kernel that is in the cache is linked without it.
"""

import inspect
import sys
import threading
import time
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, update_wrapper
from importlib import import_module
from typing import Any, cast

import numpy as np

from slidebox.kernels.cache import CacheFile
from slidebox.kernels.linker import link
from slidebox.support.garbage import no_collection

_NUMBERS = {np.dtype(code).type for code in "?" + np.typecodes["AllInteger"] + "fdFD"}
_SCALARS = frozenset({bool, int, float, complex, str, type(None), *_NUMBERS})
_loading = threading.RLock()
_compilations: list[float] = []


def compile_seconds() -> float:
    """How long this process has spent compiling kernels, which no timing should count."""
    return sum(_compilations)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` with Numba on first use, and keep the machine code on disk."""
    return cast(Function, _Kernel(function))


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a `kernel`'s hot loop, which may neither allocate nor return an array.

    In exchange it is inlined, and its slices count no references: for a short row, either costs
    more than the work. Called from Python, it is an ordinary function.
    """
    return cast(Function, _InnerKernel(function))


def operation(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: a function for kernels that is written as LLVM instructions."""
    return _Operation(function)


def on_first_use(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a package, whose other names are in a module that imports Numba."""

    def attribute(name: str) -> Any:
        if name.startswith("__"):  # tools such as `inspect` ask every module for these
            raise AttributeError(name)
        return getattr(import_module(module), name)

    return attribute


class _Deferred:
    """A function that Numba is told of only when it meets it in a kernel."""

    __wrapped__: Callable[..., Any]
    __qualname__: str

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(cast(Any, self), function)

    def __reduce__(self) -> Any:
        """By name, if another process can import it."""
        is_importable = getattr(sys.modules.get(self.__module__), self.__qualname__, None) is self
        if is_importable and self.__module__ != "__main__":
            return self.__qualname__
        return type(self), (self.__wrapped__,)


class _Operation(_Deferred):
    def __call__(self, *_: Any) -> Any:
        raise NotImplementedError(f"{self.__qualname__} works inside kernels only.")

    @cached_property
    def _numba_type_(self) -> Any:
        from slidebox.kernels import compiler

        return compiler.operation_type(self.__wrapped__)


class _InnerKernel(_Deferred):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.__wrapped__(*arguments, **named)

    @cached_property
    def _numba_type_(self) -> Any:
        from slidebox.kernels import compiler

        return compiler.inner_kernel_type(self.__wrapped__)


class _Kernel(_Deferred):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._count = function.__code__.co_argcount
        self._versions: dict[Hashable, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != self._count:
            bound = inspect.signature(self.__wrapped__).bind(*arguments, **named)
            bound.apply_defaults()
            arguments = tuple(bound.arguments.values())
        types = _types(arguments)
        return (self._versions.get(types) or self._version(types, arguments))(*arguments)

    def _version(self, types: Hashable, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        with _loading:
            if types not in self._versions:
                file = CacheFile(self.__wrapped__, types)
                code = file.read()
                self._versions[types] = (code and link(code)) or self._compile(arguments, file)
            return self._versions[types]

    def _compile(self, arguments: tuple[Any, ...], file: CacheFile) -> Callable[..., Any]:
        file.explain_wait()
        started = time.perf_counter()
        with no_collection():
            from slidebox.kernels import compiler

            compiled, code = compiler.compile_kernel(self.__wrapped__, arguments)
        if code:
            file.write(code)
        _compilations.append(time.perf_counter() - started)
        return compiled

    @cached_property
    def _numba_type_(self) -> Any:
        from slidebox.kernels import compiler

        return compiler.kernel_type(self.__wrapped__)


def _types(values: tuple[Any, ...]) -> Hashable:
    """All that decides the machine code for these values, which checks nothing itself.

    Every call of a kernel pays for this, so the usual cases come first and call nothing.
    """
    types: list[Any] = [type(values)]
    for value in values:
        kind = type(value)
        if kind in _SCALARS:
            types.append(kind)
        elif kind is np.ndarray:
            flags = value.flags
            layout = flags.c_contiguous or (flags.f_contiguous and "F")
            types.append((value.dtype, value.ndim, layout, flags.writeable))
        elif isinstance(value, tuple):
            try:
                types.append(_types(value) if kind is tuple else _settings_types(value, id(value)))
            except TypeError:  # it holds arrays
                types.append(_types(value))
        elif callable(value):
            types.append(value)
        else:
            from numba import typeof

            types.append(typeof(value))
    return tuple(types)


@lru_cache(64)
def _settings_types(settings: tuple[Any, ...], identity: int) -> Hashable:
    """The same named tuple comes with every call. An equal one might hold 1.0 for 1."""
    return _types(settings)
