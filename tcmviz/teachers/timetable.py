"""When each label of one run is revealed, and when the bag empties. Trials and examples count from 0 here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcmviz.support.arrays import Floats, Ints, read_only

NEVER = 2**62


@dataclass(frozen=True, eq=False)
class Timetable:
    learned_at: Ints
    """By example: the trial at whose end its label is revealed. It may lie past the run, or be `NEVER`."""
    restarts: tuple[int, ...] = ()
    """The trials before which every example is forgotten, with the labels on their way."""
    fit_sizes: tuple[int, ...] = ()
    """The numbers of labels, since the last restart, at which a model is fitted."""

    def __len__(self) -> int:
        return len(self.learned_at)

    @cached_property
    def taught(self) -> Ints:
        """By trial: the example revealed at its end, or −1. This is the learning function L."""
        taught = np.full(len(self), -1)
        in_time = np.flatnonzero(self.learned_at < len(self))
        taught[self.learned_at[in_time]] = in_time
        if self.restarts:
            taught[taught < _latest(self.restarts, np.arange(len(self)))] = -1
        return read_only(taught)

    @cached_property
    def feedback_trials(self) -> Ints:
        """The trials at whose end a label is revealed: the paper's n_k, less one."""
        return read_only(np.flatnonzero(self.taught >= 0))

    @cached_property
    def known(self) -> Ints:
        """The labels learned in 0, 1, …, n trials. `known[t]` is the paper's s(t + 1)."""
        return read_only(np.append(0, np.cumsum(self.taught >= 0)))

    @cached_property
    def remembered(self) -> Ints:
        """Those of `known` that came since the last restart."""
        return self._known_since(self.restarts)

    @cached_property
    def fits(self) -> tuple[int, ...]:
        """The first trial of each new model."""
        fitted = (self.taught >= 0) & np.isin(self.remembered[1:], self.fit_sizes)
        return tuple((np.flatnonzero(fitted[:-1]) + 1).tolist())

    @cached_property
    def emptied(self) -> tuple[int, ...]:
        """The trials before which the bag is emptied, by a restart or by a fit."""
        return tuple(sorted((*self.restarts, *(self.fits if self.fit_sizes else ()))))

    @cached_property
    def bag_sizes(self) -> Ints:
        """Those of `known` that a new example is ranked among."""
        return self._known_since(self.emptied)

    @cached_property
    def shares_bag_until(self) -> Ints:
        """By trial: the last one whose bag has grown out of this trial's, and still lacks its label."""
        ends = np.array([*self.emptied, len(self)])
        following = ends[np.searchsorted(ends, np.arange(len(self)), side="right")]
        last: Ints = np.minimum(self.learned_at, following - 1)
        return read_only(last)

    def _known_since(self, starts: tuple[int, ...]) -> Ints:
        if not starts:
            return self.known
        return read_only(self.known - self.known[_latest(starts, np.arange(len(self) + 1))])

    @cached_property
    def waiting(self) -> Ints:
        """The labels on their way after 0, 1, …, n trials."""
        arrivals = np.bincount(self.learned_at[self.learned_at < len(self)], minlength=len(self))
        return read_only(np.append(0, np.cumsum((self.learned_at != NEVER) - arrivals)))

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
        known = self.known[trial]
        return self.taught[self.feedback_trials[known - self.remembered[trial] : known]]

    def last_restart(self, trial: int) -> int:
        """The first trial that this one remembers."""
        return max((start for start in self.restarts if start <= trial), default=0)

    def last_fit(self, trial: int) -> int | None:
        """The first trial of the model in force at this one."""
        fit = max((start for start in self.emptied if start <= trial), default=0)
        return fit if fit > self.last_restart(trial) else None


def _latest(starts: tuple[int, ...], trials: Ints) -> Ints:
    """The last of `starts` that is not after each trial, or 0."""
    return np.asarray(np.array([0, *starts])[np.searchsorted(starts, trials, side="right")])
