"""The record of a run. Every number and picture is a function of it, δ and the playhead."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Self

import numpy as np

from tcmviz.engine.regions import Level, in_region
from tcmviz.engine.stream import Stream
from tcmviz.experiment import DEFAULT_DELTA, Experiment
from tcmviz.predictors.measure import Categories, Measure
from tcmviz.support.arrays import Bools, Floats, Ints, SmallInt, read_only
from tcmviz.support.limits import require_delta, require_whole
from tcmviz.teachers.timetable import Timetable

if TYPE_CHECKING:
    from tcmviz.engine.adaptive import AdaptiveLevel

_MOST_P_VALUES_OF_A_SMALL_RUN = 25_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The p-values of a run so far. Its arrays are read-only, with one entry for each finished trial.

    `tcmviz.run` returns a subclass, from `notebook.results`, that adds data frames and figures.
    """

    experiment: Experiment
    stream: Stream
    timetable: Timetable
    categories: Categories
    measure: Measure | None
    """The measure that gave the p-values. It is None only before the first trial, while kernels load."""
    p_values: Floats
    """The p-values, with a row for each trial and a column for each label."""
    feedback_by_example: Floats
    """The p-values of `feedback`, each at the place of its example."""
    true_p: Floats
    """The p-value of each trial's true label. The next two are its largest and second largest p-values."""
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
        """The random number τ that breaks ties in each prediction. It is 0 for the deterministic TCM."""
        tau = self.stream.tau[: len(self)]
        return np.broadcast_to(0.0, tau.shape) if self.experiment.predictor.deterministic else tau

    @property
    def feedback(self) -> Floats:
        """The p-value of each label against the bag that it joined, in the order of learning."""
        return self.feedback_by_example[self.timetable.taught[: self.timetable.known[len(self)]]]

    @property
    def restarts(self) -> tuple[int, ...]:
        """The trials, counted from 1, at whose end the alarm made the predictor start afresh."""
        return self.timetable.restarts

    @cached_property
    def adaptive(self) -> "AdaptiveLevel | None":
        """The adaptive level, with its step and its bound, or None if the level is fixed at δ."""
        if not self.experiment.adapt:
            return None
        from tcmviz.engine.adaptive import AdaptiveLevel

        return AdaptiveLevel(self.true_p, self.timetable, self.experiment.adapt_step)

    def adapted(self, adapt: bool = True, step: float | None = None) -> Self:
        """Return the same run with the adaptive level on or off. No predictor is run again."""
        return replace(self, experiment=self.experiment.but(adapt=adapt, adapt_step=step))

    def without_trials(self) -> Self:
        """Return the run as it was before its first trial. It shares no memory with these p-values."""
        nothing = np.empty(0)
        return replace(
            self,
            p_values=self.p_values[:0].copy(),
            feedback_by_example=nothing,
            true_p=nothing,
            largest_p=nothing,
            second_p=nothing,
        )

    def levels(self, delta: float = DEFAULT_DELTA) -> Floats:
        """Return δₜ, the level that cuts each trial's region. It is `delta` unless the level adapts."""
        return self._levels_after(delta)[:-1]

    def level_at(self, trial: int, delta: float = DEFAULT_DELTA) -> Level:
        """Return the level of one trial, which is counted from 1. Before the first trial it is `delta`."""
        return Level(float(self._levels_after(delta)[max(trial - 1, 0)]), self.experiment.adapt)

    def last_level(self, delta: float = DEFAULT_DELTA) -> float:
        """Return the level that the next trial would get, which is the one for new objects."""
        return float(self._levels_after(delta)[-1])

    def _levels_after(self, delta: float) -> Floats:
        require_delta(delta)
        if len(self) and self.adaptive:
            return self.adaptive.levels(delta)
        # A stride of 0 repeats one number, as `broadcast_to` does at several times the cost.
        return read_only(np.ndarray(len(self) + 1, np.float64, np.array([float(delta)]), strides=(0,)))

    def errors(self, delta: float = DEFAULT_DELTA) -> Bools:
        """Say whether each region, at the significance level `delta`, misses the true label."""
        return ~in_region(self.true_p, self.levels(delta))

    def uncertain(self, delta: float = DEFAULT_DELTA) -> Bools:
        """Say whether each region holds more than one label."""
        return in_region(self.second_p, self.levels(delta))

    def empty(self, delta: float = DEFAULT_DELTA) -> Bools:
        """Say whether each region holds no label."""
        return ~in_region(self.largest_p, self.levels(delta))

    def sizes(self, delta: float = DEFAULT_DELTA) -> Ints:
        """Return the number of labels in each region."""
        # `einsum` adds short rows several times faster than `sum` does.
        inside = in_region(self.p_values, self.levels(delta)).view(np.uint8)
        return np.asarray(np.einsum("ij->i", inside, dtype=SmallInt), dtype=np.int64)

    def region(self, trial: int, delta: float = DEFAULT_DELTA) -> tuple[str, ...]:
        """Return the names of the labels in the region of a trial, which is counted from 1."""
        require_whole("The trial", trial, 1, len(self))
        inside = in_region(self.p_values[trial - 1], self.levels(delta)[trial - 1])
        return tuple(compress(self.label_names, inside))

    def k_at(self, trial: int) -> int | None:
        """Return the number of neighbours used at a trial, counted from 1, if the predictor has one."""
        return self.experiment.predictor.k_at(int(self.timetable.remembered[trial - 1]) + 1)

    @property
    def nbytes(self) -> int:
        return self.p_values.nbytes + 80 * len(self) + self.stream.nbytes

    @property
    def is_large(self) -> bool:
        """Whether the finished run takes so much memory that others like it should not be kept beside it."""
        return self.experiment.length * len(self.label_names) > _MOST_P_VALUES_OF_A_SMALL_RUN
