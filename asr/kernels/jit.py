"""How every hot loop is compiled: cached on disk, and free of the GIL so that threads use every core."""

import tempfile
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from asr.kernels.cache import kernel_folder, on_miss
from asr.kernels.compilers import BareCompiler, InlinedCompiler

# Full `fastmath` would also assume that there are no infinities, which impossible paths are.
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_BARE = {"_nrt": False, "no_rewrites": True, "pipeline_class": BareCompiler}


class _LoadingContext:
    """numba's target context, but it does not import all that a compiler needs, which takes 0.3 s."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any], is_bare: bool) -> None:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = users_folder
        self._kernel, self._is_bare = f"{function.__module__.rpartition('.')[2]}.{function.__name__}", is_bare

    def load_overload(self, signature: Any, context: Any) -> Any:
        context = _LoadingContext(context) if self._is_bare else context
        while (found := super().load_overload(signature, context)) is None:
            if not any(wait(self._kernel) for wait in on_miss):
                break
        return found


@cache
def _cache_folder() -> str:
    return str(kernel_folder() or tempfile.mkdtemp(prefix="stress-asr-"))


def _compile[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    compiled = numba.njit(**_OPTIONS | options)(function)
    compiled._cache = _KernelCache(function, is_bare="_nrt" in options)
    return cast(Function, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call."""
    return _compile(function, {})


def bare_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates and returns no array, and so is spared numba's atomic reference counts."""
    return _compile(function, _BARE)


def brief_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A bare kernel that keeps the GIL, because it is usually done before another thread could wake."""
    return _compile(function, _BARE | {"nogil": False})


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into the kernels that call it. Like a bare kernel, it allocates nothing."""
    options = _OPTIONS | _BARE | {"no_cpython_wrapper": True, "pipeline_class": InlinedCompiler}
    return cast(Function, numba.njit(forceinline=True, **options)(function))
