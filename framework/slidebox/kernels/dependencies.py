"""A checksum of all that goes into a kernel's machine code.

Numba watches only the kernel's own file. But it also compiles in the functions that the kernel
calls, and freezes the constants that they read, wherever those come from.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Hashable, Iterator
from enum import Enum
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numpy as np

from slidebox.kernels.processor import TARGET

LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
"""Their code is not followed."""
VECTORS = "slidebox.kernels.lanes.", "slidebox.kernels.shorts."
"""Nor are these, which would import Numba. Their files count for every kernel."""


def checksum(function: Callable[..., Any], types: Hashable) -> bytes:
    return _hashed(_surroundings(), TARGET, *_describe((function, types), (), set()))


def variant(function: Callable[..., Any], types: Hashable) -> str:
    """Tells apart the versions of a kernel that may be in use side by side."""
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    described = _describe((function.__qualname__, closure, types), (), set())
    return _hashed(sys.implementation.cache_tag, TARGET, *described).hex()[:12]


@cache
def _surroundings() -> bytes:
    """What no kernel names: the libraries, how it is compiled, and the operators of lanes."""
    here = Path(__file__).parent
    files = [here / name for name in ("cache.py", "compiler.py", "jit.py", "linker.py")]
    files += [*sorted(here.glob("*/*.py")), Path(".numba_config.yaml")]
    versions = sys.version, llvmlite.__version__, version("numba"), np.__version__
    return _hashed(versions, [_file_checksum(str(file)) for file in files])


def _hashed(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[object]:
    """What `value` adds to a function that uses `names`, in a form that any process repeats."""
    if isinstance(value, ModuleType):
        yield value.__name__
        if _is_followed(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            yield from _describe(_attributes(value, names), names, seen)
    elif isinstance(value, FunctionType):
        yield from _describe_function(value, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, type):
        yield value.__qualname__, getattr(value, "_fields", None)
        if _is_followed(value.__module__) and value not in seen:
            seen.add(value)
            own = [item for item in vars(value).items() if not item[0].startswith("__")]
            yield from _describe(own, names, seen)
    elif isinstance(value, dict | tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _describe(item, names, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, int | float | complex | str | bytes | Enum | slice | range | None):
        yield value
    elif isinstance(value, np.generic | np.dtype | np.ufunc) or _is_numba_type(value):
        yield str(value), type(value).__name__
    else:
        # What a decorator makes holds the function that they were given.
        yield type(value).__name__, getattr(value, "__name__", None)
        if inner := getattr(value, "__wrapped__", None):
            yield from _describe(inner, names, seen)


def _describe_function(function: FunctionType, seen: set[Any]) -> Iterator[object]:
    yield function.__module__, function.__qualname__
    if function in seen or not _is_followed(function.__module__):
        return
    seen.add(function)
    # The file has the decorators' options. The code in memory counts too, since the file may
    # have been edited after it was imported.
    yield _file_checksum(inspect.getfile(function))
    names = tuple(_names(function.__code__))
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    read = {name: function.__globals__[name] for name in names if name in function.__globals__}
    parts = function.__code__, function.__defaults__, read, closure, _overloads(function)
    yield from _describe(parts, names, seen)


def _is_numba_type(value: Any) -> bool:
    return any(base.__module__ == "numba.core.types.abstract" for base in type(value).__mro__)


def _overloads(function: FunctionType) -> list[FunctionType]:
    """What Numba compiles in the function's place. Whoever said so has imported Numba."""
    templates = sys.modules.get("numba.core.typing.templates")
    return [
        each._overload_func
        for each in (templates.builtin_registry.functions if templates else ())
        if getattr(each, "key", None) is function
        and hasattr(each, "_overload_func")
        and _is_followed(each._overload_func.__module__)
    ]


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code reads, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _attributes(module: ModuleType, names: tuple[str, ...]) -> dict[str, Any]:
    """Not from `vars`, which lacks what a lazy module such as `slidebox` has yet to import."""
    return {name: getattr(module, name) for name in names if hasattr(module, name)}


def _is_followed(module: str | None) -> bool:
    name = module or ""
    return name.partition(".")[0] not in LIBRARIES and not f"{name}.".startswith(VECTORS)


@cache
def _file_checksum(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest() if Path(file).is_file() else b""
