"""Compiled kernels on disk. Numba's own cache misses changes to a kernel's steps, and trusts its files."""

import hashlib
import os
import pickle
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from tcmviz.errors import Refusal
from tcmviz.support import compiling
from tcmviz.support.atomic import replacing
from tcmviz.support.resources import kernel_folder

_CHECKSUM_BYTES = 32
_KEPT_SECONDS = 30 * 24 * 3600
_FOLDER_NAMES = "[0-9a-f]" * 16


class KernelCache(NullCache):  # type: ignore[misc]
    """A file for each signature. One that is damaged, or cannot be written, is simply compiled again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, signature: object, codegen: Any) -> Path:
        source = Path(self._function.__code__.co_filename).read_bytes()
        digest = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode() + source).hexdigest()
        return kernel_folder() / f"{self._function.__name__}-{digest[:20]}"

    def load_overload(self, signature: object, context: Any) -> Any:
        context.refresh()
        with suppress(OSError):
            data = self._path(signature, context.codegen()).read_bytes()
            if data[:_CHECKSUM_BYTES] == hashlib.sha256(data[_CHECKSUM_BYTES:]).digest():
                _mark_as_used(kernel_folder())
                return CompileResult._rebuild(context, *pickle.loads(data[_CHECKSUM_BYTES:]))
        compiling.under_way.add(self)
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        compiling.under_way.discard(self)
        data = dumps(compiled._reduce())
        with suppress(OSError, Refusal):
            kernel_folder().mkdir(parents=True, exist_ok=True)
            with replacing(self._path(signature, compiled.codegen)) as file:
                file.write(hashlib.sha256(data).digest() + data)
            _remove_unused(kernel_folder().parent)


def _mark_as_used(folder: Path) -> None:
    with suppress(OSError):  # A cache that is read-only still serves.
        os.utime(folder)


def _remove_unused(root: Path) -> None:
    """Other versions may share the cache, so a folder goes only once nothing has used it for a month."""
    for folder in root.glob(_FOLDER_NAMES):
        if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
