"""The pointwise 95% band for the number of errors, under the teacher in force."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.support.arrays import Floats, Ints
from tcmviz.teachers.timetable import Timetable

_TAIL = 0.025
NORMAL_QUANTILE = 1.96
_LOG_RARITIES = np.linspace(np.log(1e-4), np.log(0.5), 16)


def variance_inflation(timetable: Timetable, significance: float) -> Floats:
    """Var(Err_n) over its binomial value, for n = 1, 2, …: an approximation, checked by simulation.

    A trial is independent of a later one whose bag holds its label, or has been emptied since. Any other
    pair shares a bag, and covaries like quantiles of nested samples; the weight damps that for small bags.
    """
    known = timetable.bag_sizes[:-1]
    expected_rare = min(significance, 1 - significance) * known
    weight = expected_rare / (1 + expected_rare)
    still_unknown = weight - np.bincount(timetable.shares_bag_until, weight, len(weight))
    covariance = np.append(0, np.cumsum(still_unknown[:-1])) / (known + 2)
    return np.asarray(1 + 2 * np.maximum(np.cumsum(covariance), 0) / np.arange(1, len(known) + 1))


def error_band(timetable: Timetable, significance: float, trials: int) -> tuple[int, int]:
    """The fewest and most errors inside the band after this many trials."""
    low, high = (
        binomial_band(significance, trials)
        if timetable.is_ideal
        else _normal_band(trials, significance, variance_inflation(timetable, significance)[trials - 1])
    )
    return int(low), int(high)


class BandTable:
    """`error_band` for many trials or levels at once, interpolated so that a frame never scans the run."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable
        self._checkpoints = np.unique(np.geomspace(1, len(timetable), 1500).round().astype(np.int64))

    @property
    def exact(self) -> bool:
        """Only the ideal teacher's errors are independent, which makes the band binomial."""
        return self.timetable.is_ideal

    @cached_property
    def _excess(self) -> Floats:
        rarities, places = np.exp(_LOG_RARITIES), self._checkpoints - 1
        table = np.array([variance_inflation(self.timetable, rarity)[places] for rarity in rarities])
        return np.asarray(np.log(table - 1 + 1e-12))

    def inflation(self, significance: ArrayLike, trials: ArrayLike) -> Floats:
        """`variance_inflation`, with levels and trials broadcast against each other."""
        levels, counts = np.broadcast_arrays(np.asarray(significance, float), np.asarray(trials))
        if self.exact:
            return np.ones(levels.shape)
        rarity = np.log(np.maximum(np.minimum(levels, 1 - levels), 1e-12))
        row, down = _between(rarity, _LOG_RARITIES)
        column, across = _between(counts, self._checkpoints)
        next_row = np.minimum(row + 1, len(_LOG_RARITIES) - 1)
        following = np.minimum(column + 1, len(self._checkpoints) - 1)
        early, late = (
            np.exp(self._excess[row, at] * (1 - down) + self._excess[next_row, at] * down)
            for at in (column, following)
        )
        return np.asarray(1 + early + (late - early) * across)

    def limits(self, significance: ArrayLike, trials: ArrayLike) -> tuple[Ints, Ints]:
        if self.exact:
            return binomial_band(significance, trials)
        levels, counts = np.broadcast_arrays(np.asarray(significance, float), np.asarray(trials))
        return _normal_band(counts, levels, self.inflation(levels, counts))


def _between(values: Floats | Ints, knots: Floats | Ints) -> tuple[Ints, Floats]:
    fraction, whole = np.modf(np.interp(values, knots, np.arange(len(knots))))
    return whole.astype(np.int64), fraction


def _normal_band(trials: Ints | int, levels: Floats | float, inflation: Floats) -> tuple[Ints, Ints]:
    reach = NORMAL_QUANTILE * np.sqrt(trials * levels * (1 - levels) * inflation)
    low, high = np.round(trials * levels - reach), np.round(trials * levels + reach)
    return np.maximum(low, 0).astype(np.int64), np.minimum(high, trials).astype(np.int64)


def binomial_band(chance: ArrayLike, trials: ArrayLike) -> tuple[Ints, Ints]:
    """For independent events, such as the ideal teacher's errors."""
    levels, counts = np.broadcast_arrays(np.asarray(chance, float), np.asarray(trials))
    return (
        _binomial_quantile(counts, levels, _TAIL, -NORMAL_QUANTILE),
        _binomial_quantile(counts, levels, 1 - _TAIL, NORMAL_QUANTILE),
    )


def _binomial_quantile(trials: Ints, levels: Floats, share: float, normal: float) -> Ints:
    """Exact: a Cornish–Fisher guess, settled by the distribution function. scipy.stats is slow to load."""
    from scipy.special import bdtr

    skew = (1 - 2 * levels) * (normal**2 - 1) / 6
    guess = np.floor(trials * levels + normal * np.sqrt(trials * levels * (1 - levels)) + skew)
    quantile = np.clip(guess - 1, 0, trials).astype(np.int64)
    while (short := bdtr(quantile, trials, levels) < share).any():
        quantile = quantile + short
    return np.asarray(quantile)
