"""Bounds kept from one run to the next, since they depend on neither the teacher nor the measure.

Two bytes a pair are kept for one set of examples at a time, and only within a fixed budget.
"""

from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Ints
from tcmviz.predictors.pairs.lean import lean_kernel
from tcmviz.predictors.pairs.screen import Screen, Singles
from tcmviz.progress import Progress

BUDGET_BYTES = 128 * 2**20
FEWEST_FEATURES = 48
"""With fewer, a bound is worked out as quickly as it is looked up."""

_STRIP_ROWS = 192


@lean_kernel
def _pack(strip: NDArray[np.int32], first: int, halves: NDArray[np.uint16]) -> None:
    """The upper half of a positive single-precision number is that number rounded down."""
    for row in range(len(strip)):
        example = first + row
        source, target = strip[row], halves[example * (example + 1) // 2 :]
        for other in range(example + 1):
            target[other] = max(source[other], np.int32(0)) >> 16


@lean_kernel
def _unpack(
    halves: NDArray[np.uint16],
    visitors: Ints,
    members: Ints,
    starts: Ints,
    ends: Ints,
    bounds: NDArray[np.uint32],
) -> None:
    for row in range(len(visitors)):
        visitor = visitors[row]
        for group in range(len(ends)):
            run, target = members[starts[group] : ends[group]], bounds[row, starts[group] :]
            for i in range(len(run)):
                later, earlier = max(visitor, run[i]), min(visitor, run[i])
                target[i] = halves[np.uint64((later * (later + 1) >> 1) + earlier)] << 16


class Archive:
    """The bound for each pair of examples, worked out when first needed. Safe to share between threads."""

    def __init__(self, count: int) -> None:
        self._halves = np.empty(count * (count + 1) // 2, dtype=np.uint16)
        self._finished = 0
        self._lock = Lock()

    def extend_to(self, screen: Screen, last_example: int, progress: Progress) -> None:
        while self._finished <= last_example:
            progress.check()
            with self._lock:
                first, end = self._finished, min(self._finished + _STRIP_ROWS, len(screen.vectors))
                strip = screen.queries_at(slice(first, end)).vectors @ screen.vectors[:end].T
                _pack(strip.view(np.int32), first, self._halves)
                self._finished = end

    def look_up(self, visitors: Ints, members: Ints, starts: Ints, ends: Ints, bounds: Singles) -> None:
        """Fill the columns from each start to its end."""
        _unpack(self._halves, visitors, members, starts, ends, bounds.view(np.uint32))


_latest: WeakKeyDictionary[Screen, Archive] = WeakKeyDictionary()
_latest_lock = Lock()


def archive_for(screen: Screen) -> Archive | None:
    """None where an archive would not fit or would not pay."""
    count, columns = screen.vectors.shape
    if count * (count + 1) > BUDGET_BYTES or columns - 2 < FEWEST_FEATURES:
        return None
    with _latest_lock:
        if screen not in _latest:
            _latest.clear()
            _latest[screen] = Archive(count)
        return _latest[screen]
