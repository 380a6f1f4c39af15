"""How cached bounds are laid out, two bytes each, and how one new object's are fetched."""

from threading import Lock
from typing import NamedTuple, Self
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import DistanceBounds, Singles, multiply_runs
from tcmviz.predictors.pairs.shortlist import MemberSlots, shelves_of
from tcmviz.support.arrays import Ints
from tcmviz.support.compiled import lean_kernel, step
from tcmviz.support.progress import Progress


class PackedBounds(NamedTuple):
    """An example's row holds its bounds to all examples up to itself, one shelf after another."""

    halves: NDArray[np.uint16]
    """The upper half of a positive single-precision number is that number rounded down."""
    offsets: Ints
    """By example: where each shelf's run starts in `halves`, and where the row ends."""
    shelf: Ints
    rank: Ints
    """By example: how many of its shelf come before it."""

    @classmethod
    def empty(cls, shelves: Ints, shelf_count: int) -> Self:
        """Room for examples in these shelves."""
        run_lengths = np.cumsum(shelves[:, np.newaxis] == np.arange(shelf_count), axis=0)
        offsets = np.cumsum(np.pad(run_lengths, ((0, 0), (1, 0)))).reshape(len(shelves), shelf_count + 1)
        halves = np.empty(run_lengths.sum(), dtype=np.uint16)
        return cls(halves, offsets, shelves, run_lengths[np.arange(len(shelves)), shelves] - 1)


class BoundsLookup(NamedTuple):
    """Where the members of one bag find their packed bounds."""

    packed: PackedBounds
    unbroken: Ints
    """By shelf: how many of its first slots go to its first examples, whose bounds lie side by side."""


_NOBODY = np.empty(0, dtype=np.int64)
NO_LOOKUP = BoundsLookup(PackedBounds.empty(_NOBODY, 1), _NOBODY)


@lean_kernel
def pack(packed: PackedBounds, first: int, starts: Ints, strip: NDArray[np.int32]) -> None:
    """Pack the bit patterns of the bounds of consecutive examples. Each shelf's columns have a start."""
    for row in range(len(strip)):
        offsets = packed.offsets[first + row]
        for shelf in range(len(offsets) - 1):
            source, run = strip[row, starts[shelf] :], packed.halves[offsets[shelf] : offsets[shelf + 1]]
            for i in range(len(run)):
                run[i] = max(source[i], np.int32(0)) >> 16


@step
def _unpack_run(
    lookup: BoundsLookup, example: int, shelf: int, members: Ints, bounds: NDArray[np.uint32]
) -> None:
    packed = lookup.packed
    run = packed.halves[packed.offsets[example, shelf] : packed.offsets[example, shelf + 1]]
    unbroken = lookup.unbroken[shelf]
    while unbroken < len(members) and packed.rank[members[unbroken]] == unbroken:
        unbroken += 1
    lookup.unbroken[shelf], side_by_side = unbroken, min(unbroken, len(run))
    for i in range(side_by_side):
        bounds[i] = run[i] << 16
    members, bounds = members[side_by_side:], bounds[side_by_side:]
    for i in range(len(members)):
        member = np.uint64(members[i])
        if members[i] <= example:
            bounds[i] = run[np.uint64(packed.rank[member])] << 16
        else:
            bounds[i] = (
                packed.halves[packed.offsets[member, packed.shelf[example]] + packed.rank[example]] << 16
            )


@lean_kernel
def unpack(lookup: BoundsLookup, example: int, slots: MemberSlots, bounds: NDArray[np.uint32]) -> None:
    """Fill in the bit pattern of an example's bound at each slot that is taken."""
    for shelf in range(len(slots.taken)):
        start = slots.starts[shelf]
        _unpack_run(lookup, example, shelf, slots.example[start : start + slots.taken[shelf]], bounds[start:])


BUDGET_BYTES = 128 * 2**20
FEWEST_FEATURES = 48
"""With fewer, a bound is worked out about as quickly as it is looked up."""

_STRIP_ROWS = 256

_holders: WeakSet[Examples] = WeakSet()


class BoundsCache:
    """The bound for each pair of examples, worked out when first needed. Safe to share between threads."""

    def __init__(self, examples: Examples, bounder: DistanceBounds, shelf_count: int) -> None:
        shelves = shelves_of(examples, np.arange(len(examples)), shelf_count)
        self.shelf_count, self._bounder = shelf_count, bounder
        self._starts = np.append(0, np.cumsum(np.bincount(shelves, minlength=shelf_count)))
        self._vectors = bounder.vectors[np.argsort(shelves, kind="stable")]
        self.packed = PackedBounds.empty(shelves, shelf_count)
        self.nbytes = self.packed.halves.nbytes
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
        packed = self.packed
        halves = packed.halves[packed.offsets[example][packed.shelf[earlier]] + packed.rank[earlier]]
        bounds: Singles = (halves.astype(np.uint32) << 16).view(np.float32)
        return bounds

    def _add_strip(self, progress: Progress) -> None:
        first, end = self._finished, min(self._finished + _STRIP_ROWS, len(self._vectors))
        strip = np.empty((end - first, len(self._vectors)), dtype=np.float32)
        ends = self._starts[:-1] + np.diff(self.packed.offsets[end - 1])
        query_vectors = self._bounder.query_vectors_at(slice(first, end))
        multiply_runs(query_vectors, self._vectors, self._starts, ends, strip, progress)
        pack(self.packed, first, self._starts, strip.view(np.int32))
        self._finished = end


def bounds_cache_for(examples: Examples, bounder: DistanceBounds, shelf_count: int) -> BoundsCache | None:
    """None where a cache would not fit or would not pay."""
    count, features = examples.objects.shape
    if count * (count + 1) > BUDGET_BYTES or features < FEWEST_FEATURES:
        return None
    kept: BoundsCache | None = examples.derived.get(BoundsCache)
    if kept is None or kept.shelf_count != shelf_count:
        for holder in _holders.copy():
            holder.derived.pop(BoundsCache, None)
        _holders.add(examples)
        kept = examples.derived[BoundsCache] = BoundsCache(examples, bounder, shelf_count)
    return kept
