"""Bounds kept from one run to the next, since they depend on neither the teacher nor K.

Two bytes a pair are kept, for one set of examples at a time, and only within a fixed budget.
"""

from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Ints
from tcmviz.compiled import inner_step, lean_kernel
from tcmviz.predictors.base import Examples
from tcmviz.predictors.pairs.screen import Screen, Singles, multiply_runs
from tcmviz.predictors.pairs.seats import Seats, groups_of, reserve_seats
from tcmviz.progress import Progress

BUDGET_BYTES = 128 * 2**20
FEWEST_FEATURES = 48
"""With fewer, a bound is worked out about as quickly as it is looked up."""

_STRIP_ROWS = 256


class _Shelves(NamedTuple):
    """An example's row holds its bounds to all examples up to itself, one group after another."""

    halves: NDArray[np.uint16]
    """The upper half of a positive single-precision number is that number rounded down."""
    offsets: Ints
    """By example: where each group's run starts in `halves`, and where the row ends."""
    group: Ints
    rank: Ints
    """By example: how many of its group come before it."""


@lean_kernel
def _pack(shelves: _Shelves, first: int, starts: Ints, strip: NDArray[np.int32]) -> None:
    for row in range(len(strip)):
        offsets = shelves.offsets[first + row]
        for group in range(len(offsets) - 1):
            source, run = strip[row, starts[group] :], shelves.halves[offsets[group] : offsets[group + 1]]
            for i in range(len(run)):
                run[i] = max(source[i], np.int32(0)) >> 16


@inner_step
def _unpack_run(
    shelves: _Shelves, visitor: int, group: int, members: Ints, unbroken: int, bounds: NDArray[np.uint32]
) -> None:
    """The first `unbroken` members are the first of their group, so their bounds lie side by side."""
    run = shelves.halves[shelves.offsets[visitor, group] : shelves.offsets[visitor, group + 1]]
    side_by_side = min(unbroken, len(run))
    for i in range(side_by_side):
        bounds[i] = run[i] << 16
    members, bounds = members[side_by_side:], bounds[side_by_side:]
    for i in range(len(members)):
        member = np.uint64(members[i])
        if members[i] <= visitor:
            bounds[i] = run[np.uint64(shelves.rank[member])] << 16
        else:
            bounds[i] = (
                shelves.halves[shelves.offsets[member, shelves.group[visitor]] + shelves.rank[visitor]] << 16
            )


@lean_kernel
def _unpack(
    shelves: _Shelves, visitors: Ints, seats: Seats, ends: Ints, unbroken: Ints, bounds: NDArray[np.uint32]
) -> None:
    for group in range(len(ends)):
        members, count = seats.example[seats.starts[group] : ends[group]], 0
        while count < len(members) and shelves.rank[members[count]] == count:
            count += 1
        unbroken[group] = count
    for row in range(len(visitors)):
        for group in range(len(ends)):
            start = seats.starts[group]
            members = seats.example[start : ends[group]]
            _unpack_run(shelves, visitors[row], group, members, unbroken[group], bounds[row, start:])


class Archive:
    """The bound for each pair of examples, worked out when first needed. Safe to share between threads."""

    def __init__(self, examples: Examples, screen: Screen, group_count: int) -> None:
        everyone = np.arange(len(examples))
        groups = groups_of(examples, everyone, group_count)
        seats = reserve_seats(examples.objects, everyone, groups, group_count, screen.scale)
        self.group_count, self._screen = group_count, screen
        self._starts, self._vectors = seats.starts, screen.vectors[seats.example]
        run_lengths = np.cumsum(groups[:, np.newaxis] == np.arange(group_count), axis=0)
        offsets = np.cumsum(np.pad(run_lengths, ((0, 0), (1, 0)))).reshape(len(everyone), -1)
        halves = np.empty(offsets[-1, -1], dtype=np.uint16)
        self._shelves = _Shelves(halves, offsets, groups, run_lengths[everyone, groups] - 1)
        self._finished, self._lock = 0, Lock()

    def extend_to(self, last_example: int, progress: Progress) -> None:
        while self._finished <= last_example:
            with self._lock:
                if self._finished <= last_example:  # Another thread may have got there first.
                    self._add_strip(progress)

    def _add_strip(self, progress: Progress) -> None:
        first, end = self._finished, min(self._finished + _STRIP_ROWS, len(self._vectors))
        strip = np.empty((end - first, len(self._vectors)), dtype=np.float32)
        ends = self._starts[:-1] + np.diff(self._shelves.offsets[end - 1])
        queries = self._screen.queries_at(slice(first, end))
        multiply_runs(queries, self._vectors, self._starts, ends, strip, progress)
        _pack(self._shelves, first, self._starts, strip.view(np.int32))
        self._finished = end

    def look_up(self, visitors: Ints, seats: Seats, ends: Ints, bounds: Singles) -> None:
        """Fill the columns of each group's seats, up to its end."""
        _unpack(self._shelves, visitors, seats, ends, np.empty_like(ends), bounds.view(np.uint32))


_latest: WeakKeyDictionary[Examples, Archive] = WeakKeyDictionary()
_latest_lock = Lock()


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
