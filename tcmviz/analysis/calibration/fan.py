"""The errors of one experiment over many seeds, and the law that they follow in split conformal prediction.

Each run is reduced to a grid of counts whose size does not grow with its length. The runs' error curves at
one δ make a fan.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, Ints
from tcmviz.teachers.teacher import stops_teaching

MOST_RUNS = 200

_HUNDREDTHS_OF_A_PERCENT = (
    *range(1, 100), *range(100, 1000, 10), *range(1000, 9900, 50), *range(9900, 10_000, 10), 9999,
)  # fmt: skip
KEPT_LEVELS = np.array(_HUNDREDTHS_OF_A_PERCENT) / 10_000

ErrorGrid = NDArray[np.int32]
"""One run's errors so far, with a row for each of `KEPT_LEVELS` and a column for each checkpoint."""


def checkpoints_of(length: int) -> Ints:
    """Return the trials at which errors are kept: 50 evenly spaced, and a few early ones."""
    evenly, early = np.linspace(0, length, 51)[1:], np.geomspace(1, max(length / 50, 1), 8)
    return np.unique(np.ceil(np.append(early, evenly).round(6)).astype(np.int64))


def error_grid(trace: Trace) -> ErrorGrid:
    if trace.adaptive:  # The level takes a path of its own from each δ.
        starts = np.append(0, checkpoints_of(len(trace))[:-1])
        paths = (trace.adaptive.fresh_levels(delta)[:-1] for delta in KEPT_LEVELS)
        missed = [np.add.reduceat(~in_region(trace.true_p, each), starts, dtype=np.int32) for each in paths]
        return np.cumsum(missed, axis=1, dtype=np.int32)
    first_wrong_level = np.searchsorted(KEPT_LEVELS, trace.true_p)
    stretches = np.split(first_wrong_level, checkpoints_of(len(trace))[:-1])
    counts = np.array([np.bincount(each, minlength=len(KEPT_LEVELS) + 1)[:-1] for each in stretches])
    return np.ascontiguousarray(counts.cumsum(axis=0).cumsum(axis=1).T, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Fan:
    """The errors of many runs at one δ."""

    delta: float
    """The one of `KEPT_LEVELS` that is nearest to the δ that was asked for."""
    trials: Ints
    errors: Ints
    """A row for each run and a column for each of `trials`."""

    @property
    def rates(self) -> Floats:
        return self.errors / self.trials


def fan_of(grids: tuple[ErrorGrid, ...], length: int, delta: float) -> Fan:
    row, trials = int(np.abs(KEPT_LEVELS - delta).argmin()), checkpoints_of(length)
    errors = np.array([grid[row] for grid in grids], dtype=np.int64).reshape(len(grids), len(trials))
    return Fan(float(KEPT_LEVELS[row]), trials, errors)


@dataclass(frozen=True, eq=False)
class SplitSpread:
    """The error rates of many runs after their last label, and the law Beta(a, b) that they should follow.

    Once the labels stop, a run's error rate is set by its calibration examples. The law assumes no ties.
    """

    calibration_size: int
    after: int
    trials: int
    rates: Floats
    a: float
    b: float

    @property
    def exact(self) -> bool:
        """Whether the law is exact. Smoothing mixes two laws, which a fractional `a` only comes close to."""
        return self.a % 1 == 0

    def deviation(self, trials: float = math.inf) -> float:
        """Return the standard deviation of an error rate that is counted over this many trials."""
        total = self.a + self.b
        return math.sqrt(self.a * self.b / (total**2 * (total + 1)) * (1 + total / trials))

    def shares(self, edges: Floats) -> Floats:
        """Return the share of runs that the law expects between each pair of edges."""
        from scipy.special import betainc

        return np.asarray(np.diff(betainc(self.a, self.b, np.clip(edges, 0, 1))))


def split_spread(trace: Trace, fan: Fan) -> SplitSpread | None:
    """Return the spread if one bag of fixed scores serves the rest of the run, and otherwise None."""
    experiment, timetable, predictor = trace.experiment, trace.timetable, trace.experiment.predictor
    is_split = predictor.has_fixed_scores and stops_teaching(experiment.teacher) and not timetable.waiting[-1]
    is_split = is_split and not experiment.adapt
    is_unfitted = timetable.fit_sizes and not timetable.fits
    has_categories = predictor.by_label or experiment.by_group
    if not is_split or is_unfitted or has_categories or predictor.restart or experiment.broken_assumption:
        return None
    size = int(timetable.bag_sizes[-1])
    column = int(np.searchsorted(fan.trials, timetable.feedback_trials.max(initial=0) + 1))
    trials, a = int(fan.trials[-1] - fan.trials[column]), round((size + 1) * fan.delta, 9)
    a = math.floor(a) if predictor.deterministic else a
    if not (size and trials and a):
        return None
    rates = (fan.errors[:, -1] - fan.errors[:, column]) / trials
    return SplitSpread(size, int(fan.trials[column]), trials, rates, a, size + 1 - a)
