"""Whole-program compilation, for a kernel with a deep call tree.

Numba optimises each function and emits its machine code together with all of its callees, so a function at
depth n is compiled n times. Here subroutines stay LLVM IR, and the kernel that calls them is optimised once.
Each subroutine then has a single copy, so a fresh compilation and a cached one give the same bits.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from llvmlite import binding as llvm
from numba.core import codegen, compiler, registry, types

from regulag._utils.jit import KERNEL_OPTIONS, Function, kernel


def program_kernel(**options: Any) -> Callable[[Function], Function]:
    """Like `kernel`, with Numba's `options`, for a function that calls subroutines."""
    return kernel(pipeline_class=_ProgramCompiler, no_cfunc_wrapper=True, **options)


def subroutine(**options: Any) -> Callable[[Function], Function]:
    """Compile a function, with Numba's `options`, into each kernel that calls it. Python cannot call it."""
    options |= KERNEL_OPTIONS | {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return lambda function: _Subroutine(function, targetoptions=options, pipeline_class=_SubroutineCompiler)  # type: ignore[return-value]


class _Subroutine(registry.CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile another specialisation for each constant argument.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _DeferredLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout


class _SubroutineLibrary(_DeferredLibrary):
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        _replace_linkage(self._shared_module, llvm.Linkage.external, llvm.Linkage.linkonce_odr)
        for linkage in (llvm.Linkage.external, llvm.Linkage.linkonce_odr):
            _replace_linkage(self._final_module, linkage, llvm.Linkage.available_externally)  # emits no code


class _ProgramLibrary(_DeferredLibrary):
    def _optimize_final_module(self) -> None:
        _replace_linkage(self._final_module, llvm.Linkage.linkonce_odr, llvm.Linkage.internal)
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        # Unrolled and interleaved loops double the machine code, and are slower on short rows.
        tuning.loop_vectorization, tuning.loop_unrolling, tuning.loop_interleaving = True, False, False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _ProgramCompiler(compiler.Compiler):
    library_class: ClassVar[type[codegen.JITCodeLibrary]] = _ProgramLibrary

    def compile_extra(self, func: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class _SubroutineCompiler(_ProgramCompiler):
    library_class = _SubroutineLibrary


def _replace_linkage(module: Any, old: llvm.Linkage, new: llvm.Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage == old:
            function.linkage = new
