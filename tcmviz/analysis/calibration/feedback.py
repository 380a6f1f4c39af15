"""The feedback p-values of a run, and the running statistics that the checks take from them.

A feedback p-value is that of a revealed example against the bag at the moment it is learned. They are
independent and uniform under every teacher who does not look at the data, which the trials' own are not.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.counts import RunningCount, RunningHistogram
from tcmviz.engine.online import LOG10_ALARM
from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, Ints

BINS = 20
GAPS = np.arange(1, 11)


class Feedback:
    """A run's feedback p-values in order. Its series are indexed by the number of labels learned so far."""

    def __init__(self, trace: Trace) -> None:
        self._known, self.restarts = trace.timetable.known, list(trace.timetable.restarts)
        self.trials = trace.timetable.feedback_trials[: self._known[len(trace)]] + 1
        """The trial, counted from 1, at whose end each p-value arrives."""
        self.p_values = trace.feedback

    def learned(self, trials: ArrayLike) -> Ints:
        """Return how many labels have been learned by the end of each of these trials."""
        return np.asarray(self._known[np.asarray(trials)])

    @cached_property
    def martingale(self) -> Floats:
        """The martingale's log₁₀, after 0, 1, 2, … labels. It begins again at each restart."""
        from tcmviz.engine.jumper import Jumper

        stretches = np.split(self.p_values, self._known[self.restarts])
        return np.concatenate([[0], *(Jumper().play(each) for each in stretches)])

    @cached_property
    def peaks(self) -> Floats:
        """The highest value that `martingale` has reached, after 0, 1, 2, … labels."""
        return np.maximum.accumulate(self.martingale)

    def first_reached(self, log10_capital: float = LOG10_ALARM) -> int | None:
        """Return the first trial at which the martingale stood this high, by default at its alarm."""
        learned = int(np.searchsorted(self.peaks, log10_capital))
        if learned == len(self.peaks):
            return None
        return int(self.trials[learned - 1]) if learned else 0

    @cached_property
    def histogram(self) -> RunningHistogram:
        return RunningHistogram(np.minimum(self.p_values * BINS, BINS - 1).astype(np.int8), BINS)


class Repeats:
    """Counts how often one feedback error is followed by another. Independent errors are so at rate δ."""

    def __init__(self, feedback: Feedback, delta: float) -> None:
        self._missed = ~in_region(feedback.p_values, delta)
        self._errors = RunningCount(self._missed)
        self._pairs: dict[int, RunningCount] = {}

    def upto(self, learned: ArrayLike, gap: int = 1) -> tuple[Ints, Ints]:
        """Count the errors that were followed by another `gap` labels later, and those that could be."""
        if gap not in self._pairs:
            self._pairs[gap] = RunningCount(self._missed[:-gap] & self._missed[gap:])
        followed = np.maximum(np.asarray(learned) - gap, 0)
        return self._pairs[gap].upto(followed), self._errors.upto(followed)
