"""How cached bounds are laid out, two bytes each, and how one new object's are fetched."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.pairs.slots import MemberSlots
from tcmviz.support.arrays import Ints
from tcmviz.support.compiled import lean_kernel, step


class PackedBounds(NamedTuple):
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


class BoundsLookup(NamedTuple):
    """Where the members of one bag find their packed bounds."""

    packed: PackedBounds
    unbroken: Ints
    """By group: how many of its first slots go to its first examples, whose bounds lie side by side."""

    @classmethod
    def for_slots(cls, packed: PackedBounds, slots: MemberSlots) -> Self:
        runs = np.split(packed.rank[slots.example], slots.starts[1:-1])
        unbroken = [np.logical_and.accumulate(ranks == np.arange(len(ranks))).sum() for ranks in runs]
        return cls(packed, np.array(unbroken, dtype=np.int64))


_NOBODY = np.empty(0, dtype=np.int64)
NO_LOOKUP = BoundsLookup(PackedBounds.empty(_NOBODY, 1), _NOBODY)


@lean_kernel
def pack(packed: PackedBounds, first: int, starts: Ints, strip: NDArray[np.int32]) -> None:
    """Pack the bit patterns of the bounds of consecutive examples. Each group's columns have a start."""
    for row in range(len(strip)):
        offsets = packed.offsets[first + row]
        for group in range(len(offsets) - 1):
            source, run = strip[row, starts[group] :], packed.halves[offsets[group] : offsets[group + 1]]
            for i in range(len(run)):
                run[i] = max(source[i], np.int32(0)) >> 16


@step
def _unpack_run(
    lookup: BoundsLookup, example: int, group: int, members: Ints, bounds: NDArray[np.uint32]
) -> None:
    packed = lookup.packed
    run = packed.halves[packed.offsets[example, group] : packed.offsets[example, group + 1]]
    side_by_side = min(lookup.unbroken[group], len(run), len(members))
    for i in range(side_by_side):
        bounds[i] = run[i] << 16
    members, bounds = members[side_by_side:], bounds[side_by_side:]
    for i in range(len(members)):
        member = np.uint64(members[i])
        if members[i] <= example:
            bounds[i] = run[np.uint64(packed.rank[member])] << 16
        else:
            bounds[i] = (
                packed.halves[packed.offsets[member, packed.group[example]] + packed.rank[example]] << 16
            )


@lean_kernel
def unpack(lookup: BoundsLookup, example: int, slots: MemberSlots, bounds: NDArray[np.uint32]) -> None:
    """Fill in the bit pattern of an example's bound at each slot that is taken."""
    for group in range(len(slots.taken)):
        start = slots.starts[group]
        _unpack_run(lookup, example, group, slots.example[start : start + slots.taken[group]], bounds[start:])
