"""The error counts of many seeds, kept in a size that does not grow with the run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, Ints

MOST_RUNS = 200

_HUNDREDTHS_OF_A_PERCENT = (
    *range(1, 100), *range(100, 1000, 10), *range(1000, 9900, 50), *range(9900, 10_000, 10), 9999,
)  # fmt: skip
KEPT_LEVELS = np.array(_HUNDREDTHS_OF_A_PERCENT) / 10_000

ErrorGrid = NDArray[np.int32]
"""One run's Err_n, with a row for each of `KEPT_LEVELS` and a column for each checkpoint."""


def checkpoints_of(length: int) -> Ints:
    evenly, early = np.linspace(0, length, 51)[1:], np.geomspace(1, max(length / 50, 1), 8)
    return np.unique(np.ceil(np.append(early, evenly).round(6)).astype(np.int64))


def error_grid(trace: Trace) -> ErrorGrid:
    first_wrong_level = np.searchsorted(KEPT_LEVELS, trace.true_p)
    stretches = np.split(first_wrong_level, checkpoints_of(len(trace))[:-1])
    counts = np.array([np.bincount(each, minlength=len(KEPT_LEVELS) + 1)[:-1] for each in stretches])
    return np.ascontiguousarray(counts.cumsum(axis=0).cumsum(axis=1).T, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Fan:
    significance: float
    """The kept level nearest to the one asked for."""
    trials: Ints
    errors: Ints
    """A row for each run and a column for each of `trials`."""

    @property
    def rates(self) -> Floats:
        return self.errors / self.trials


def fan_of(grids: tuple[ErrorGrid, ...], length: int, significance: float) -> Fan:
    row, trials = int(np.abs(KEPT_LEVELS - significance).argmin()), checkpoints_of(length)
    errors = np.array([grid[row] for grid in grids], dtype=np.int64).reshape(len(grids), len(trials))
    return Fan(float(KEPT_LEVELS[row]), trials, errors)
