"""How far a count of errors may stray from δ·n by chance: 95% bands, and intervals for error rates.

Under the ideal teacher errors are independent, and the bands are exactly binomial. Under any other teacher
they are normal approximations, whose variance comes from `variance_inflation`. A band is pointwise: it holds
95% of runs at any one trial, and a curve may leave it for a while.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.support.arrays import Floats, Ints
from tcmviz.teachers.timetable import Timetable

FEWEST_TO_TELL = 30
"""With fewer labels or trials than this, a test that passes says too little to be reported as passed."""

_TAIL = 0.025
NORMAL_QUANTILE = 1.96
_LOG_RARITIES = np.linspace(np.log(1e-4), np.log(0.5), 16)
_WIDTHS = [step * 10**power for power in range(1, 6) for step in (1, 2, 5)]
_RARITIES = np.geomspace(1e-4, 0.5, 6)
_KNOTS = 40


def variance_inflation(timetable: Timetable, delta: float, start: int = 0, stop: int | None = None) -> Floats:
    """Return how many times the binomial variance the error count has, over 1, 2, … trials from `start`.

    A trial is independent of a later one whose bag holds its label, or has been emptied since. Any other
    pair shares a bag, and their errors covary like the quantiles of nested samples. `weight` damps that
    for small bags. The result is an approximation, which tests/benchmarks checks by simulation.
    """
    known = timetable.bag_sizes[:-1][start:stop]
    shared_until = np.minimum(timetable.shares_bag_until[start:stop] - start, len(known) - 1)
    expected_rare = min(delta, 1 - delta) * known
    weight = expected_rare / (1 + expected_rare)
    still_unknown = weight - np.bincount(shared_until, weight, len(weight))
    covariance = np.append(0, np.cumsum(still_unknown[:-1])) / (known + 2)
    return np.asarray(1 + 2 * np.maximum(np.cumsum(covariance), 0) / np.arange(1, len(known) + 1))


def error_band(timetable: Timetable, delta: float, trials: int) -> tuple[int, int]:
    """Return the fewest and the most errors that lie inside the band after this many trials."""
    low, high = (
        binomial_band(delta, trials)
        if timetable.is_ideal
        else _normal_band(trials, delta, variance_inflation(timetable, delta)[trials - 1])
    )
    return int(low), int(high)


class BandTable:
    """The band of one run, for many trials and levels at once.

    The variance is worked out once on a grid and then interpolated, so that no frame has to scan the run.
    """

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable
        self._checkpoints = np.unique(np.geomspace(1, len(timetable), 1500).round().astype(np.int64))

    @property
    def exact(self) -> bool:
        """Whether the band is binomial, which it is only under the ideal teacher."""
        return self.timetable.is_ideal

    @cached_property
    def _excess(self) -> Floats:
        """The logarithm of the inflation less 1, by level and then by checkpoint."""
        rarities, places = np.exp(_LOG_RARITIES), self._checkpoints - 1
        table = np.array([variance_inflation(self.timetable, rarity)[places] for rarity in rarities])
        return np.asarray(np.log(table - 1 + 1e-12))

    def inflation(self, delta: ArrayLike, trials: ArrayLike) -> Floats:
        """Interpolate `variance_inflation`. The levels and the trials are broadcast against each other."""
        levels, counts = np.broadcast_arrays(np.asarray(delta, float), np.asarray(trials))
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

    def limits(self, delta: ArrayLike, trials: ArrayLike) -> tuple[Ints, Ints]:
        """Return the fewest and the most errors inside the band, broadcast as in `inflation`."""
        if self.exact:
            return binomial_band(delta, trials)
        levels, counts = np.broadcast_arrays(np.asarray(delta, float), np.asarray(trials))
        return _normal_band(counts, levels, self.inflation(levels, counts))


def _between(values: Floats | Ints, knots: Floats | Ints) -> tuple[Ints, Floats]:
    """Return the knot just below each value, and how far the value lies towards the next, from 0 to 1."""
    fraction, whole = np.modf(np.interp(values, knots, np.arange(len(knots))))
    return whole.astype(np.int64), fraction


def _normal_band(trials: Ints | int, levels: Floats | float, inflation: Floats) -> tuple[Ints, Ints]:
    reach = NORMAL_QUANTILE * np.sqrt(trials * levels * (1 - levels) * inflation)
    low, high = np.round(trials * levels - reach), np.round(trials * levels + reach)
    return np.maximum(low, 0).astype(np.int64), np.minimum(high, trials).astype(np.int64)


def binomial_band(chance: ArrayLike, trials: ArrayLike) -> tuple[Ints, Ints]:
    """Return the 95% band for a count of independent events, such as the ideal teacher's errors."""
    levels, counts = np.broadcast_arrays(np.asarray(chance, float), np.asarray(trials))
    return (
        _binomial_quantile(counts, levels, _TAIL, -NORMAL_QUANTILE),
        _binomial_quantile(counts, levels, 1 - _TAIL, NORMAL_QUANTILE),
    )


def _binomial_quantile(trials: Ints, levels: Floats, share: float, normal: float) -> Ints:
    """Find a quantile exactly: guess it by Cornish and Fisher's expansion, and step up to the answer.

    scipy.stats would do the same, but takes most of a second to import.
    """
    from scipy.special import bdtr

    skew = (1 - 2 * levels) * (normal**2 - 1) / 6
    guess = np.floor(trials * levels + normal * np.sqrt(trials * levels * (1 - levels)) + skew)
    quantile = np.clip(guess - 1, 0, trials).astype(np.int64)
    while (short := bdtr(quantile, trials, levels) < share).any():
        quantile = quantile + short
    return np.asarray(quantile)


def window_width(length: int) -> int:
    """Choose how many trials the moving window holds: a round number, usually at most a tenth of the run."""
    return max((width for width in _WIDTHS if 10 * width <= length), default=min(_WIDTHS[0], length))


class WindowBand:
    """The band for the error rate in a moving window, interpolated between a few windows and levels."""

    def __init__(self, timetable: Timetable, band: BandTable) -> None:
        self.width, self._band = window_width(len(timetable)), band
        ends = np.geomspace(self.width, len(timetable), 1 if band.exact else _KNOTS)
        self._ends = np.unique(ends.round().astype(np.int64))
        inflations = [
            [variance_inflation(timetable, rarity, end - self.width, end)[-1] for rarity in _RARITIES]
            for end in self._ends
        ]
        self._log_excess = np.log(np.array(inflations) - 1 + 1e-12)

    def limits(self, delta: float, ends: Ints) -> tuple[Floats, Floats]:
        """Return the lowest and highest rates in the band, for the windows that end at these trials."""
        sizes = np.minimum(ends, self.width)
        counts = np.array(self._band.limits(delta, sizes))
        if not self._band.exact:
            variance = sizes * delta * (1 - delta) * self._inflation(delta, ends)
            later = sizes * delta + np.outer([-1, 1], NORMAL_QUANTILE * np.sqrt(variance))
            counts = np.where(ends > self.width, np.clip(later.round(), 0, sizes), counts)
        low, high = counts / sizes
        return low, high

    def _inflation(self, delta: float, ends: Ints) -> Floats:
        rarity = np.log(min(delta, 1 - delta))
        at_knots = [np.interp(rarity, np.log(_RARITIES), excess) for excess in self._log_excess]
        return np.asarray(1 + np.interp(ends, self._ends, np.exp(at_knots)))


def rate_interval(errors: Ints, trials: Ints, inflation: float) -> tuple[Floats, Floats]:
    """Return Wilson's 95% interval, as if there were `inflation` times fewer trials, or NaN for none."""
    rate, weight = shares_of(errors, trials), NORMAL_QUANTILE**2 * inflation / np.maximum(trials, 1)
    centre = (rate + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def joint_intervals(errors: Ints, trials: Ints, inflation: float) -> tuple[Floats, Floats]:
    """Return Clopper and Pearson's intervals, widened by Bonferroni's rule to hold for all groups at once."""
    from scipy.special import betaincinv

    risk = 0.025 / max(int(np.count_nonzero(trials)), 1)
    wrong, right = errors / inflation, (trials - errors) / inflation
    low, high = betaincinv(wrong, right + 1, risk), betaincinv(wrong + 1, right, 1 - risk)
    return np.where(wrong > 0, low, 0.0), np.where(right > 0, high, 1.0)


def how_badly_missed(errors: Ints, trials: Ints) -> Floats:
    """Rank labels or groups by the lower end of their interval, so that 1 miss in 1 is not the worst.

    Among those without errors the commonest comes first, and one with no trials comes last.
    """
    lowest_rates = np.where(errors > 0, rate_interval(errors, trials, 1)[0], 0)
    return np.asarray(lowest_rates - 1e-9 / (1 + trials))


def shares_of(counts: Ints, totals: Ints) -> Floats:
    """Divide counts by their totals, giving NaN where a total is 0."""
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))
