"""Bounds kept from one run to the next, since they depend on neither the teacher nor K.

Two bytes a pair are kept, with the examples, within a fixed budget and for one set of examples at a time.
"""

from threading import Lock
from weakref import WeakSet

import numpy as np

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import DistanceBounds, Singles, multiply_runs
from tcmviz.predictors.pairs.packed_bounds import PackedBounds, pack
from tcmviz.predictors.pairs.slots import groups_of, reserve_slots
from tcmviz.support.arrays import Ints
from tcmviz.support.progress import Progress

BUDGET_BYTES = 128 * 2**20
FEWEST_FEATURES = 48
"""With fewer, a bound is worked out about as quickly as it is looked up."""

_STRIP_ROWS = 256

_holders: WeakSet[Examples] = WeakSet()


class BoundsCache:
    """The bound for each pair of examples, worked out when first needed. Safe to share between threads."""

    def __init__(self, examples: Examples, bounder: DistanceBounds, group_count: int) -> None:
        everyone = np.arange(len(examples))
        groups = groups_of(examples, everyone, group_count)
        slots = reserve_slots(examples.objects, everyone, groups, group_count, bounder.scale)
        self.group_count, self._bounder = group_count, bounder
        self._starts, self._vectors = slots.starts, bounder.vectors[slots.example]
        self.packed = PackedBounds.empty(groups, group_count)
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
        halves = packed.halves[packed.offsets[example][packed.group[earlier]] + packed.rank[earlier]]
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


def bounds_cache_for(examples: Examples, bounder: DistanceBounds, group_count: int) -> BoundsCache | None:
    """None where a cache would not fit or would not pay."""
    count, features = examples.objects.shape
    if count * (count + 1) > BUDGET_BYTES or features < FEWEST_FEATURES:
        return None
    kept: BoundsCache | None = examples.derived.get(BoundsCache)
    if kept is None or kept.group_count != group_count:
        for holder in _holders.copy():
            holder.derived.pop(BoundsCache, None)
        _holders.add(examples)
        kept = examples.derived[BoundsCache] = BoundsCache(examples, bounder, group_count)
    return kept
