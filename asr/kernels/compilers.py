"""numba's compiler, less the work that these kernels do not need, which is a third of a first run's time.

The libraries here only leave out steps, by overriding private methods. If a release of numba renames one,
that step is taken again, and compiling is merely slower.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _BareLibrary(JITCodeLibrary):
    """Optimised once. numba's two earlier rounds serve to remove reference counts, and there are none."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=2)
        passes.run(self._final_module, builder)


class _InlinedLibrary(_BareLibrary):
    """Only its copies inside kernels are optimised and become machine code."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # numba needs the addresses of the module's variables, but not of its functions.
        whole, self._final_module = self._final_module, self._final_module.clone()
        for function in self.get_defined_functions():
            function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole


class BareCompiler(Compiler):
    """For a kernel that allocates nothing."""

    library: type = _BareLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class InlinedCompiler(BareCompiler):
    """For a function that only kernels call."""

    library = _InlinedLibrary
