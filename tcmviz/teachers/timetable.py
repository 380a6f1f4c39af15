"""When each label of one run is revealed, and when the bag is emptied. Trials and examples count from 0."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcmviz.support.arrays import Floats, Ints, read_only

NEVER = 2**62


@dataclass(frozen=True, eq=False)
class Timetable:
    """When each example's label arrives, with the counts that follow from that.

    Any number of labels may arrive at the end of a trial. They are learned in the order of their examples.
    """

    learned_at: Ints
    """The trial at whose end each example's label is revealed. It may lie past the run, or be `NEVER`."""
    restarts: tuple[int, ...] = ()
    """The trials before which every example is forgotten, with the labels that are still on their way."""
    fit_sizes: tuple[int, ...] = ()
    """The numbers of labels, counted from the last restart, at which a model is fitted."""

    def __len__(self) -> int:
        return len(self.learned_at)

    @cached_property
    def taught(self) -> Ints:
        """The examples that are learned during the run, in the order in which that happens."""
        taught = np.flatnonzero(self.learned_at < len(self))
        if self.restarts:
            taught = taught[taught >= _latest(self.restarts, self.learned_at[taught])]
        return read_only(taught[np.argsort(self.learned_at[taught], kind="stable")])

    @cached_property
    def feedback_trials(self) -> Ints:
        """The trial at whose end each of `taught` is learned: the paper's n_k, less one."""
        return read_only(self.learned_at[self.taught])

    @cached_property
    def known(self) -> Ints:
        """The number of labels learned in 0, 1, …, n trials. `known[t]` is the paper's s(t + 1)."""
        return read_only(np.append(0, np.cumsum(np.bincount(self.feedback_trials, minlength=len(self)))))

    @cached_property
    def remembered(self) -> Ints:
        """How many of `known` have come since the last restart."""
        if not self.restarts:
            return self.known
        return read_only(self.known - self.known[_latest(self.restarts, np.arange(len(self) + 1))])

    @cached_property
    def bag_sizes(self) -> Ints:
        """How many of `remembered` a new example is ranked among. The others have trained the model."""
        if not self.fit_sizes:
            return self.remembered
        return read_only(self.remembered - _latest(self.fit_sizes, self.remembered))

    @cached_property
    def fits(self) -> tuple[int, ...]:
        """The first trial of each new model."""
        trained = (self.remembered - self.bag_sizes)[:-1]
        return tuple((np.flatnonzero(np.diff(trained) > 0) + 1).tolist())

    @cached_property
    def emptied(self) -> tuple[int, ...]:
        """The trials before which the bag is emptied, by a restart or by a fit."""
        return tuple(sorted((*self.restarts, *(self.fits if self.fit_sizes else ()))))

    @cached_property
    def shares_bag_until(self) -> Ints:
        """For each trial, the last trial before its own label is learned or the bag is emptied.

        Up to that trial, the bag is this trial's bag with other examples added.
        """
        ends = np.array([*self.emptied, len(self)])
        following = ends[np.searchsorted(ends, np.arange(len(self)), side="right")]
        last: Ints = np.minimum(self.learned_at, following - 1)
        return read_only(last)

    @cached_property
    def waiting(self) -> Ints:
        """The number of labels that are on their way after 0, 1, …, n trials."""
        arrivals = np.bincount(self.learned_at[self.learned_at < len(self)], minlength=len(self))
        return read_only(np.append(0, np.cumsum((self.learned_at != NEVER) - arrivals)))

    @cached_property
    def is_ideal(self) -> bool:
        return bool((self.learned_at == np.arange(len(self))).all())

    @cached_property
    def condition_sums(self) -> Floats:
        """The partial sums of condition (1), one for each label learned."""
        trials = self.feedback_trials + 1
        return read_only(np.cumsum((np.diff(trials, prepend=trials[:1]) / trials) ** 2))

    def members(self, trial: int) -> Ints:
        """Return the examples whose labels are remembered when this trial starts, in the order learned."""
        return self.taught[self.known[trial] - self.remembered[trial] : self.known[trial]]

    def last_restart(self, trial: int) -> int:
        """Return the first trial after the latest restart before this trial, or 0 if there was none."""
        return max((start for start in self.restarts if start <= trial), default=0)

    def last_fit(self, trial: int) -> int | None:
        """Return the first trial of the model that is in force at this one."""
        fit = max((start for start in self.emptied if start <= trial), default=0)
        return fit if fit > self.last_restart(trial) else None


def _latest(starts: tuple[int, ...], values: Ints) -> Ints:
    """Return, for each value, the last of `starts` that is not above it, or 0."""
    return np.asarray(np.array([0, *starts])[np.searchsorted(starts, values, side="right")])
