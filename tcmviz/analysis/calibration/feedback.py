"""The feedback p-values: independent and uniform under every teacher who does not look at the data."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.counts import RunningCount, RunningHistogram
from tcmviz.engine.regions import in_region
from tcmviz.engine.restarts import LOG10_ALARM
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, Ints

BINS = 20
GAPS = np.arange(1, 11)


class Feedback:
    """Its methods take the number of labels learned, which `learned` gives for a playhead."""

    def __init__(self, trace: Trace) -> None:
        self._known, self.restarts = trace.timetable.known, list(trace.timetable.restarts)
        self.trials = trace.timetable.feedback_trials[: self._known[len(trace)]] + 1
        """The trial, counted from 1, at whose end each p-value arrives."""
        self.p_values = trace.feedback[self.trials - 1]

    def learned(self, trials: ArrayLike) -> Ints:
        return np.asarray(self._known[np.asarray(trials)])

    @cached_property
    def martingale(self) -> Floats:
        """The martingale's log₁₀, after 0, 1, 2, … labels. It begins again at each restart."""
        from tcmviz.engine.jumper import Jumper

        stretches = np.split(self.p_values, self._known[self.restarts])
        return np.concatenate([[0], *(Jumper().play(each) for each in stretches)])

    @cached_property
    def peaks(self) -> Floats:
        """The highest that `martingale` has been."""
        return np.maximum.accumulate(self.martingale)

    def first_reached(self, log10_capital: float = LOG10_ALARM) -> int | None:
        """The trial at which the martingale first stood this high, by default its alarm."""
        learned = int(np.searchsorted(self.peaks, log10_capital))
        if learned == len(self.peaks):
            return None
        return int(self.trials[learned - 1]) if learned else 0

    @cached_property
    def histogram(self) -> RunningHistogram:
        return RunningHistogram(np.minimum(self.p_values * BINS, BINS - 1).astype(np.int8), BINS)


class Repeats:
    """How often one feedback error is followed by another. If they are independent, at rate δ."""

    def __init__(self, feedback: Feedback, significance: float) -> None:
        self._missed = ~in_region(feedback.p_values, significance)
        self._errors = RunningCount(self._missed)
        self._pairs: dict[int, RunningCount] = {}

    def upto(self, learned: ArrayLike, gap: int = 1) -> tuple[Ints, Ints]:
        """The errors that have another `gap` labels later, and the errors that have had that chance."""
        if gap not in self._pairs:
            self._pairs[gap] = RunningCount(self._missed[:-gap] & self._missed[gap:])
        followed = np.maximum(np.asarray(learned) - gap, 0)
        return self._pairs[gap].upto(followed), self._errors.upto(followed)
