"""Makes shortlists for a large bag with few features, without ever storing the bounds that it rules out.

With few features a bound is quicker to work out than to write to memory and read again. So the members'
vectors are kept in *tiles* of 64 slots, and `_sift` works out one tile's bounds for one query in the
processor's registers, and keeps only those that may matter. It does so for a *batch* of queries together, so
that each tile is fetched once for them all. `search_sieve` then turns a query's share into its shortlist.
"""

from typing import NamedTuple, Self

import numba  # noqa: F401 (two threads can deadlock if a submodule is the first part of it to be imported)
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from tcmviz.predictors.pairs.bounds import Singles
from tcmviz.predictors.pairs.bounds_cache import FEWEST_FEATURES
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, cutoff_for
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import at, fusing_step, int64, lean_kernel, step
from tcmviz.support.processor import aligned_zeros, local_singles

FEWEST_MEMBERS_A_SHELF = 2_000
"""With fewer members than this on the average shelf, a matrix product is as quick."""

_TILE, _BATCH = 64, 32


class Sieve(NamedTuple):
    """The members' vectors, a block of queries, and the members that one batch of those has caught."""

    tiles: Singles
    """The vector of each slot's member, by tile, by term, and by the slot's place in the tile."""
    query_vectors: Singles
    sifted: Ints
    """How many members each shelf had when the batch was sifted."""
    tile_bounds: Singles
    """For each query of the batch, its bounds to the tile in hand."""
    hits: Ints
    """The queries of the batch to which that tile may matter."""
    slots: NDArray[np.int32]
    """For each query of the batch, the slots that were caught. `bounds` has the bound of each."""
    bounds: Singles
    starts: Ints
    """For each query of the batch, where each shelf's slots start in its row, and then where the row ends."""
    cutoffs: Singles
    """For each query of the batch, the cutoff of each shelf."""
    next_cut: Ints
    """For each query of the batch, the length of its row at which the cutoff is next lowered."""

    @classmethod
    def empty(cls, tiles: Singles, slot_count: int, shelf_count: int) -> Self:
        return cls(
            tiles,
            query_vectors=np.empty((0, tiles.shape[1]), dtype=np.float32),
            sifted=np.empty(shelf_count, dtype=np.int64),
            tile_bounds=aligned_zeros((_BATCH, _TILE), np.float32),
            hits=np.empty(_BATCH, dtype=np.int64),
            slots=np.empty((_BATCH, slot_count), dtype=np.int32),
            bounds=np.empty((_BATCH, slot_count), dtype=np.float32),
            starts=np.zeros((_BATCH, shelf_count + 1), dtype=np.int64),
            cutoffs=np.empty((_BATCH, shelf_count), dtype=np.float32),
            next_cut=np.empty(_BATCH, dtype=np.int64),
        )


def is_worth_a_sieve(slots: MemberSlots) -> bool:
    is_large = len(slots.example) >= FEWEST_MEMBERS_A_SHELF * len(slots.taken)
    return is_large and slots.objects.shape[1] < FEWEST_FEATURES


def empty_tiles(slot_count: int, terms: int) -> Singles:
    """Make room for the vectors of this many slots, each with this many terms."""
    return aligned_zeros((-(-slot_count // _TILE), terms, _TILE), np.float32)


def put_in_tiles(tiles: Singles, seats: Ints, vectors: Singles) -> None:
    """Store the vectors of the members that have these slots."""
    tiles[seats // _TILE, :, seats % _TILE] = vectors


NO_SIEVE = Sieve.empty(empty_tiles(0, 0), 0, 0)
"""Stands in where there is no sieve, since a kernel's arguments must always have the same types."""


@fusing_step
def _multiply(query_vector: Singles, tile: Singles, reach: Singles, cutoff: float, bounds: Singles) -> bool:
    """Work out the bound from one query to each slot of a tile, and say whether any of them may matter."""
    sums, matters = local_singles(_TILE), False
    for place in range(_TILE):
        sums[place] = 0
    for term, factor in enumerate(query_vector):
        for place in range(_TILE):
            sums[place] += factor * tile[term, place]
    for place in range(_TILE):
        bounds[place] = sums[place]
        matters |= sums[place] <= max(cutoff, reach[place])
    return matters


@step
def _marks(bounds: Singles, reach: Singles, cutoff: float) -> int:
    """Return a bit for each slot of a tile that may matter. Halves of 32 bits are the quickest."""
    low = high = np.uint32(0)
    for place in range(32):
        bit, twin = np.uint32(1 << place), place + 32
        low = np.uint32(low | (bit if bounds[place] <= max(cutoff, reach[place]) else np.uint32(0)))
        high = np.uint32(high | (bit if bounds[twin] <= max(cutoff, reach[twin]) else np.uint32(0)))
    return int64(low) | int64(high) << 32


@step
def _catch(sieve: Sieve, row: int, shelf: int, first_slot: int, reach: Singles, on_shelf: int) -> None:
    """Append the slots of a tile that may matter to a query's row, if their bits are set in `on_shelf`."""
    bounds, cutoff, end = sieve.tile_bounds[row], sieve.cutoffs[row, shelf], sieve.starts[row, shelf + 1]
    marks = np.uint64(_marks(bounds, reach, cutoff) & on_shelf)
    while marks:
        place = trailing_zeros(marks)
        sieve.slots[row, at(end)], sieve.bounds[row, at(end)] = first_slot + int64(place), bounds[place]
        end += 1
        marks &= marks - np.uint64(1)
    sieve.starts[row, shelf + 1] = end


@lean_kernel
def _cut(sieve: Sieve, row: int, shelf: int, reach: Singles, k: int, slack: float, minima: Singles) -> None:
    """Lower a query's cutoff by the members caught so far, and let go of those that no longer matter."""
    start, end = sieve.starts[row, shelf], sieve.starts[row, shelf + 1]
    slots, bounds, kept = sieve.slots[row, start:end], sieve.bounds[row, start:end], 0
    cutoff = min(sieve.cutoffs[row, shelf], np.float32(cutoff_for(bounds, k, slack, minima)))
    for i in range(len(slots)):
        slot, bound = slots[i], bounds[i]
        slots[at(kept)], bounds[at(kept)] = slot, bound
        kept += (bound <= cutoff) | (bound <= reach[at(slot)])
    sieve.cutoffs[row, shelf], sieve.starts[row, shelf + 1] = cutoff, start + kept
    sieve.next_cut[row] = start + 2 * kept


@lean_kernel
def _sift(
    sieve: Sieve, slots: MemberSlots, shelf: int, batch: Singles, slack: Floats, k: int, minima: Singles
) -> None:
    """Catch the members of one shelf that may matter to each query of a batch."""
    reach = local_singles(_TILE)
    start, end = slots.starts[shelf], slots.starts[shelf] + slots.taken[shelf]
    sieve.sifted[shelf] = slots.taken[shelf]
    for row in range(len(batch)):
        sieve.starts[row, shelf + 1] = sieve.next_cut[row] = sieve.starts[row, shelf]
        sieve.cutoffs[row, shelf] = np.inf
    for first_slot in range(start - start % _TILE, end, _TILE):
        tile, on_shelf, hits = sieve.tiles[first_slot // _TILE], 0, 0
        for place in range(_TILE):
            is_member = start <= first_slot + place < end
            reach[place] = slots.reach[at(first_slot + place)] if is_member else -np.inf
            on_shelf |= int64(is_member) << place
        # This loop has no branch to guess wrong, so the processor works on several queries at once.
        for row in range(len(batch)):
            sieve.hits[at(hits)] = row
            hits += _multiply(batch[row], tile, reach, sieve.cutoffs[row, shelf], sieve.tile_bounds[row])
        for row in sieve.hits[:hits]:
            _catch(sieve, row, shelf, first_slot, reach, on_shelf)
            if sieve.starts[row, shelf + 1] > sieve.next_cut[row]:
                _cut(sieve, row, shelf, slots.reach, k, slack[row], minima)
    for row in range(len(batch)):
        _cut(sieve, row, shelf, slots.reach, k, slack[row], minima)


@lean_kernel
def search_sieve(
    sieve: Sieve, shortlist: Shortlist, slots: MemberSlots, bounds: Singles, slack: Floats, query: int, k: int
) -> None:
    """Make a shortlist as `make_shortlist` does, and fill in the bounds of those listed.

    The queries of a block must come in order. A reach never grows, so what was ruled out at the start of a
    batch stays ruled out. The few members that have joined since then are all listed, with a bound of 0.
    """
    row, length = query % _BATCH, 0
    for shelf in range(len(slots.taken)):
        if row == 0:
            batch = sieve.query_vectors[query : query + _BATCH]
            _sift(sieve, slots, shelf, batch, slack[query:], k, shortlist.minima)
        for i in range(sieve.starts[row, shelf], sieve.starts[row, shelf + 1]):
            slot = sieve.slots[row, i]
            shortlist.slots[length], bounds[slot] = slot, sieve.bounds[row, i]
            length += 1
        for slot in range(
            slots.starts[shelf] + sieve.sifted[shelf], slots.starts[shelf] + slots.taken[shelf]
        ):
            shortlist.slots[length], bounds[slot] = slot, 0
            length += 1
        shortlist.cutoffs[shelf], shortlist.starts[shelf + 1] = sieve.cutoffs[row, shelf], length
