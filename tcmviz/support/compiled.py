"""The decorators that turn functions into compiled kernels, which release the GIL and are cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from tcmviz.support.kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[_Function], _Function]:
    def compile_lazily(function: _Function) -> _Function:
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
        compiled._cache = KernelCache(function)
        return cast(_Function, compiled)

    return compile_lazily


kernel = _compiler()

lean_kernel = _compiler(_nrt=False)
"""For a kernel that allocates nothing. Counting references to its arrays would cost more than its work."""

step = _compiler(_nrt=False, forceinline=True, no_cpython_wrapper=True)
"""A small named part of a kernel, which LLVM inlines. Python must not call it: leaving out the way in from
Python halves its compile time."""

inline_kernel = _compiler(inline="always")
"""A step that numba itself inlines. That is slower to compile, but it may return an array."""

int64 = cast(Callable[[int | np.integer], int], np.int64)
"""Numba compiles a step afresh for each constant or narrower integer that it is given, unless cast."""

at = np.uint64
"""Makes an index unsigned, which spares the compiled code a check for counting from the end."""
