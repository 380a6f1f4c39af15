"""When each label of one run is revealed. Trials and examples count from 0 here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcmviz.support.arrays import Floats, Ints, read_only

NEVER = 2**62


@dataclass(frozen=True, eq=False)
class Timetable:
    learned_at: Ints
    """By example: the trial at whose end its label is revealed. It may lie past the run, or be `NEVER`."""

    def __len__(self) -> int:
        return len(self.learned_at)

    @cached_property
    def taught(self) -> Ints:
        """By trial: the example revealed at its end, or −1. This is the learning function L."""
        taught = np.full(len(self), -1)
        in_time = np.flatnonzero(self.learned_at < len(self))
        taught[self.learned_at[in_time]] = in_time
        return read_only(taught)

    @cached_property
    def feedback_trials(self) -> Ints:
        """The trials at whose end a label is revealed: the paper's n_k, less one."""
        return read_only(np.flatnonzero(self.taught >= 0))

    @cached_property
    def known(self) -> Ints:
        """The labels known after 0, 1, …, n trials. `known[t]` is the paper's s(t + 1)."""
        return read_only(np.append(0, np.cumsum(self.taught >= 0)))

    @cached_property
    def waiting(self) -> Ints:
        """The labels on their way after 0, 1, …, n trials."""
        waiting: Ints = np.append(0, np.cumsum(self.learned_at != NEVER)) - self.known
        return read_only(waiting)

    @cached_property
    def is_ideal(self) -> bool:
        return bool((self.learned_at == np.arange(len(self))).all())

    @cached_property
    def condition_sums(self) -> Floats:
        """The partial sums of condition (1), one for each feedback trial."""
        trials = self.feedback_trials + 1
        return read_only(np.cumsum((np.diff(trials, prepend=trials[:1]) / trials) ** 2))

    def members(self, trial: int) -> Ints:
        """The examples whose labels are known when this trial starts, in the order they were learned."""
        return self.taught[self.feedback_trials[: self.known[trial]]]
