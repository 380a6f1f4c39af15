"""A trace made ready for every question about its calibration, at any δ and any trial."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tcmviz.analysis.band import binomial_band
from tcmviz.analysis.calibration.feedback import Feedback, Repeats
from tcmviz.analysis.calibration.forced import ForcedChoice
from tcmviz.analysis.calibration.intervals import rate_interval
from tcmviz.analysis.calibration.outcomes import Outcomes, OutcomeTable
from tcmviz.analysis.calibration.parts import Parts, parts_of
from tcmviz.analysis.calibration.window import WindowBand
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.groups import Groups
from tcmviz.analysis.running import RunningCount, RunningHistogram
from tcmviz.support.arrays import Floats, Ints

_Value = TypeVar("_Value")


class GroupCounts(NamedTuple):
    trials: Ints
    errors: Ints
    uncertain: Ints
    sizes: Ints
    """The sum of the regions' sizes."""


class CalibrationStats:
    """As with a `RunCounts`, a new δ costs one pass over the run, and a new trial none."""

    def __init__(self, run_counts: RunCounts) -> None:
        self.run_counts, self.trace = run_counts, run_counts.trace
        self.feedback = Feedback(self.trace)
        self._latest: dict[str, tuple[object, Any]] = {}

    def prepare(self) -> None:
        """Do now, on a background thread, what the first frame would otherwise wait for."""
        binomial_band(0.5, 1)  # Loads scipy.
        self.parts()
        _ = self.feedback.peaks, self.feedback.histogram, self.forced, self.window_band, self._outcomes

    def _kept(self, name: str, key: object, make: Callable[[], _Value]) -> _Value:
        if name not in self._latest or self._latest[name][0] != key:
            self._latest[name] = (key, make())
        value: _Value = self._latest[name][1]
        return value

    @cached_property
    def forced(self) -> ForcedChoice:
        return ForcedChoice(self.trace)

    @cached_property
    def window_band(self) -> WindowBand:
        return WindowBand(self.trace.timetable, self.run_counts.band)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.trace)

    def repeats(self, significance: float) -> Repeats:
        return self._kept("repeats", significance, lambda: Repeats(self.feedback, significance))

    def forced_errors(self, significance: float) -> RunningCount:
        return self._kept("forced", significance, lambda: RunningCount(self.forced.errors(significance)))

    def outcomes(self, significance: float, trial: int) -> OutcomeTable:
        cells = self._kept("outcomes", significance, lambda: self._outcomes.cells(significance))
        return self._outcomes.table(cells, trial)

    def parts(self) -> Parts:
        return parts_of(self.trace.stream)

    def by_group(self, groups: Groups, significance: float, trial: int) -> GroupCounts:
        sizes = np.arange(len(self.trace.label_names) + 1)

        def count() -> RunningHistogram:
            cells = len(sizes) * groups.members[: len(self.trace)] + self.trace.sizes(significance)
            return RunningHistogram(
                2 * cells + self.trace.errors(significance), 2 * len(sizes) * len(groups.names)
            )

        counts = self._kept("by group", (groups, significance), count).upto(trial).reshape(-1, len(sizes), 2)
        by_size = counts.sum(axis=2)
        return GroupCounts(
            by_size.sum(axis=1), counts[..., 1].sum(axis=1), by_size[:, 2:].sum(axis=1), by_size @ sizes
        )

    def errors_by_part(self, parts: Parts, significance: float, trial: int) -> tuple[Ints, Ints]:
        """The errors and the trials in each part, as arrays of its `shape`."""

        def count() -> RunningHistogram:
            cells = 2 * parts.members[: len(self.trace)] + self.trace.errors(significance)
            return RunningHistogram(cells, 2 * math.prod(parts.shape))

        counts = self._kept("by part", (parts, significance), count).upto(trial).reshape(*parts.shape, 2)
        return counts[..., 1], counts.sum(axis=-1)

    def errors_by_size(self, significance: float, trial: int) -> tuple[Ints, Ints]:
        """The errors and the trials among the regions of 0, 1, 2, … labels."""

        def count() -> RunningHistogram:
            cells = 2 * self.trace.sizes(significance) + self.trace.errors(significance)
            return RunningHistogram(cells, 2 * len(self.trace.label_names) + 2)

        counts = self._kept("by size", significance, count).upto(trial).reshape(-1, 2)
        return counts[:, 1], counts.sum(axis=1)

    def interval(self, errors: Ints, trials: Ints, significance: float) -> tuple[Floats, Floats]:
        """About 95% for the error rate of each group, where the groups share out all trials so far.

        A group has its share of the trials and of the bag alike, so the teacher inflates its variance by
        about as much as that of the whole count.
        """
        return rate_interval(
            errors, trials, float(self.run_counts.band.inflation(significance, trials.sum()))
        )
