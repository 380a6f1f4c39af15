"""Keeps the bound for every pair of examples, so that a run with another teacher need not multiply again.

`bounds_cache_for` decides whether a cache is worth having. A `BoundsCache` fills its `PackedBounds` as far as
a run has come, and a kernel calls `unpack` to fetch the bounds from one example to the members.
"""

from threading import Lock
from typing import NamedTuple, Self
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.measure import NO_EXAMPLES, Examples
from tcmviz.predictors.pairs.bounds import DistanceBounds, Singles, multiply_shelves
from tcmviz.predictors.pairs.shortlist import MemberSlots, shelves_of
from tcmviz.support.arrays import Ints
from tcmviz.support.compiled import at, lean_kernel, step
from tcmviz.support.progress import Progress

BUDGET_BYTES = 128 * 2**20
"""The most memory that the cache may take. Only one set of examples has a cache at a time."""
FEWEST_FEATURES = 48
"""With fewer features than this, a bound is worked out about as quickly as it is looked up."""

_STRIP_ROWS = 256

_examples_with_a_cache: WeakSet[Examples] = WeakSet()


class PackedBounds(NamedTuple):
    """A triangle of bounds, two bytes each.

    Each example has a row with its bounds to itself and to all earlier examples. The row has a part for each
    shelf, in which the examples are in the order of their trials.
    """

    halves: NDArray[np.uint16]
    """All the rows.

    A bound is kept as the upper 16 bits of its single-precision form, which rounds it down.
    """
    offsets: Ints
    """For each example, where each shelf's part of its row starts in `halves`, and then where the row ends.
    """
    shelf: Ints
    """The shelf of each example."""
    rank: Ints
    """For each example, how many earlier examples are on the same shelf."""

    @classmethod
    def empty(cls, shelves: Ints, shelf_count: int) -> Self:
        """Make room for the bounds between examples that are on these shelves."""
        lengths = np.cumsum(shelves[:, np.newaxis] == np.arange(shelf_count), axis=0)
        offsets = np.cumsum(np.pad(lengths, ((0, 0), (1, 0)))).reshape(len(shelves), shelf_count + 1)
        halves = np.empty(lengths.sum(), dtype=np.uint16)
        return cls(halves, offsets, shelves, lengths[np.arange(len(shelves)), shelves] - 1)


class BoundsLookup(NamedTuple):
    """The packed bounds, with what one growing bag needs to read them quickly."""

    packed: PackedBounds
    unbroken: Ints
    """For each shelf, how many of its first slots hold its first examples, in order and with none left out.

    The bounds to those members lie side by side in a row, so they are copied without looking each one up.
    """


NO_LOOKUP = BoundsLookup(PackedBounds.empty(NO_EXAMPLES, 1), NO_EXAMPLES)
"""Stands in where there is no cache, since a kernel's arguments must always have the same types."""


@lean_kernel
def pack(packed: PackedBounds, first: int, starts: Ints, strip: NDArray[np.int32]) -> None:
    """Store the rows of consecutive examples, from example `first` on.

    `strip` has a row of bounds for each, viewed as integers. Each shelf's columns begin at its entry of
    `starts`.
    """
    for row in range(len(strip)):
        offsets = packed.offsets[first + row]
        for shelf in range(len(offsets) - 1):
            source, part = strip[row, starts[shelf] :], packed.halves[offsets[shelf] : offsets[shelf + 1]]
            for i in range(len(part)):
                part[i] = max(source[i], np.int32(0)) >> 16


@step
def _unpack_shelf(
    lookup: BoundsLookup, example: int, shelf: int, members: Ints, bounds: NDArray[np.uint32]
) -> None:
    """Fetch the bounds from an example to one shelf's members.

    That to a later example is in the later row.
    """
    packed = lookup.packed
    part = packed.halves[packed.offsets[example, shelf] : packed.offsets[example, shelf + 1]]
    unbroken = lookup.unbroken[shelf]
    while unbroken < len(members) and packed.rank[members[unbroken]] == unbroken:
        unbroken += 1
    lookup.unbroken[shelf], side_by_side = unbroken, min(unbroken, len(part))
    for i in range(side_by_side):
        bounds[i] = part[i] << 16
    members, bounds = members[side_by_side:], bounds[side_by_side:]
    for i in range(len(members)):
        member = at(members[i])
        if members[i] <= example:
            bounds[i] = part[at(packed.rank[member])] << 16
        else:
            bounds[i] = (
                packed.halves[packed.offsets[member, packed.shelf[example]] + packed.rank[example]] << 16
            )


@lean_kernel
def unpack(lookup: BoundsLookup, example: int, slots: MemberSlots, bounds: NDArray[np.uint32]) -> None:
    """Fetch the bound from an example to the member in each slot. `bounds` is viewed as integers."""
    for shelf in range(len(slots.taken)):
        start = slots.starts[shelf]
        _unpack_shelf(
            lookup, example, shelf, slots.example[start : start + slots.taken[shelf]], bounds[start:]
        )


class BoundsCache:
    """Works out the rows of a `PackedBounds` when they are first needed. Threads may share it."""

    def __init__(self, examples: Examples, bounder: DistanceBounds, shelf_count: int) -> None:
        shelves = shelves_of(examples, np.arange(len(examples)), shelf_count)
        self.shelf_count, self._bounder = shelf_count, bounder
        self._starts = np.append(0, np.cumsum(np.bincount(shelves, minlength=shelf_count)))
        self._vectors = bounder.vectors[np.argsort(shelves, kind="stable")]
        self.packed = PackedBounds.empty(shelves, shelf_count)
        self.nbytes = self.packed.halves.nbytes
        self._finished, self._lock = 0, Lock()

    def extend_to(self, last_example: int, progress: Progress) -> None:
        """Make sure that the rows up to this example's have been worked out."""
        while self._finished <= last_example:
            with self._lock:
                if self._finished <= last_example:  # Another thread may have got there first.
                    self._add_strip(progress)

    def bounds_from(self, example: int, earlier: Ints) -> Singles | None:
        """Return the bounds from an example to some earlier ones, or None if its row is not ready yet."""
        if example >= self._finished:
            return None
        packed = self.packed
        halves = packed.halves[packed.offsets[example][packed.shelf[earlier]] + packed.rank[earlier]]
        bounds: Singles = (halves.astype(np.uint32) << 16).view(np.float32)
        return bounds

    def _add_strip(self, progress: Progress) -> None:
        """Work out the next few rows with one matrix product for each shelf."""
        first, end = self._finished, min(self._finished + _STRIP_ROWS, len(self._vectors))
        strip = np.empty((end - first, len(self._vectors)), dtype=np.float32)
        ends = self._starts[:-1] + np.diff(self.packed.offsets[end - 1])
        query_vectors = self._bounder.query_vectors_at(slice(first, end))
        multiply_shelves(query_vectors, self._vectors, self._starts, ends, strip, progress)
        pack(self.packed, first, self._starts, strip.view(np.int32))
        self._finished = end


def bounds_cache_for(examples: Examples, bounder: DistanceBounds, shelf_count: int) -> BoundsCache | None:
    """Return the cache of these examples, or None if it would be too large or would save no time."""
    count, features = examples.objects.shape
    if count * (count + 1) > BUDGET_BYTES or features < FEWEST_FEATURES:
        return None
    kept: BoundsCache | None = examples.derived.get(BoundsCache)
    if kept is None or kept.shelf_count != shelf_count:
        for holder in _examples_with_a_cache.copy():
            holder.derived.pop(BoundsCache, None)
        _examples_with_a_cache.add(examples)
        kept = examples.derived[BoundsCache] = BoundsCache(examples, bounder, shelf_count)
    return kept
