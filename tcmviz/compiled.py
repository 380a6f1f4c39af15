"""The decorator that turns a function into a compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[_Function], _Function]:
    """Compile on first use with extra numba options. Kernels release the GIL and are cached on disk."""
    settings = {"nogil": True, "error_model": "numpy", **options}

    def compile_lazily(function: _Function) -> _Function:
        try:
            return cast(_Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # A read-only install with no writable cache folder.
            return cast(_Function, numba.njit(**settings)(function))

    return compile_lazily


def kernel(function: _Function) -> _Function:
    return kernel_with()(function)


def step(function: _Function) -> _Function:
    """A small named part of a kernel, inlined into its callers."""
    return kernel_with(inline="always")(function)
