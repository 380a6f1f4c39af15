"""Scores a run by every criterion, at every checkpoint and δ. Importing this file loads the compiler."""

from collections.abc import Iterable

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import inline_kernel, kernel
from tcmviz.sweep.criteria import EMPTY, ERROR, EXCESS, FUZZINESS, MEASURED, SECOND_P, SIZE, UNCERTAIN

_TRUE, _FALSE, _LARGEST, _SECOND = range(4)
_LOOKUP_STEPS = 2048  # A power of two, so that scaling a p-value by it is exact.


@inline_kernel
def _levels_below(p_value: float, levels: Floats, lookup: Ints) -> int:
    """Count the levels at which a label is in the region. `lookup` skips most of the search."""
    count: int = lookup[int(p_value * _LOOKUP_STEPS)]
    while count < len(levels) and levels[count] < p_value:
        count += 1
    return count


@kernel
def _count(p_values: Floats, labels: Ints, ends: Ints, levels: Floats, lookup: Ints, counts: Ints) -> Floats:
    """Count each kind of p-value in `counts[kind, stretch, levels below it]`, and return their sums.

    A stretch is the trials between two checkpoints. The kinds are the true label's p-value, the false
    labels', the largest and the second largest.
    """
    sums = np.zeros((4, len(ends)))
    stretch = 0
    for trial in range(len(labels)):
        stretch += trial == ends[stretch]
        largest = second = 0.0
        for label in range(p_values.shape[1]):
            p_value, kind = p_values[trial, label], _TRUE if label == labels[trial] else _FALSE
            counts[kind, stretch, _levels_below(p_value, levels, lookup)] += 1
            sums[kind, stretch] += p_value
            largest, second = max(largest, p_value), max(second, min(largest, p_value))
        counts[_LARGEST, stretch, _levels_below(largest, levels, lookup)] += 1
        counts[_SECOND, stretch, _levels_below(second, levels, lookup)] += 1
        sums[_SECOND, stretch] += second
    return sums


@kernel
def _count_along(p_values: Floats, labels: Ints, ends: Ints, path: Floats, above: Ints, misses: Ints) -> None:
    """Count each kind of p-value that is above its own trial's level, in `above[kind, stretch]`."""
    stretch = 0
    for trial in range(len(labels)):
        stretch += trial == ends[stretch]
        size = 0
        for label in range(p_values.shape[1]):
            size += p_values[trial, label] > path[trial]
        is_held = p_values[trial, labels[trial]] > path[trial]
        above[_TRUE, stretch] += is_held
        above[_FALSE, stretch] += size - is_held
        above[_LARGEST, stretch] += size > 0
        above[_SECOND, stretch] += size > 1
        misses[labels[trial]] += not is_held


class Scorer:
    def __init__(self, checkpoints: tuple[int, ...], levels: Floats) -> None:
        self._ends, self._levels = np.array(checkpoints, dtype=np.int64), np.array(levels)
        self._lookup = np.searchsorted(levels, np.arange(_LOOKUP_STEPS + 1) / _LOOKUP_STEPS).astype(np.int64)

    def misses(self, p_values: Floats, labels: Ints) -> Ints:
        """Count how often each true label is left out of the region, with shape (labels, levels)."""
        first_wrong = np.searchsorted(self._levels, p_values[np.arange(len(labels)), labels])
        shape = (p_values.shape[1], len(self._levels) + 1)
        counts = np.bincount(labels * shape[1] + first_wrong, minlength=shape[0] * shape[1])
        return np.asarray(counts.reshape(shape).cumsum(axis=1)[:, :-1])

    def score(self, p_values: Floats, labels: Ints) -> Floats:
        """Return the means up to each checkpoint, with shape (criteria, checkpoints, levels)."""
        return self._means(*self._at_fixed_levels(p_values, labels))

    def along(self, paths: Iterable[Floats], p_values: Floats, labels: Ints) -> tuple[Floats, Ints]:
        """Return `score` and `misses` for an adaptive level, given its path over the trials from each δ."""
        above = np.zeros((len(self._levels), 4, len(self._ends)), dtype=np.int64)
        misses = np.zeros((len(self._levels), p_values.shape[1]), dtype=np.int64)
        for column, path in enumerate(paths):
            _count_along(p_values, labels, self._ends, path, above[column], misses[column])
        _, sums = self._at_fixed_levels(p_values, labels)
        return self._means(np.moveaxis(above, 0, -1).cumsum(axis=1), sums), misses.T

    def _at_fixed_levels(self, p_values: Floats, labels: Ints) -> tuple[Ints, Floats]:
        """Count the p-values of each kind above each level, and sum them, up to each checkpoint."""
        counts = np.zeros((4, len(self._ends), len(self._levels) + 1), dtype=np.int64)
        sums = _count(p_values, labels, self._ends, self._levels, self._lookup, counts).cumsum(axis=1)
        at_most = counts.cumsum(axis=2).cumsum(axis=1)
        return at_most[..., -1:] - at_most[..., :-1], sums

    def _means(self, above: Ints, sums: Floats) -> Floats:
        trials = self._ends[:, None]
        totals = {
            ERROR: trials - above[_TRUE],
            UNCERTAIN: above[_SECOND],
            EMPTY: trials - above[_LARGEST],
            SIZE: above[_TRUE] + above[_FALSE],
            EXCESS: above[_FALSE],
            FUZZINESS: sums[_FALSE, :, None],
            SECOND_P: sums[_SECOND, :, None],
        }
        means = np.empty((len(MEASURED), *above.shape[1:]))
        for row, criterion in zip(means, MEASURED, strict=True):
            np.divide(totals[criterion], trials, out=row)
        return means
