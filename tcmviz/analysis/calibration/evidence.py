"""Bets against the promise of independent uniform p-values.

Each is the capital of a gambler who starts from 1 in a game that is fair if the promise holds. By Ville's
inequality it ever reaches 100 in at most 1% of runs, however often one looks, so it can follow a playhead.
All are given as logarithms to base 10.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.support.arrays import Floats, Ints

LOG_ODDS_SHIFTS = 2.0 ** np.arange(-5, 4)
"""How far from δ the rates lie that are bet on: from barely off to always wrong."""
CONCENTRATIONS = 10.0 ** np.arange(4)
"""How even the histograms are that are bet on: from lopsided to nearly flat."""


def rate_evidence(
    errors: ArrayLike, trials: ArrayLike, significance: float, *, too_many_only: bool = False
) -> Floats:
    """The mean likelihood ratio of other error rates against δ."""
    shifts = LOG_ODDS_SHIFTS if too_many_only else np.append(LOG_ODDS_SHIFTS, -LOG_ODDS_SHIFTS)
    cost_of_a_trial = np.log1p(significance * np.expm1(shifts))
    return _log10_of_mean(np.multiply.outer(errors, shifts) - np.multiply.outer(trials, cost_of_a_trial))


def histogram_evidence(counts: Ints) -> Floats:
    """The likelihood ratio of Dirichlet mixtures against a flat histogram. Bins are the last axis."""
    from scipy.special import gammaln

    bins, total = counts.shape[-1], counts.sum(axis=-1)[..., None]
    by_bin = gammaln(counts[..., None] + CONCENTRATIONS) - gammaln(CONCENTRATIONS)
    in_all = gammaln(total + bins * CONCENTRATIONS) - gammaln(bins * CONCENTRATIONS)
    return _log10_of_mean(by_bin.sum(axis=-2) - in_all + total * math.log(bins))


def _log10_of_mean(logs: Floats) -> Floats:
    return np.asarray((np.logaddexp.reduce(logs, axis=-1) - math.log(logs.shape[-1])) / math.log(10))


def capital_text(log10_capital: float) -> str:
    """Such as 0.31, 240 or 3×10^20."""
    if log10_capital < -2:
        return "under 0.01"
    if log10_capital >= 6:
        return f"{int(10 ** (log10_capital % 1))}×10^{int(log10_capital):,}"
    capital = 10**log10_capital
    return f"{math.floor(capital):,}" if capital >= 10 else f"{capital:.2g}"
