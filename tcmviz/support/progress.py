"""How long work reports its progress and learns that it is no longer wanted."""

import ctypes
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

import numpy as np

from tcmviz.errors import Cancelled

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.05

kernels_being_compiled: set[object] = set()
"""The kernels that numba is compiling now.

The set is here so that the window need not import numba to ask.
"""


class Progress:
    """Is shared by one job and whoever waits for it, who reads its progress and may cancel it.

    It is safe to use from any thread.
    """

    def __init__(self) -> None:
        # One byte, so that a compiled kernel can poll it without the GIL.
        self.flag = np.zeros(1, dtype=np.uint8)
        self.activity = ""
        self.fraction: float | None = None

    def cancel(self) -> None:
        self.flag[0] = 1

    @property
    def cancelled(self) -> bool:
        return bool(self.flag[0])

    def check(self) -> None:
        """Raise `Cancelled` if the job is no longer wanted."""
        if self.cancelled:
            raise Cancelled

    def report(self, activity: str, fraction: float | None = None) -> None:
        """Say what is being done and, if known, what share is finished. Raise `Cancelled` if cancelled."""
        self.activity, self.fraction = activity, fraction
        self.check()

    def wait_for(self, work: Callable[[], _Result]) -> _Result:
        """Do work that never looks at its progress, such as a library's, but stop waiting if it is cancelled.

        The work has a thread of its own. If it is abandoned, that thread is interrupted as Ctrl+C would
        interrupt it, at its next line of Python.
        """
        outcome: Future[_Result] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(work())
            except BaseException as failure:
                outcome.set_exception(failure)

        thread = Thread(target=attempt, name="tcmviz-library", daemon=True)
        thread.start()
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                self.check()
        finally:
            if thread.ident and not outcome.done():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit)
                )
        return outcome.result()
