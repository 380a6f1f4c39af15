"""How long work reports its progress and learns that it is no longer wanted."""

import numpy as np

from tcmviz.errors import Cancelled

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
