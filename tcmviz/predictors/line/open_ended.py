"""The universal TCM for a stream of unknown length: Proposition 3."""

import math
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import NamedTuple

from tcmviz.errors import Refusal
from tcmviz.predictors.labels import LabelIndex
from tcmviz.predictors.line.epoch import Entry, Epoch, Tree
from tcmviz.predictors.line.order import NO_LABEL
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote_arithmetic import even_p_value
from tcmviz.support.limits import require_between

_DEFAULT_SCHEDULE = Schedule()


class _Plan(NamedTuple):
    epoch: Epoch
    start: int
    """The bag size at which it takes over."""
    pace: int
    """How many members a trial prepares for it, besides the one that the trial adds."""


class UniversalTCM:
    """The Nearest Neighbours TCM of §3.3 for objects that are single numbers, one example at a time.

    Draw σ and τ uniformly from [0, 1] for each example, and learn an example with the σ that predicted it.
    Labels may arrive late, in any order, or never. A tied vote goes to the earliest of `labels`.

    >>> tcm = UniversalTCM(["low", "high"], Schedule.constant(1))
    >>> for x, sigma, label in [(1, 0.3, "low"), (2, 0.9, "low"), (8, 0.5, "high"), (9, 0.1, "high")]:
    ...     tcm.learn_one(x, sigma, label)
    >>> tcm.predict_one(0.5, sigma=0.7, tau=0.5)
    {'low': 0.5, 'high': 0.2}

    A call takes O(log n + K·|Y|) time, and memory is O(n). As in §5.1, the scores for the next K are
    prepared a few at each `learn_one`, so no call pays for a rebuild. That costs O(K·|Y|) more for a
    schedule as slow as `Schedule(1, 0, 0.5)`, and O(K²·|Y|) at worst.

    The one exception comes at most once: when two learned objects differ by less than rounding, such as 0.3
    and 0.1 + 0.2, all the scores are recounted with exact distances. Until then, such a pair counts as equal.
    A replay sees the pair coming and uses exact distances throughout, so before the recount it may settle a
    tie differently. Otherwise the p-values are exactly a replay's.
    """

    def __init__(
        self, labels: Sequence[Hashable], schedule: Schedule = _DEFAULT_SCHEDULE, *, by_label: bool = False
    ) -> None:
        self._index = LabelIndex(labels)
        self.labels = self._index.labels
        if not isinstance(schedule, Schedule):
            raise Refusal(f"The schedule cannot be {schedule!r}: give one such as Schedule.constant(5).")
        self._schedule, self._by_label = schedule, bool(by_label)
        self._tree = Tree(len(self.labels))
        self._epoch = self._epoch_at(1)
        self._plan = self._look_ahead()

    @property
    def k(self) -> int:
        """The K of the next prediction."""
        return self._epoch.k

    def predict_one(self, x: float, sigma: float, tau: float) -> dict[Hashable, float]:
        """Each label's p-value. The region at significance δ holds the labels whose p-value exceeds δ."""
        new = self._tree.snapped(self._entry(x, sigma))
        require_between("τ", tau, 0, 1)
        if self.k > self._tree.size:
            return {
                label: even_p_value(self._tree.label_sizes, index, float(tau), self._by_label)
                for index, label in enumerate(self.labels)
            }
        return dict(zip(self.labels, self._epoch.p_values(new, float(tau)).tolist(), strict=True))

    def learn_one(self, x: float, sigma: float, label: Hashable) -> None:
        """Add an example to the bag. One that is refused changes nothing."""
        new = self._entry(x, sigma)
        index = self._index.of(label)
        met = self._tree.snapped(new)  # If this moves it, it crowds the tree, and the scores are recounted.
        if not (self._plan and self._plan.start == self._tree.size + 2):  # Else this was its last trial.
            self._epoch.learn(met, index)
        if self._plan:
            self._plan.epoch.learn(met, index)
        self._tree.add((*new[:3], index))
        self._prepare_next_trial()

    def _entry(self, x: float, sigma: float) -> Entry:
        if not isinstance(x, Real) or not math.isfinite(x):
            raise Refusal(f"The object cannot be {x!r}: give one finite number.")
        require_between("σ", sigma, 0, 1)
        return float(x), float(sigma), self._tree.size, NO_LABEL

    def _epoch_at(self, bag_size: int) -> Epoch:
        return Epoch(self._tree, self._schedule.at(bag_size), self._by_label)

    def _look_ahead(self) -> _Plan | None:
        """A plan for the next epoch, if it starts before the bag has doubled."""
        bag_size = self._tree.size + 1
        start = self._schedule.next_epoch(bag_size, 2 * bag_size)
        if start > 2 * bag_size:
            return None
        return _Plan(self._epoch_at(start), start, math.ceil(bag_size / (start - bag_size)))

    def _prepare_next_trial(self) -> None:
        bag_size = self._tree.size + 1
        if self._tree.crowded != self._epoch.crowded:
            self._epoch, self._plan = self._epoch_at(bag_size), None
        elif self._plan and self._plan.start == bag_size:
            self._epoch, self._plan = self._plan.epoch, None
        self._epoch.prepare()
        self._plan = self._plan or self._look_ahead()
        if self._plan:
            # Finishing a trial early leaves the trial that changes K nothing to do but swap.
            self._plan.epoch.prepare(leaving=self._plan.pace * (self._plan.start - bag_size - 1))
