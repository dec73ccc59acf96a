"""From machine code to a function that Python can call, without importing Numba.

The code is whole as Numba made it: it unpacks the arguments, releases the GIL and packs the
result. It needs only the functions of Numba's three small extension modules.
"""

import builtins
import ctypes
import pickle
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

from llvmlite import binding as llvm


class MachineCode(NamedTuple):
    binary: bytes
    """An object file."""
    entry: str
    """The name of its function for Python."""
    imports: list[str]
    """The symbols that it takes from elsewhere."""
    constants: dict[str, list[Any]]
    """The Python objects that it uses, by the name of the variable that is to hold them."""


_linked: list[Any] = []
"""Never freed, since an array that a kernel has made may point into its code."""


def link(code: MachineCode) -> Callable[..., Any] | None:
    """None if it needs a symbol that only a running Numba has, as the hash of a string does."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    if not all(map(_provide, code.imports)):
        return None  # LLVM would end the process
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.binary))
    engine.finalize_object()

    functions, environments = _extension("_dynfunc"), []
    for name, constants in code.constants.items():
        environments.append(environment := functions.Environment({}))
        environment.consts.extend(constants)
        ctypes.c_void_p.from_address(engine.get_global_value_address(name)).value = id(environment)
    _linked.append((engine, environments))
    address = engine.get_function_address(code.entry)
    function = functions.make_function(builtins, "kernel", "", address, environments[0], ())
    return cast(Callable[..., Any], function)


def _provide(name: str) -> bool:
    """Whether LLVM now knows the symbol. If Numba is running, or starts later, its own hold."""
    # The code takes an exception's symbol for the class, where Python's is a pointer to that.
    if name in _symbols() and (name.startswith("PyExc_") or not llvm.address_of_symbol(name)):
        llvm.add_symbol(name, _symbols()[name])
    return bool(llvm.address_of_symbol(name))


@cache
def _symbols() -> dict[str, int | None]:
    """Addresses, under the names that Numba gives them."""
    helpers = _extension("_helperlib").c_helpers | _extension("_dynfunc").c_helpers
    memory = _extension("core.runtime._nrt_python")
    memory.memsys_use_cpython_allocator()  # as Numba will, which must then free what it finds
    errors = {name: value for name, value in vars(builtins).items() if _is_error(value)}
    return {
        **helpers,  # has the C library's mathematics
        **{f"numba_{name}": at for name, at in helpers.items()},
        **{name if name[0] == "_" else f"NRT_{name}": at for name, at in memory.c_helpers.items()},
        **{f"PyExc_{name}": id(error) for name, error in errors.items()},
        "_Py_NoneStruct": id(None),
        "numba_unpickle": ctypes.cast(_UNPICKLE, ctypes.c_void_p).value,
    }


def _is_error(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


@cache
def _unpickle(address: int, length: int, _: int) -> Any:
    """Classes of results and errors lie pickled in the code. Numba's function imports Numba."""
    return pickle.loads(ctypes.string_at(address, length))


_UNPICKLE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    _unpickle
)


@cache
def _extension(name: str) -> Any:
    """One of Numba's compiled modules, without the packages around it."""
    *packages, _ = name.split(".")
    full_name = f"numba.{name}"
    if full_name in sys.modules:
        return sys.modules[full_name]
    folder = Path(cast(Any, find_spec("numba")).origin).parent.joinpath(*packages)
    spec = cast(Any, PathFinder.find_spec(full_name, [str(folder)]))
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.pop(full_name, None)  # so that Numba, if it comes, binds it to its package
    return module
