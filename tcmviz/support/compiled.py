"""The decorators that compile a function with numba, and the cache that keeps the result on disk.

A compiled function is called a kernel. It is compiled at its first call, and releases the GIL while it runs.
Use `kernel` if it allocates arrays, `lean_kernel` if it does not, and `step` for a part that only other
kernels call.

Numba's own cache is not used, because it misses an edit to a function that a kernel calls in another file,
and it trusts a damaged file. `resources.kernel_folder` says where this one is.
"""

import hashlib
import os
import pickle
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from tcmviz.errors import Refusal
from tcmviz.support.atomic import replacing
from tcmviz.support.progress import kernels_being_compiled
from tcmviz.support.resources import kernel_folder

_CHECKSUM_BYTES = 32
_KEPT_SECONDS = 30 * 24 * 3600
_FOLDER_NAMES = "[0-9a-f]" * 16

_Function = TypeVar("_Function", bound=Callable[..., Any])


class KernelCache(NullCache):  # type: ignore[misc]
    """Keeps one function's compiled code, in a file for each combination of argument types.

    Numba calls `load_overload` before it compiles, and `save_overload` afterwards. If a file is damaged or
    cannot be written, the function is simply compiled again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, signature: object, codegen: Any) -> Path:
        source = Path(self._function.__code__.co_filename).read_bytes()
        digest = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode() + source).hexdigest()
        return kernel_folder() / f"{self._function.__name__}-{digest[:20]}"

    def load_overload(self, signature: object, context: Any) -> Any:
        # Compiled code needs only numba's runtime. Loading the whole compiler would take half a second more.
        rtsys.initialize(context)
        with suppress(OSError):
            data = self._path(signature, context.codegen()).read_bytes()
            if data[:_CHECKSUM_BYTES] == hashlib.sha256(data[_CHECKSUM_BYTES:]).digest():
                _mark_as_used(kernel_folder())
                return CompileResult._rebuild(context, *pickle.loads(data[_CHECKSUM_BYTES:]))
        kernels_being_compiled.add(self)
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        kernels_being_compiled.discard(self)
        data = dumps(compiled._reduce())
        with suppress(OSError, Refusal):
            kernel_folder().mkdir(parents=True, exist_ok=True)
            with replacing(self._path(signature, compiled.codegen)) as file:
                file.write(hashlib.sha256(data).digest() + data)
            _remove_unused(kernel_folder().parent)


def _mark_as_used(folder: Path) -> None:
    with suppress(OSError):  # A cache that is read-only can still be used.
        os.utime(folder)


def _remove_unused(root: Path) -> None:
    """Remove the folders that nothing has used for a month. Newer ones may belong to another version."""
    for folder in root.glob(_FOLDER_NAMES):
        if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _compiler(**options: Any) -> Callable[[_Function], _Function]:
    """Return a decorator that compiles a function with these options of numba's."""

    def compile_lazily(function: _Function) -> _Function:
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
        compiled._cache = KernelCache(function)
        return cast(_Function, compiled)

    return compile_lazily


kernel = _compiler()
"""Compiles a function that may allocate arrays."""

lean_kernel = _compiler(_nrt=False)
"""Compiles a function that allocates nothing, and so need not spend time counting references to arrays."""

step = _compiler(_nrt=False, forceinline=True, no_cpython_wrapper=True)
"""Compiles a small part of a kernel, which LLVM inlines. It must not allocate or return an array.

Python must not call it: leaving out the way in from Python halves its compile time.
"""

fusing_step = _compiler(_nrt=False, forceinline=True, no_cpython_wrapper=True, fastmath={"contract"})
"""Compiles a step that may round a·b + c once in place of twice. Its last bits vary between machines."""

inline_kernel = _compiler(inline="always")
"""Compiles a part of a kernel that numba itself inlines. That takes longer, but it may return an array."""

int64 = cast(Callable[[int | np.integer], int], np.int64)
"""Widens an integer argument. Otherwise numba compiles a step again for each constant or narrower type."""

at = np.uint64
"""Makes an index unsigned, which spares the compiled code a check for counting from the end."""
