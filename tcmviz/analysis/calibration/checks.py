"""The verdict's four checks. Each is a bet with an alarm at 100, so together they err in at most 4% of runs.

That holds at any one δ over a whole playback. It is exact but for the error count under a teacher that is
not ideal, which rests on the band's approximate variance.
"""

from enum import Enum

import numpy as np

from tcmviz.analysis.calibration.evidence import histogram_evidence, rate_evidence
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.engine.restarts import LOG10_ALARM
from tcmviz.support.arrays import Floats, Ints

# A shared bag gives the error count heavier tails than a binomial of the same variance.
_ALLOWANCE_FOR_TAILS = 2


class Check(Enum):
    ERROR_COUNT = "error count"
    MARTINGALE = "martingale"
    UNIFORMITY = "uniformity"
    INDEPENDENCE = "independence"


def evidence_at(stats: CalibrationStats, significance: float, trials: Ints) -> dict[Check, Floats]:
    """The log₁₀ of each bet's capital after these trials. The martingale's is its peak so far."""
    feedback = stats.feedback
    learned = feedback.learned(trials)
    return {
        Check.ERROR_COUNT: _error_count_evidence(stats, significance, trials),
        Check.MARTINGALE: feedback.peaks[learned],
        Check.UNIFORMITY: histogram_evidence(np.array([feedback.histogram.upto(each) for each in learned])),
        Check.INDEPENDENCE: rate_evidence(*stats.repeats(significance).upto(learned), significance),
    }


def flagged_at(stats: CalibrationStats, significance: float, trials: Ints) -> dict[Check, bool]:
    """Whether each check raises its alarm at any of these trials."""
    evidence = evidence_at(stats, significance, trials)
    return {check: bool((each >= LOG10_ALARM).any()) for check, each in evidence.items()}


def _error_count_evidence(stats: CalibrationStats, significance: float, trials: Ints) -> Floats:
    """Trials that share a bag err together, so they count as fewer.

    Too few errors are no evidence then: a bag that barely outnumbers K can make none, even on i.i.d. data.
    """
    run_counts = stats.run_counts
    discount = 1 + _ALLOWANCE_FOR_TAILS * (run_counts.band.inflation(significance, trials) - 1)
    return rate_evidence(
        run_counts.counts(significance).errors.upto(trials) / discount,
        trials / discount,
        significance,
        too_many_only=stats.trace.experiment.predictor.deterministic or not run_counts.band.exact,
    )
