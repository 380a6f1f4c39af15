"""The record of a run. Every number and picture is a function of it, δ and the playhead."""

from dataclasses import dataclass

import numpy as np

from tcmviz.arrays import Bools, Floats, Ints
from tcmviz.experiment import DEFAULT_SIGNIFICANCE, Experiment
from tcmviz.limits import require_significance, require_whole
from tcmviz.predictors.base import Measure
from tcmviz.stream import Stream
from tcmviz.teachers.timetable import Timetable


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Its arrays are read-only, with one entry for each finished trial."""

    experiment: Experiment
    stream: Stream
    timetable: Timetable
    measure: Measure | None
    """None only before the first trial, while the kernels load."""
    p_values: Floats
    """Shape (trials, labels)."""
    feedback: Floats
    """The p-value of the example learned at the end of each trial, against the bag then; else NaN."""
    true_p: Floats
    largest_p: Floats
    second_p: Floats

    def __len__(self) -> int:
        return len(self.p_values)

    def __repr__(self) -> str:
        return f"<Trace of {len(self):,} trials on {self.experiment.source.facts.title}>"

    @property
    def finished(self) -> bool:
        return len(self) == self.experiment.length

    @property
    def label_names(self) -> tuple[str, ...]:
        return self.stream.label_names

    @property
    def labels(self) -> Ints:
        """The true labels, as positions in `label_names`."""
        return self.stream.labels[: len(self)]

    @property
    def tau(self) -> Floats:
        """The τ of each prediction: 0 for the deterministic TCM."""
        tau = self.stream.tau[: len(self)]
        return np.broadcast_to(0.0, tau.shape) if self.experiment.predictor.deterministic else tau

    def errors(self, significance: float = DEFAULT_SIGNIFICANCE) -> Bools:
        """Whether each region misses the true label."""
        require_significance(significance)
        return self.true_p <= significance

    def uncertain(self, significance: float = DEFAULT_SIGNIFICANCE) -> Bools:
        """Whether each region holds more than one label."""
        require_significance(significance)
        return self.second_p > significance

    def empty(self, significance: float = DEFAULT_SIGNIFICANCE) -> Bools:
        """Whether each region holds no label."""
        require_significance(significance)
        return self.largest_p <= significance

    def region(self, trial: int, significance: float = DEFAULT_SIGNIFICANCE) -> tuple[str, ...]:
        """The labels in the region of a trial, counted from 1. Rule (6): p(y) > δ."""
        require_whole("The trial", trial, 1, len(self))
        require_significance(significance)
        return tuple(self.label_names[y] for y in np.flatnonzero(self.p_values[trial - 1] > significance))

    def k_at(self, trial: int) -> int | None:
        """The vote's K, or the ratio's k if above 1, at a trial counted from 1."""
        predictor = self.experiment.predictor
        if predictor.kind == "universal":
            return predictor.schedule.at(int(self.timetable.known[trial - 1]) + 1)
        return predictor.neighbours if predictor.kind == "ratio" and predictor.neighbours > 1 else None

    @property
    def nbytes(self) -> int:
        return self.p_values.nbytes + 80 * len(self) + self.stream.nbytes
