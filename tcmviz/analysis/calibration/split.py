"""Split conformal prediction: once the labels stop, the error rate is set by the calibration examples."""

import math
from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.calibration.fan import Fan
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats
from tcmviz.teachers.conditions import stops_teaching


@dataclass(frozen=True, eq=False)
class SplitSpread:
    """The error rates of many runs after their last label, and the law Beta(a, b) of untied scores."""

    calibration_size: int
    after: int
    trials: int
    rates: Floats
    a: float
    b: float

    @property
    def exact(self) -> bool:
        """Smoothing mixes two such laws, which one with a fractional `a` comes close to."""
        return self.a % 1 == 0

    def deviation(self, trials: float = math.inf) -> float:
        """The standard deviation of a rate that is counted over this many trials."""
        total = self.a + self.b
        return math.sqrt(self.a * self.b / (total**2 * (total + 1)) * (1 + total / trials))

    def shares(self, edges: Floats) -> Floats:
        from scipy.special import betainc

        return np.asarray(np.diff(betainc(self.a, self.b, np.clip(edges, 0, 1))))


def split_spread(trace: Trace, fan: Fan) -> SplitSpread | None:
    """None unless one bag of fixed scores serves the rest of the run."""
    experiment, timetable, predictor = trace.experiment, trace.timetable, trace.experiment.predictor
    is_split = predictor.has_fixed_scores and stops_teaching(experiment.teacher) and not timetable.waiting[-1]
    is_unfitted = timetable.fit_sizes and not timetable.fits
    if not is_split or is_unfitted or predictor.by_label or predictor.restart or experiment.broken_assumption:
        return None
    size = int(timetable.bag_sizes[-1])
    column = int(np.searchsorted(fan.trials, timetable.feedback_trials.max(initial=0) + 1))
    trials, a = int(fan.trials[-1] - fan.trials[column]), round((size + 1) * fan.significance, 9)
    a = math.floor(a) if predictor.deterministic else a
    if not (size and trials and a):
        return None
    rates = (fan.errors[:, -1] - fan.errors[:, column]) / trials
    return SplitSpread(size, int(fan.trials[column]), trials, rates, a, size + 1 - a)
