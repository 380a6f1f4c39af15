"""The counts of errors, uncertain regions and empty ones, at any δ and up to any trial.

`RunCounts` is what a frame reads. It rests on two running totals, which answer in a time that does not grow
with the run, so the playhead can move freely.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tcmviz.analysis.band import BandTable
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Bools, Floats, Ints, SmallInt, largest_in_rows

_MOST_BLOCKS = 256
_LOW_BITS = np.array([2**bits - 1 for bits in range(64)], dtype=np.uint64)
_STEPS = 400
_LEVELS_REMEMBERED = 8
_LARGEST_KEPT = 100

LEVELS = (np.arange(_STEPS + 1) / _STEPS) ** 2
"""The values of δ at which curves over all δ are drawn. They crowd towards 0, where the interest is."""


def _packed(flags: Bools) -> NDArray[np.uint64]:
    packed = np.zeros(8 * (len(flags) // 64 + 1), dtype=np.uint8)
    packed[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    return packed.view("<u8")


class RunningCount:
    """Says how many of the first t flags are set, in constant time, once it has packed them in bits."""

    def __init__(self, flags: Bools) -> None:
        self._hold(_packed(flags))

    @classmethod
    def of_packed(cls, words: NDArray[np.uint64]) -> Self:
        """Count many series at once. Each lies along the last axis, already packed."""
        count = cls.__new__(cls)
        count._hold(words)
        return count

    def _hold(self, words: NDArray[np.uint64]) -> None:
        ones = np.bitwise_count(words)
        self._words, self._before = words, np.cumsum(ones, axis=-1, dtype=np.int64) - ones

    def upto(self, trials: ArrayLike) -> Ints:
        counts = np.asarray(trials, dtype=np.int64)
        word = counts >> 6
        within = np.bitwise_count(self._words[..., word] & _LOW_BITS[counts & 63])
        return np.asarray(self._before[..., word] + within)

    def at(self, trial: int) -> int:
        return int(self.upto(trial))

    def recent_rates(self, ends: Ints, width: int) -> Floats:
        """Return the share of set flags among the `width` up to each end, or among all if there are fewer."""
        starts = np.maximum(ends - width, 0)
        return np.asarray((self.upto(ends) - self.upto(starts)) / (ends - starts))


class RunningHistogram:
    """Says how many of the first t items fall in each bin or, given `weights`, what they weigh.

    Totals are kept at the end of each block of items, so an answer scans only a part of one block.
    The items are their own bins, unless `bins_of` finds those afresh, which saves keeping millions of them.
    """

    def __init__(
        self,
        items: NDArray[Any],
        bin_count: int,
        weights: Ints | None = None,
        bins_of: Callable[[NDArray[Any]], NDArray[np.integer]] = np.asarray,
    ) -> None:
        self._items, self._bins_of, self._bin_count, self._weights = items, bins_of, bin_count, weights
        self._block = max(4096, len(items) // _MOST_BLOCKS)
        self._before = np.zeros((len(items) // self._block + 1, bin_count), dtype=np.int64)
        for block in range(1, len(self._before)):
            self._before[block] = self._add(block - 1, block * self._block)

    def _add(self, block: int, stop: int) -> Ints:
        rest = slice(block * self._block, stop)
        weights = None if self._weights is None else self._weights[rest]
        counts = np.bincount(self._bins_of(self._items[rest]), weights, self._bin_count)
        return np.asarray(self._before[block] + counts, dtype=np.int64)

    def upto(self, trial: int) -> Ints:
        return self._add(trial // self._block, trial)


class AdaptiveShares:
    """Says what share of the first t trials have each of some flags, at every δ, under the adaptive level.

    At a fixed level one histogram of the p-values serves every δ. An adaptive level takes a path of its own
    from each δ, so some of `LEVELS` are counted exactly, fewer in a longer run, and the rest interpolated.
    """

    def __init__(self, trace: Trace, flags_at: Callable[[Floats], Sequence[Bools]]) -> None:
        """`flags_at` is given each trial's level, and returns the flags to count."""
        assert trace.adaptive
        self._deltas = LEVELS[:: 2 if len(trace) <= 20_000 else 4 if len(trace) <= 200_000 else 10]
        paths = (trace.adaptive.fresh_levels(delta)[:-1] for delta in self._deltas)
        self._counts = RunningCount.of_packed(np.array([[*map(_packed, flags_at(each))] for each in paths]))

    def upto(self, trial: int) -> list[Floats]:
        """Return the share of each flag, at each of `LEVELS`."""
        return [np.interp(LEVELS, self._deltas, each / trial) for each in self._counts.upto(trial).T]


@dataclass(frozen=True)
class Counts:
    """The running counts of a run at one δ."""

    errors: RunningCount
    uncertain: RunningCount
    empty: RunningCount


@dataclass(frozen=True, eq=False)
class Shares:
    """The shares of the trials so far that are errors, uncertain and empty, at each of `LEVELS`."""

    errors: Floats
    uncertain: Floats
    empty: Floats


class RunCounts:
    """A trace, with the totals that make it quick to draw."""

    def __init__(self, trace: Trace, band: BandTable | None = None) -> None:
        """Reuse the `band` of an earlier part of the same run, unless a restart has changed its timetable."""
        self.trace = trace
        self.band = band if band and band.timetable is trace.timetable else BandTable(trace.timetable)
        self._counts: dict[float, Counts] = {}
        self._largest: Floats | None = None
        """With hundreds of labels, once prepared: the largest p-values of each trial."""
        self._sizes: tuple[float, Ints] | None = None
        self._memberships: tuple[float, RunningCount] | None = None

    def counts(self, delta: float) -> Counts:
        """Return the running counts at this δ. A new δ takes one pass over the run, and a recent one none."""
        counts = self._counts.pop(delta, None)
        if counts is None:
            flags = (self.trace.errors, self.trace.uncertain, self.trace.empty)
            counts = Counts(*(RunningCount(of(delta)) for of in flags))
        self._counts = {**dict(list(self._counts.items())[-_LEVELS_REMEMBERED:]), delta: counts}
        return counts

    def sizes(self, delta: float) -> Ints:
        """Return the size of every region. Those of the latest δ are kept, since many panels ask."""
        kept = self._sizes
        if kept is None or kept[0] != delta:
            kept = self._sizes = delta, self._count_sizes(delta)
        return kept[1]

    def _count_sizes(self, delta: float) -> Ints:
        """Count among each trial's largest p-values, and look at the rest only where all those are in."""
        if self._largest is not None:
            levels = self.trace.levels(delta)
            sizes: Ints = np.count_nonzero(in_region(self._largest, levels), axis=1)
            larger = np.flatnonzero(sizes == _LARGEST_KEPT)
            if len(larger) < len(sizes) / 8:
                sizes[larger] = np.count_nonzero(
                    in_region(self.trace.p_values[larger], levels[larger]), axis=1
                )
                return sizes
        return self.trace.sizes(delta)

    def mean_size(self, delta: float, trial: int) -> float:
        """Return the mean size of the first `trial` regions, of which there must be at least one."""
        if self._largest is not None:
            return float(self.sizes(delta)[:trial].mean())
        kept = self._memberships
        if kept is None or kept[0] != delta:
            flags = in_region(self.trace.p_values, self.trace.levels(delta)).ravel()
            kept = self._memberships = delta, RunningCount(flags)
        return kept[1].at(trial * len(self.trace.label_names)) / trial

    @cached_property
    def _histograms(self) -> list[RunningHistogram]:
        return [
            RunningHistogram(np.ceil(np.sqrt(p) * _STEPS).astype(SmallInt), _STEPS + 1)
            for p in (self.trace.true_p, self.trace.second_p, self.trace.largest_p)
        ]

    @cached_property
    def _adaptive_shares(self) -> AdaptiveShares:
        trace = self.trace
        p_values = (trace.true_p, trace.second_p, trace.largest_p)
        return AdaptiveShares(trace, lambda levels: [~in_region(each, levels) for each in p_values])

    def shares(self, trial: int) -> Shares:
        """Return the shares among the first `trial` trials, of which there must be at least one."""
        if self.trace.adaptive:
            true, second, largest = self._adaptive_shares.upto(trial)
        else:
            true, second, largest = (np.cumsum(each.upto(trial)) / trial for each in self._histograms)
        return Shares(true, 1 - second, largest)

    def prepare(self) -> None:
        """Do now, on a background thread, what the first frame would otherwise wait for."""
        if len(self.trace):
            self.shares(1)
            self.band.limits(0.5, 1)
            teacher_bias(self.trace)
        if self.trace.finished and len(self.trace.label_names) > 3 * _LARGEST_KEPT:
            self._largest = largest_in_rows(self.trace.p_values, _LARGEST_KEPT)
