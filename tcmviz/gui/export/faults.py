"""A fault while drawing must end an export, where in the window it is only reported."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def faults_raised() -> Iterator[None]:
    """Qt hands an exception in a slot or a paint to `sys.excepthook`, and carries on."""
    faults: list[BaseException] = []
    earlier_hook, sys.excepthook = sys.excepthook, lambda kind, fault, trace: faults.append(fault)
    try:
        yield
    finally:
        sys.excepthook = earlier_hook
    if faults:
        raise faults[0]
