"""The decorators that turn functions into compiled kernels, which release the GIL and are cached on disk."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _drop_stale_caches() -> None:
    """Numba watches only a kernel's own file, so after an update it could run an old copy of a step."""
    folder = Path(__file__).parent / "predictors"
    with suppress(OSError):
        edited = max(source.stat().st_mtime for source in folder.rglob("*.py"))
        for index in folder.rglob("*.nbi"):
            if index.stat().st_mtime < edited:
                index.unlink()


def _compiler(**options: Any) -> Callable[[_Function], _Function]:
    settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}

    def compile_lazily(function: _Function) -> _Function:
        try:
            return cast(_Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # A read-only install with no writable cache folder.
            return cast(_Function, numba.njit(**settings)(function))

    return compile_lazily


_drop_stale_caches()

kernel = _compiler()

lean_kernel = _compiler(_nrt=False)
"""For a kernel that allocates nothing. Counting references to its arrays would cost more than its work."""

step = _compiler(_nrt=False, forceinline=True, no_cpython_wrapper=True)
"""A small named part of a kernel, which LLVM inlines. Python must not call it: leaving out the way in from
Python halves its compile time."""

pasted_step = _compiler(inline="always")
"""A step that numba itself pastes into its caller. That is slower to compile, but it may return an array."""

int64 = cast(Callable[[int | np.integer], int], np.int64)
"""Numba compiles a step afresh for each constant or narrower integer that it is given, unless cast."""
