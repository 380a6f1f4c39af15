"""How archived bounds are laid out, two bytes each, and how one visitor's are fetched."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Ints
from tcmviz.compiled import lean_kernel, step
from tcmviz.predictors.pairs.seats import Seats


class Shelves(NamedTuple):
    """An example's row holds its bounds to all examples up to itself, one group after another."""

    halves: NDArray[np.uint16]
    """The upper half of a positive single-precision number is that number rounded down."""
    offsets: Ints
    """By example: where each group's run starts in `halves`, and where the row ends."""
    group: Ints
    rank: Ints
    """By example: how many of its group come before it."""

    @classmethod
    def empty(cls, groups: Ints, group_count: int) -> Self:
        """Room for examples in these groups."""
        run_lengths = np.cumsum(groups[:, np.newaxis] == np.arange(group_count), axis=0)
        offsets = np.cumsum(np.pad(run_lengths, ((0, 0), (1, 0)))).reshape(len(groups), group_count + 1)
        halves = np.empty(run_lengths.sum(), dtype=np.uint16)
        return cls(halves, offsets, groups, run_lengths[np.arange(len(groups)), groups] - 1)


class Lookup(NamedTuple):
    """Shelves as seen from the seats of one bag."""

    shelves: Shelves
    unbroken: Ints
    """By group: how many of its first seats go to its first examples, whose bounds lie side by side."""

    @classmethod
    def for_seats(cls, shelves: Shelves, seats: Seats) -> Self:
        runs = np.split(shelves.rank[seats.example], seats.starts[1:-1])
        unbroken = [np.logical_and.accumulate(ranks == np.arange(len(ranks))).sum() for ranks in runs]
        return cls(shelves, np.array(unbroken, dtype=np.int64))


_NOBODY = np.empty(0, dtype=np.int64)
NO_LOOKUP = Lookup(Shelves.empty(_NOBODY, 1), _NOBODY)


@lean_kernel
def pack(shelves: Shelves, first: int, starts: Ints, strip: NDArray[np.int32]) -> None:
    """Shelve the bit patterns of the bounds of consecutive examples. Each group's columns have a start."""
    for row in range(len(strip)):
        offsets = shelves.offsets[first + row]
        for group in range(len(offsets) - 1):
            source, run = strip[row, starts[group] :], shelves.halves[offsets[group] : offsets[group + 1]]
            for i in range(len(run)):
                run[i] = max(source[i], np.int32(0)) >> 16


@step
def _unpack_run(lookup: Lookup, visitor: int, group: int, members: Ints, bounds: NDArray[np.uint32]) -> None:
    shelves = lookup.shelves
    run = shelves.halves[shelves.offsets[visitor, group] : shelves.offsets[visitor, group + 1]]
    side_by_side = min(lookup.unbroken[group], len(run), len(members))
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
def unpack(lookup: Lookup, visitor: int, seats: Seats, bounds: NDArray[np.uint32]) -> None:
    """Fill in the bit pattern of an example's bound at each seat that is taken."""
    for group in range(len(seats.taken)):
        start = seats.starts[group]
        _unpack_run(lookup, visitor, group, seats.example[start : start + seats.taken[group]], bounds[start:])
