"""Counts up to any trial, in a time that does not grow with the run."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tcmviz.support.arrays import Bools, Ints

_MOST_BLOCKS = 256
_LOW_BITS = np.array([2**bits - 1 for bits in range(64)], dtype=np.uint64)


class RunningCount:
    """How many of the first t flags are set. Built in one pass over bits; each answer is O(1)."""

    def __init__(self, flags: Bools) -> None:
        packed = np.zeros(8 * (len(flags) // 64 + 1), dtype=np.uint8)
        packed[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
        self._words = packed.view("<u8")
        self._before = np.append(0, np.cumsum(np.bitwise_count(self._words), dtype=np.int64))

    def upto(self, trials: ArrayLike) -> Ints:
        counts = np.asarray(trials, dtype=np.int64)
        word = counts >> 6
        return np.asarray(self._before[word] + np.bitwise_count(self._words[word] & _LOW_BITS[counts & 63]))

    def at(self, trial: int) -> int:
        return int(self.upto(trial))


class RunningHistogram:
    """How many of the first t items fall in each bin. An answer scans at most 1/256 of a long run."""

    def __init__(self, bins: NDArray[np.integer], bin_count: int) -> None:
        self._bins, self._bin_count = bins, bin_count
        self._block = max(4096, len(bins) // _MOST_BLOCKS)
        self._before = np.zeros((len(bins) // self._block + 1, bin_count), dtype=np.int64)
        for block in range(1, len(self._before)):
            self._before[block] = self._add(block - 1, block * self._block)

    def _add(self, block: int, stop: int) -> Ints:
        rest = np.bincount(self._bins[block * self._block : stop], minlength=self._bin_count)
        return np.asarray(self._before[block] + rest)

    def upto(self, trial: int) -> Ints:
        return self._add(trial // self._block, trial)
