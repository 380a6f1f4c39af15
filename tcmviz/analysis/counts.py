"""A trace made ready for drawing: its counts at any δ and any trial."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcmviz.analysis.band import BandTable
from tcmviz.analysis.running import RunningCount, RunningHistogram
from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, SmallInt

_STEPS = 400
_LEVELS_REMEMBERED = 8

LEVELS = (np.arange(_STEPS + 1) / _STEPS) ** 2
"""The values of δ at which curves over all δ are drawn. They crowd towards 0, where the interest is."""


@dataclass(frozen=True)
class Counts:
    errors: RunningCount
    uncertain: RunningCount
    empty: RunningCount


@dataclass(frozen=True, eq=False)
class Shares:
    """Shares of the trials so far, at each of `LEVELS`."""

    errors: Floats
    uncertain: Floats
    empty: Floats


class RunCounts:
    def __init__(self, trace: Trace, band: BandTable | None = None) -> None:
        """Traces of one run can share a `band`, until a restart."""
        self.trace = trace
        self.band = band if band and band.timetable is trace.timetable else BandTable(trace.timetable)
        self._counts: dict[float, Counts] = {}
        self._memberships: tuple[float, RunningCount] | None = None

    def counts(self, significance: float) -> Counts:
        """One pass over the run for a new δ, and none for a recent one."""
        counts = self._counts.pop(significance, None)
        if counts is None:
            flags = (self.trace.errors, self.trace.uncertain, self.trace.empty)
            counts = Counts(*(RunningCount(of(significance)) for of in flags))
        self._counts = {**dict(list(self._counts.items())[-_LEVELS_REMEMBERED:]), significance: counts}
        return counts

    def mean_size(self, significance: float, trial: int) -> float:
        """Of the first `trial` regions, of which there must be at least one."""
        kept = self._memberships
        if kept is None or kept[0] != significance:
            flags = in_region(self.trace.p_values, significance).ravel()
            kept = self._memberships = significance, RunningCount(flags)
        return kept[1].at(trial * len(self.trace.label_names)) / trial

    @cached_property
    def _histograms(self) -> list[RunningHistogram]:
        return [
            RunningHistogram(np.ceil(np.sqrt(p) * _STEPS).astype(SmallInt), _STEPS + 1)
            for p in (self.trace.true_p, self.trace.second_p, self.trace.largest_p)
        ]

    def shares(self, trial: int) -> Shares:
        """Over the first `trial` trials, of which there must be at least one."""
        true, second, largest = (np.cumsum(each.upto(trial)) / trial for each in self._histograms)
        return Shares(true, 1 - second, largest)

    def prepare(self) -> None:
        """Do now, on a background thread, what the first frame would otherwise wait for."""
        if len(self.trace):
            self.shares(1)
            self.band.limits(0.5, 1)
