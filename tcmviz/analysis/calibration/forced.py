"""The Remark of §2: the predictor must name one label or abstain.

An uncertain region becomes an abstention, which is never an error. An empty one becomes a random label.
"""

import numpy as np

from tcmviz.analysis.counts import LEVELS
from tcmviz.analysis.running import RunningHistogram
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Bools, Floats, SmallInt
from tcmviz.support.randomness import Purpose, uniforms


class ForcedChoice:
    def __init__(self, trace: Trace) -> None:
        draws = uniforms(trace.experiment.seed, Purpose.FORCED_CHOICE, len(trace))
        self.guesses = (draws * len(trace.label_names)).astype(SmallInt)
        self._trace, self._lucky = trace, self.guesses == trace.labels
        # A trial is wrong from the δ that leaves at most one label, and not the true one, until a lucky
        # guess takes over from an empty region.
        start = np.maximum(trace.true_p, trace.second_p)
        stop = np.where(self._lucky, trace.largest_p, np.inf)
        self._starts, self._stops = (
            RunningHistogram(np.searchsorted(LEVELS, each).astype(SmallInt), len(LEVELS) + 1)
            for each in (start, stop)
        )

    def errors(self, significance: float) -> Bools:
        trace = self._trace
        excused = trace.uncertain(significance) | (trace.empty(significance) & self._lucky)
        return np.asarray(trace.errors(significance) & ~excused)

    def error_shares(self, trial: int) -> Floats:
        """Over the first `trial` trials, at each of `LEVELS`."""
        return np.asarray(np.cumsum(self._starts.upto(trial) - self._stops.upto(trial))[:-1] / trial)
