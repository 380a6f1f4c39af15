"""The verdict's four checks, each a bet against the promise of independent, uniform p-values.

The evidence of a check is the capital of a gambler who starts from 1, in a game that is fair if the promise
holds. It is given as a logarithm to base 10. By Ville's inequality the capital ever reaches the alarm at 100
in at most 1% of runs, however often one looks, so it can follow a playhead. At any one δ the four checks
together therefore flag at most 4% of runs. That is exact, except for the error count under a teacher who is
not ideal, which rests on the band's approximate variance.
"""

import math
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.engine.online import LOG10_ALARM
from tcmviz.support.arrays import Floats, Ints

# A shared bag gives the error count heavier tails than a binomial of the same variance.
_ALLOWANCE_FOR_TAILS = 2
# An adaptive level wanders, so errors that it cannot see count only once they add this much of δ to the rate.
_UNSEEN_EXCESS = 0.5
LOG_ODDS_SHIFTS = 2.0 ** np.arange(-5, 4)
"""The error rates that are bet on lie this far from δ in log-odds, from barely off to always wrong."""
CONCENTRATIONS = 10.0 ** np.arange(4)
"""The histograms that are bet on have these Dirichlet concentrations, from lopsided to nearly flat."""


class Check(Enum):
    """The four checks, each under the name that a sentence gives it."""

    ERROR_COUNT = "error count"
    MARTINGALE = "martingale"
    UNIFORMITY = "uniformity"
    INDEPENDENCE = "independence"


def evidence_at(stats: CalibrationStats, delta: float, trials: Ints) -> dict[Check, Floats]:
    """Return the evidence of each check after each of these trials. The martingale gives its peak so far."""
    feedback = stats.feedback
    learned = feedback.learned(trials)
    return {
        Check.ERROR_COUNT: _error_count_evidence(stats, delta, trials),
        Check.MARTINGALE: feedback.peaks[learned],
        Check.UNIFORMITY: histogram_evidence(np.array([feedback.histogram.upto(each) for each in learned])),
        Check.INDEPENDENCE: rate_evidence(*stats.repeats(delta).upto(learned), delta),
    }


def flagged_at(stats: CalibrationStats, delta: float, trials: Ints) -> dict[Check, bool]:
    """Say whether each check raises its alarm at any of these trials."""
    evidence = evidence_at(stats, delta, trials)
    return {check: bool((each >= LOG10_ALARM).any()) for check, each in evidence.items()}


def _error_count_evidence(stats: CalibrationStats, delta: float, trials: Ints) -> Floats:
    """Bet on an error rate other than δ. Trials that share a bag err together, so they count as fewer.

    Under such a teacher too few errors are no evidence: a bag that barely outnumbers K can make none, even
    on i.i.d. data.
    """
    run_counts, discount = stats.run_counts, discount_at(stats, delta, trials)
    if adaptive := stats.trace.adaptive:
        # The level steers the revealed errors, so they prove nothing. Only the others can go astray unseen.
        unseen = trials - adaptive.known[trials]
        errors = run_counts.counts(delta).errors.upto(trials) - adaptive.errors(delta, trials)
        evidence = rate_evidence(errors / discount, unseen / discount, delta, too_many_only=True)
        return np.where(errors - delta * unseen > _UNSEEN_EXCESS * delta * trials, evidence, 0)
    return rate_evidence(
        run_counts.counts(delta).errors.upto(trials) / discount,
        trials / discount,
        delta,
        too_many_only=stats.trace.experiment.predictor.deterministic or not run_counts.band.exact,
    )


def discount_at(stats: CalibrationStats, delta: float, trials: Ints) -> Floats:
    """Return how many trials count as one in a bet on the errors, after each of these trials."""
    return np.asarray(1 + _ALLOWANCE_FOR_TAILS * (stats.run_counts.band.inflation(delta, trials) - 1))


def rate_evidence(
    errors: ArrayLike, trials: ArrayLike, delta: float, *, too_many_only: bool = False
) -> Floats:
    """Return the evidence in these counts of errors: the mean likelihood ratio of other rates against δ."""
    shifts = LOG_ODDS_SHIFTS if too_many_only else np.append(LOG_ODDS_SHIFTS, -LOG_ODDS_SHIFTS)
    cost_of_a_trial = np.log1p(delta * np.expm1(shifts))
    return _log10_of_mean(np.multiply.outer(errors, shifts) - np.multiply.outer(trials, cost_of_a_trial))


def histogram_evidence(counts: Ints) -> Floats:
    """Return the likelihood ratio of uneven histograms against a flat one. The bins are the last axis."""
    from scipy.special import gammaln

    bins, total = counts.shape[-1], counts.sum(axis=-1)[..., None]
    by_bin = gammaln(counts[..., None] + CONCENTRATIONS) - gammaln(CONCENTRATIONS)
    in_all = gammaln(total + bins * CONCENTRATIONS) - gammaln(bins * CONCENTRATIONS)
    return _log10_of_mean(by_bin.sum(axis=-2) - in_all + total * math.log(bins))


def _log10_of_mean(logs: Floats) -> Floats:
    return np.asarray((np.logaddexp.reduce(logs, axis=-1) - math.log(logs.shape[-1])) / math.log(10))


def capital_text(log10_capital: float) -> str:
    """Write a gambler's capital for a reader, as in 0.31, 240 or 3×10^20."""
    if log10_capital < -2:
        return "under 0.01"
    if log10_capital >= 6:
        return f"{int(10 ** (log10_capital % 1))}×10^{int(log10_capital):,}"
    capital = 10**log10_capital
    return f"{math.floor(capital):,}" if capital >= 10 else f"{capital:.2g}"
