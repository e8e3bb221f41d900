"""Optimise a kernel once, as a whole.

numba optimises each function and makes machine code of it, and then does both again within each
caller. Helpers only ever run inside a kernel, so that work is a third of the first run's wait.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler


class _KernelCode(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that gathers its helpers, and their helpers, before it is optimised."""

    def add_linking_library(self, library: Any) -> None:
        super().add_linking_library(library)
        if isinstance(library, _HelperCode):
            self._linking_libraries += library._linking_libraries

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """One round of passes. numba's other is for reference counts, and there are none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperCode(_KernelCode):
    """Code that waits, as it was emitted, to be linked into a kernel."""

    def finalize(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Without machine code, there is nowhere to note the Python objects that it might use."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba's pipeline, for a function that Python calls."""

    code_class = _KernelCode

    def define_pipelines(self) -> Any:
        """The usual passes, which are given the library to fill."""
        library = self.code_class(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        library.enable_object_caching()
        self.state.library = library
        return super().define_pipelines()


class HelperCompiler(KernelCompiler):
    """The same, for a function that only compiled code calls."""

    code_class = _HelperCode
