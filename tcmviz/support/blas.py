"""Keeps matrix products on the thread that asks for them.

BLAS threads wait for each other by spinning. While the window or a sweep occupies the other cores, that makes
small products many times slower than they are on one thread.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import numpy  # noqa: F401  Its BLAS must be loaded to be found.
from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """Limits BLAS to one thread for as long as any caller wants that.

    The limit applies to the whole process, so the first caller to enter sets it, and the last to leave lifts
    it.
    """

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock, self._holders, self._limit = Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(self._blas.limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_blas_thread = _SharedLimit().held
"""A context manager within which matrix products use one thread."""
