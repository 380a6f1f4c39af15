"""Intervals over seeds. Seeds are independent even where a lazy teacher makes a run's trials dependent."""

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


def student_interval(mean: Floats, squares: Floats, seeds: int, risk: float = RISK) -> Estimate:
    """`squares` is the sum of the squared deviations from the mean."""
    from scipy.special import stdtrit

    if seeds < 2:
        return Estimate(mean, np.full_like(mean, np.nan), np.full_like(mean, np.nan))
    margin = stdtrit(seeds - 1, 1 - risk / 2) * np.sqrt(squares / (seeds * (seeds - 1)))
    return Estimate(mean, mean - margin, mean + margin)


def mean_over_seeds(values: Floats) -> Estimate:
    """`values` has shape (seeds, settings)."""
    return student_interval(values.mean(axis=0), len(values) * values.var(axis=0), len(values))


def log_log_slope(x: Floats, values: Floats) -> Estimate:
    """Of each setting's mean against x, by least squares. `values` has shape (seeds, settings, len(x)).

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
        close = self.contenders & ~(self.shortfall.low > 0)
        return [int(each) for each in np.flatnonzero(close) if each != self.best]


def best_of(losses: Floats, uncertain: Floats, contenders: Bools) -> tuple[int, Floats]:
    """The best contender, and how much worse each setting is: one that is no contender, in uncertainty.

    Both arrays have shape (seeds, settings), and less is better. A tie goes to the less uncertain.
    """
    means = [np.round(each.mean(axis=0), 12) for each in (uncertain, losses)]
    best = int(np.lexsort([*means, ~contenders])[0])
    return best, np.where(contenders, losses - losses[:, [best]], uncertain - uncertain[:, [best]])


def rank(losses: Floats, uncertain: Floats, contenders: Bools, resolution: float) -> Ranking:
    """As `best_of`, with intervals. `resolution` is one trial's weight.

    The best is picked after seeing the data, so the risk is split over all pairs of settings (Bonferroni).
    """
    seeds, settings = losses.shape
    best, differences = best_of(losses, uncertain, contenders)
    identical = np.abs(differences).max(axis=0) < ROUNDING_ERROR
    # A few seeds of a short run can differ by the very same count. That is luck, not certainty.
    spread = differences.std(axis=0)
    spread[(spread < ROUNDING_ERROR) & ~identical] = resolution
    pairs = max(settings * (settings - 1) // 2, 1)
    shortfall = student_interval(differences.mean(axis=0), seeds * spread**2, seeds, RISK / pairs)
    return Ranking(best, shortfall, contenders, identical)
