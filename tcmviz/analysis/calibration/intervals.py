"""95% intervals for error rates."""

import numpy as np

from tcmviz.analysis.band import NORMAL_QUANTILE
from tcmviz.support.arrays import Floats, Ints


def rate_interval(errors: Ints, trials: Ints, inflation: float) -> tuple[Floats, Floats]:
    """Wilson's interval, as if there were `inflation` times fewer trials. NaN where there are none."""
    rate, weight = shares_of(errors, trials), NORMAL_QUANTILE**2 * inflation / np.maximum(trials, 1)
    centre = (rate + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def joint_intervals(errors: Ints, trials: Ints, inflation: float) -> tuple[Floats, Floats]:
    """Intervals that hold for all the groups at once: Clopper and Pearson's, with Bonferroni's correction."""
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
    """NaN where the total is 0."""
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))
