"""A run's errors broken down by label, group, part and size, at any δ and up to any trial.

`CalibrationStats` is the way in. It also holds the feedback p-values that the checks bet on.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tcmviz.analysis.band import WindowBand, binomial_band, joint_intervals, rate_interval, window_width
from tcmviz.analysis.calibration.feedback import Feedback, Repeats
from tcmviz.analysis.claims import Claims, claims_of
from tcmviz.analysis.counts import LEVELS, AdaptiveShares, RunCounts, RunningCount, RunningHistogram
from tcmviz.analysis.placement import Parts, parts_of
from tcmviz.data.groups import Groups
from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Bools, Floats, Ints, SmallInt
from tcmviz.support.randomness import Purpose, uniforms

MOST_NAMED_SINGLES = 10
_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class OutcomeTable:
    """The trials counted by their true label and their kind of region."""

    counts: Ints
    """A row for each true label, and a column for each kind of region.

    The last three columns are several labels with the true one, several without it, and none. Before them
    come the regions of one label: a column for each label if `names_singles`, and otherwise right and wrong.
    """
    names_singles: bool
    """Whether each region of one label has a column of its own."""

    def of_labels(self, labels: list[int]) -> "OutcomeTable":
        """Return the rows of these true labels. If the table names single labels, they must be all."""
        return OutcomeTable(self.counts[labels], self.names_singles)

    @property
    def is_error(self) -> Bools:
        """For each cell, whether its regions miss the true label."""
        rows = np.arange(len(self.counts))
        missed = np.ones(self.counts.shape, dtype=bool)
        missed[rows, rows if self.names_singles else 0] = missed[:, -3] = False
        return missed

    @property
    def trials(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def errors(self) -> Ints:
        return np.asarray((self.counts * self.is_error).sum(axis=1))

    @property
    def uncertain(self) -> Ints:
        return np.asarray(self.counts[:, -3:-1].sum(axis=1))


class Outcomes:
    """Sorts the trials of a run into the cells of an `OutcomeTable`."""

    def __init__(self, trace: Trace) -> None:
        self._trace, label_count = trace, len(trace.label_names)
        named = self._names_singles = label_count <= MOST_NAMED_SINGLES
        self._shape = (label_count, (label_count if named else 2) + 3)
        single = trace.p_values.argmax(axis=1) if named else trace.true_p < trace.largest_p
        row_starts = trace.labels * self._shape[1]
        self._if_single = (row_starts + single).astype(SmallInt)
        self._if_empty = (row_starts + self._shape[1] - 1).astype(SmallInt)

    def cells(self, delta: float) -> RunningHistogram:
        """Find each trial's cell at this δ, in one pass over the run."""
        trace = self._trace
        cells = np.where(trace.empty(delta), self._if_empty, self._if_single)
        several = self._if_empty - 2 + trace.errors(delta)
        return RunningHistogram(
            np.where(trace.uncertain(delta), several, cells), self._shape[0] * self._shape[1]
        )

    def table(self, cells: RunningHistogram, trial: int) -> OutcomeTable:
        return OutcomeTable(cells.upto(trial).reshape(self._shape), self._names_singles)


class ForcedChoice:
    """The predictor of the Remark in §2, which must name one label or abstain.

    An uncertain region becomes an abstention, which is never an error. An empty one becomes a random label.
    """

    def __init__(self, trace: Trace) -> None:
        draws = uniforms(trace.experiment.seed, Purpose.FORCED_CHOICE, len(trace))
        self.guesses = (draws * len(trace.label_names)).astype(SmallInt)
        self._trace = trace
        # A trial is wrong from the level that leaves at most one label, and not the true one, until a lucky
        # guess takes over from an empty region.
        self._start = np.maximum(trace.true_p, trace.second_p)
        self._stop = np.where(self.guesses == trace.labels, trace.largest_p, np.inf)
        self._adaptive = AdaptiveShares(trace, lambda each: [self._wrong(each)]) if trace.adaptive else None
        self._starts, self._stops = (
            RunningHistogram(np.searchsorted(LEVELS, each).astype(SmallInt), len(LEVELS) + 1)
            for each in (self._start, self._stop)
        )

    def _wrong(self, levels: Floats) -> Bools:
        return ~in_region(self._start, levels) & in_region(self._stop, levels)

    def errors(self, delta: float) -> Bools:
        return self._wrong(self._trace.levels(delta))

    def error_shares(self, trial: int) -> Floats:
        """Return the share of errors among the first `trial` trials, at each of `LEVELS`."""
        if self._adaptive:
            return self._adaptive.upto(trial)[0]
        return np.asarray(np.cumsum(self._starts.upto(trial) - self._stops.upto(trial))[:-1] / trial)


class GroupCounts(NamedTuple):
    trials: Ints
    errors: Ints
    uncertain: Ints
    sizes: Ints
    """The sum of the regions' sizes."""


class CalibrationStats:
    """Answers the questions about one run's calibration.

    A new δ costs one pass over the run for each kind of question, and a new trial costs none.
    """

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
        """Return the value that is kept under this name, making it anew if its key has changed."""
        if name not in self._latest or self._latest[name][0] != key:
            self._latest[name] = (key, make())
        value: _Value = self._latest[name][1]
        return value

    @cached_property
    def forced(self) -> ForcedChoice:
        return ForcedChoice(self.trace)

    @cached_property
    def claims(self) -> Claims | None:
        """What the predictor's model claims by itself, if it has one."""
        return claims_of(self.trace)

    @cached_property
    def window_band(self) -> WindowBand:
        return WindowBand(self.trace.timetable, self.run_counts.band)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.trace)

    def repeats(self, delta: float) -> Repeats:
        return self._kept("repeats", delta, lambda: Repeats(self.feedback, delta))

    def forced_errors(self, delta: float) -> RunningCount:
        return self._kept("forced", delta, lambda: RunningCount(self.forced.errors(delta)))

    def outcomes(self, delta: float, trial: int) -> OutcomeTable:
        cells = self._kept("outcomes", delta, lambda: self._outcomes.cells(delta))
        return self._outcomes.table(cells, trial)

    @property
    def stretch(self) -> int:
        """The number of trials in the moving window."""
        return window_width(self.trace.experiment.length)

    def worst_stretch(self, delta: float, trial: int) -> float:
        """Return the highest error rate of any `stretch` trials in a row, among the first `trial`."""

        def count() -> tuple[Ints, Ints]:
            missed = np.flatnonzero(self.trace.errors(delta))  # A worst stretch ends with an error.
            recent = np.arange(1, len(missed) + 1) - np.searchsorted(missed, missed - self.stretch, "right")
            return missed, np.maximum.accumulate(np.append(0, recent))

        missed, most = self._kept("worst stretch", delta, count)
        return float(most[np.searchsorted(missed, trial)] / min(self.stretch, trial))

    def parts(self) -> Parts:
        return parts_of(self.trace.stream)

    def by_group(self, groups: Groups, delta: float, trial: int) -> GroupCounts:
        def count() -> tuple[RunningHistogram, RunningHistogram]:
            trace, group = self.trace, groups.of_example[: len(self.trace)].astype(np.int64)
            cells = 4 * group + 2 * trace.uncertain(delta) + trace.errors(delta)
            sizes = RunningHistogram(group, len(groups.names), self.run_counts.sizes(delta))
            return RunningHistogram(cells, 4 * len(groups.names)), sizes

        cells, sizes = self._kept("by group", (groups, delta), count)
        counts = cells.upto(trial).reshape(-1, 2, 2)  # By group, then uncertain or not, then error or not.
        errors, uncertain = counts[:, :, 1].sum(axis=1), counts[:, 1].sum(axis=1)
        return GroupCounts(counts.sum(axis=(1, 2)), errors, uncertain, sizes.upto(trial))

    def errors_by_part(self, parts: Parts, delta: float, trial: int) -> tuple[Ints, Ints]:
        """Count the errors and the trials in each part, as arrays of the parts' `shape`."""

        def count() -> RunningHistogram:
            cells = 2 * parts.of_example[: len(self.trace)] + self.trace.errors(delta)
            return RunningHistogram(cells, 2 * math.prod(parts.shape))

        counts = self._kept("by part", (parts, delta), count).upto(trial).reshape(*parts.shape, 2)
        return counts[..., 1], counts.sum(axis=-1)

    def errors_by_size(self, delta: float, trial: int) -> tuple[Ints, Ints]:
        """Count the errors and the trials among the regions of 0, 1, 2, … labels."""

        def count() -> RunningHistogram:
            cells = 2 * self.run_counts.sizes(delta) + self.trace.errors(delta)
            return RunningHistogram(cells, 2 * len(self.trace.label_names) + 2)

        counts = self._kept("by size", delta, count).upto(trial).reshape(-1, 2)
        return counts[:, 1], counts.sum(axis=1)

    def interval(self, errors: Ints, trials: Ints, delta: float) -> tuple[Floats, Floats]:
        """Return an approximate 95% interval for each group's error rate. The groups must cover all trials.

        A group has its share of the trials and of the bag alike, so the teacher inflates its variance by
        about as much as that of the whole count.
        """
        return rate_interval(errors, trials, self._inflation(delta, trials))

    def joint_intervals(self, errors: Ints, trials: Ints, delta: float) -> tuple[Floats, Floats]:
        """Return wider intervals than `interval` does, which hold for all the groups at once."""
        return joint_intervals(errors, trials, self._inflation(delta, trials))

    def _inflation(self, delta: float, trials: Ints) -> float:
        return float(self.run_counts.band.inflation(delta, trials.sum()))
