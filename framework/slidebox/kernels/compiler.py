"""From a Python function to machine code, by Numba."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable

from slidebox.kernels.linker import MachineCode

# Serial and GIL-free, so that a thread pool supplies the parallelism: Numba's own threading
# layers crash under fork or under threads. Full fastmath would assume away infinities.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz"},
    "no_cfunc_wrapper": True,  # not needed, and slow to compile
}


def compile_kernel(
    function: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[Callable[..., Any], MachineCode | None]:
    """The function for such arguments, and its code if that would work in another process."""
    dispatcher = numba.njit(function, **OPTIONS)
    dispatcher.compile(types := tuple(map(_type_of, arguments)))
    result = dispatcher.overloads[types]
    if result.library.has_dynamic_globals or result.lifted:  # it holds addresses of this process
        return result.entry_point, None
    module = result.library._final_module
    symbols = *module.functions, *module.global_variables
    environments = result.environment, *result._find_referenced_environments()
    return result.entry_point, MachineCode(
        binary=result.library._get_compiled_object(),
        entry=result.fndesc.llvm_cpython_wrapper_name,
        imports=[s.name for s in symbols if s.is_declaration and not s.name.startswith("llvm.")],
        constants={each.env_name: each.consts for each in environments},
    )


def _type_of(value: Any) -> Any:
    """Numba would make a large `int` unsigned, and with it all later ones."""
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    return numba.int64 if type(value) is int else numba.typeof(value)


def kernel_type(function: Callable[..., Any]) -> Any:
    return numba.typeof(_callee(function))


@cache  # a type holds it only weakly
def _callee(function: Callable[..., Any]) -> Any:
    """A kernel that another calls needs no code to unpack Python's values."""
    return numba.njit(function, no_cpython_wrapper=True, **OPTIONS)


class _InlinedLibrary(JITCodeLibrary):  # type: ignore[misc]  # Numba has no types
    """Numba would optimise an inner kernel, and make machine code, again at each depth of calls.

    Once is enough, as part of the kernel that it ends in.
    """

    def _optimize_functions(self, module: Any) -> None:
        """Only so far that a `range` is a plain loop. Later, its two tests could not be joined."""
        passes, builder = llvm.create_new_function_pass_manager(), self._codegen._pass_builder()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_jump_threading_pass()
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if b"alwaysinline" in b" ".join(function.attributes) and not function.is_declaration:
                function.linkage = "available_externally"  # to inline, and never to emit


class _InnerCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _InlinedLibrary(self.state.targetctx.codegen(), "inner kernel")
        return super().define_pipelines()


def inner_kernel_type(function: Callable[..., Any]) -> Any:
    options = {"_nrt": False, "forceinline": True, "pipeline_class": _InnerCompiler}
    return _registered(register_jitable(**options, **OPTIONS)(function))


def operation_type(function: Callable[..., Any]) -> Any:
    return _registered(intrinsic(function))


def _registered(function: Any) -> Any:
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(function)
