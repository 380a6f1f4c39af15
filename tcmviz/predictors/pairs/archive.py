"""Bounds kept from one run to the next, since they depend on neither the teacher nor K.

Two bytes a pair are kept, for one set of examples at a time, and only within a fixed budget.
"""

from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from tcmviz.arrays import Ints
from tcmviz.predictors.base import Examples
from tcmviz.predictors.pairs.screen import Screen, Singles, multiply_runs
from tcmviz.predictors.pairs.seats import groups_of, reserve_seats
from tcmviz.predictors.pairs.shelves import Shelves, pack
from tcmviz.progress import Progress

BUDGET_BYTES = 128 * 2**20
FEWEST_FEATURES = 48
"""With fewer, a bound is worked out about as quickly as it is looked up."""

_STRIP_ROWS = 256


class Archive:
    """The bound for each pair of examples, worked out when first needed. Safe to share between threads."""

    def __init__(self, examples: Examples, screen: Screen, group_count: int) -> None:
        everyone = np.arange(len(examples))
        groups = groups_of(examples, everyone, group_count)
        seats = reserve_seats(examples.objects, everyone, groups, group_count, screen.scale)
        self.group_count, self._screen = group_count, screen
        self._starts, self._vectors = seats.starts, screen.vectors[seats.example]
        self.shelves = Shelves.empty(groups, group_count)
        self._finished, self._lock = 0, Lock()

    def extend_to(self, last_example: int, progress: Progress) -> None:
        while self._finished <= last_example:
            with self._lock:
                if self._finished <= last_example:  # Another thread may have got there first.
                    self._add_strip(progress)

    def bounds_from(self, example: int, earlier: Ints) -> Singles | None:
        """None until that example's row has been worked out."""
        if example >= self._finished:
            return None
        shelves = self.shelves
        halves = shelves.halves[shelves.offsets[example][shelves.group[earlier]] + shelves.rank[earlier]]
        bounds: Singles = (halves.astype(np.uint32) << 16).view(np.float32)
        return bounds

    def _add_strip(self, progress: Progress) -> None:
        first, end = self._finished, min(self._finished + _STRIP_ROWS, len(self._vectors))
        strip = np.empty((end - first, len(self._vectors)), dtype=np.float32)
        ends = self._starts[:-1] + np.diff(self.shelves.offsets[end - 1])
        queries = self._screen.queries_at(slice(first, end))
        multiply_runs(queries, self._vectors, self._starts, ends, strip, progress)
        pack(self.shelves, first, self._starts, strip.view(np.int32))
        self._finished = end


_latest: WeakKeyDictionary[Examples, Archive] = WeakKeyDictionary()
_latest_lock = Lock()


def archive_at_hand(examples: Examples) -> Archive | None:
    with _latest_lock:
        return _latest.get(examples)


def archive_for(examples: Examples, screen: Screen, group_count: int) -> Archive | None:
    """None where an archive would not fit or would not pay."""
    count, features = examples.objects.shape
    if count * (count + 1) > BUDGET_BYTES or features < FEWEST_FEATURES:
        return None
    with _latest_lock:
        if examples not in _latest or _latest[examples].group_count != group_count:
            _latest.clear()
            _latest[examples] = Archive(examples, screen, group_count)
        return _latest[examples]
