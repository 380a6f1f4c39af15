"""The true label of each trial against its region."""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.running import RunningHistogram
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Bools, Ints, SmallInt

MOST_NAMED_SINGLES = 10


@dataclass(frozen=True, eq=False)
class OutcomeTable:
    counts: Ints
    """A row for each true label. The columns are regions of one label, then several labels with the true
    one, several without it, and none. One label is a column for each label or, past `MOST_NAMED_SINGLES`
    of them, just two: right and wrong."""

    @property
    def names_singles(self) -> bool:
        return len(self.counts) <= MOST_NAMED_SINGLES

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
    def __init__(self, trace: Trace) -> None:
        self._trace, label_count = trace, len(trace.label_names)
        named = label_count <= MOST_NAMED_SINGLES
        self._shape = (label_count, (label_count if named else 2) + 3)
        single = trace.p_values.argmax(axis=1) if named else trace.true_p < trace.largest_p
        row_starts = trace.labels * self._shape[1]
        self._if_single = (row_starts + single).astype(SmallInt)
        self._if_empty = (row_starts + self._shape[1] - 1).astype(SmallInt)

    def cells(self, significance: float) -> RunningHistogram:
        """One pass over the run."""
        trace = self._trace
        cells = np.where(trace.empty(significance), self._if_empty, self._if_single)
        several = self._if_empty - 2 + trace.errors(significance)
        return RunningHistogram(
            np.where(trace.uncertain(significance), several, cells), self._shape[0] * self._shape[1]
        )

    def table(self, cells: RunningHistogram, trial: int) -> OutcomeTable:
        return OutcomeTable(cells.upto(trial).reshape(self._shape))
