"""Intervals and rankings from the spread between seeds.

They use whole seeds, not trials, because a lazy teacher makes the trials of one run depend on each other.
"""

from dataclasses import dataclass

import numpy as np

from tcmviz.support.arrays import Bools, Floats

RISK = 0.05
ROUNDING_ERROR = 1e-12


@dataclass(frozen=True, eq=False)
class Estimate:
    """Means with 95% intervals, whose ends are NaN after a single seed."""

    mean: Floats
    low: Floats
    high: Floats

    def within(self, floor: float, ceiling: float) -> "Estimate":
        return Estimate(self.mean, np.maximum(self.low, floor), np.minimum(self.high, ceiling))


def student_interval(
    mean: Floats, squares: Floats, seeds: int, risk: float = RISK, overlap: float = 0
) -> Estimate:
    """Return Student's interval, given the sum of the squared deviations from the mean.

    Seeds that split one table again and again share their rows, so more of them cannot shrink the interval
    to nothing. The correction of Nadeau and Bengio (2003) allows for that: `overlap` is the number of
    held-out rows over the number of other rows, and the mean's variance is (1 / seeds + overlap) · s².
    """
    from scipy.special import stdtrit

    if seeds < 2:
        return Estimate(mean, np.full_like(mean, np.nan), np.full_like(mean, np.nan))
    margin = stdtrit(seeds - 1, 1 - risk / 2) * np.sqrt(squares / (seeds - 1) * (1 / seeds + overlap))
    return Estimate(mean, mean - margin, mean + margin)


def mean_over_seeds(values: Floats, overlap: float = 0) -> Estimate:
    """Return the mean and its interval along the first axis, which has an entry for each seed."""
    return student_interval(values.mean(axis=0), len(values) * values.var(axis=0), len(values), RISK, overlap)


def log_log_slope(x: Floats, values: Floats) -> Estimate:
    """Fit the slope of each setting's log mean against log x. `values` has shape (seeds, settings, len(x)).

    One seed's values move together, so the interval is the delta method's, from the spread between seeds.
    It is all NaN for fewer than three x, or where a mean may be 0 or less, which has no logarithm.
    """
    means = mean_over_seeds(values)
    is_positive = (np.fmin(means.low, means.mean) > ROUNDING_ERROR).all(axis=1, keepdims=True)
    usable = np.where(is_positive & (len(x) > 2), means.mean, np.nan)
    centred = np.log(x) - np.log(x).mean()
    weights = centred / ((centred**2).sum() or 1)
    squares = len(values) * ((values / usable) @ weights).var(axis=0)
    return student_interval(np.log(usable) @ weights, squares, len(values))


@dataclass(frozen=True, eq=False)
class Ranking:
    best: int
    shortfall: Estimate
    """How much worse than the best each setting is, seed by seed. The intervals hold all at once."""
    contenders: Bools
    """Which settings may win at all: see `Criterion.contenders`."""
    identical: Bools
    """Which settings scored just as the best did at every seed."""

    @property
    def order(self) -> list[int]:
        """The settings, best first."""
        others = np.arange(len(self.contenders)) != self.best
        return [int(each) for each in np.lexsort([self.shortfall.mean, ~self.contenders, others])]

    @property
    def rivals(self) -> list[int]:
        """The other settings that paired differences cannot tell from the best."""
        close = ~(self.shortfall.low > 0)
        return [int(each) for each in np.flatnonzero(close) if each != self.best]


def best_of(losses: Floats, uncertain: Floats, contenders: Bools) -> tuple[int, Floats]:
    """Return the best contender, and how much worse than it each setting is at each seed.

    `losses` and `uncertain` have shape (seeds, settings), and less is better. A tie goes to the less
    uncertain setting. One that is no contender falls short by its extra share of uncertain regions.
    """
    means = [np.round(each.mean(axis=0), 12) for each in (uncertain, losses)]
    best = int(np.lexsort([*means, ~contenders])[0])
    return best, np.where(contenders, losses - losses[:, [best]], uncertain - uncertain[:, [best]])


def rank(
    losses: Floats, uncertain: Floats, contenders: Bools, resolution: float, overlap: float = 0
) -> Ranking:
    """Find the best as `best_of` does, and add intervals. `resolution` is the weight of one trial in a loss.

    The best is picked after seeing the data, so the risk is split over all pairs of settings (Bonferroni).
    """
    seeds, settings = losses.shape
    best, differences = best_of(losses, uncertain, contenders)
    identical = np.abs(differences).max(axis=0) < ROUNDING_ERROR
    # A few seeds of a short run can differ by the very same count. That is luck, not certainty.
    spread = differences.std(axis=0)
    spread[(spread < ROUNDING_ERROR) & ~identical] = resolution
    pairs = max(settings * (settings - 1) // 2, 1)
    shortfall = student_interval(differences.mean(axis=0), seeds * spread**2, seeds, RISK / pairs, overlap)
    return Ranking(best, shortfall, contenders, identical)
