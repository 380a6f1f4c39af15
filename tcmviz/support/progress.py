"""How long work reports its progress and learns that it is no longer wanted."""

import ctypes
import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from traceback import walk_stack
from typing import TypeVar

import numpy as np

from tcmviz.errors import Cancelled

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5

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

        The work has a thread of its own, which is interrupted a moment after it is abandoned.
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
            if not outcome.done():
                Thread(target=_interrupt, args=[thread], name="tcmviz-interrupt", daemon=True).start()
        return outcome.result()


def _interrupt(thread: Thread) -> None:
    """End a thread at its next line of Python, as Ctrl+C would, unless it soon ends by itself."""
    thread.join(_GRACE_SECONDS)
    while thread.is_alive() and (frame := sys._current_frames().get(thread.ident or 0)):
        # An import that is cut short can keep its module locked, and every later use would wait for ever.
        if not any("importlib._bootstrap" in each.f_code.co_filename for each, _ in walk_stack(frame)):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
            )
            return
        thread.join(_GRACE_SECONDS)
