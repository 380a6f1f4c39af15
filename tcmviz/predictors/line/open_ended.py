"""`UniversalTCM`, the universal TCM for a stream whose length is not known (Vovk's Proposition 3).

As in §5.1, a `Tree` keeps the examples in order, and an `Epoch` keeps the histogram of their scores for one
K. While one epoch is in use, the next is prepared a few members at a time.
"""

import math
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import NamedTuple

import numpy as np
from sortedcontainers import SortedList

from tcmviz.errors import Refusal
from tcmviz.predictors.line.order import NO_LABEL, Line, empty_line, is_crowded
from tcmviz.predictors.line.scoring import (
    ScoringWorkspace,
    fill_p_values,
    learn,
    meet,
    new_workspace,
    score_members,
)
from tcmviz.predictors.open_ended import OpenEndedTCM
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote_arithmetic import empty_census, fill_even_p_values
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import require_between
from tcmviz.support.progress import Progress

Entry = tuple[float, float, int, int, int]
"""An example as (x, σ, how many were learned before it, label, category). Plain tuples compare fastest."""

_LEFT_BLANK: Entry = (-math.inf, -math.inf, 0, NO_LABEL, NO_LABEL)
_RIGHT_BLANK: Entry = (math.inf, math.inf, 0, NO_LABEL, NO_LABEL)
_NEVER_CANCELLED = Progress().flag
_DEFAULT_SCHEDULE = Schedule()


class Tree:
    """The known examples in order. Adding one, or finding its neighbours, takes O(log n) comparisons."""

    def __init__(self, categories: Ints) -> None:
        """Start with no examples. `categories` has the category of each label."""
        self.size, self.categories, self.census = 0, categories, empty_census(categories.max() + 1)
        self.crowded = False
        self._entries = SortedList()
        self._smallest_gap, self._span = math.inf, 0.0

    def up_to(self, entry: Entry, count: int) -> list[Entry]:
        """Return the last `count` members that do not come after this entry, filled out with blanks."""
        found = list(islice(self._entries.irange(maximum=entry, reverse=True), count))
        return [_LEFT_BLANK] * (count - len(found)) + found[::-1]

    def after(self, entry: Entry, count: int) -> list[Entry]:
        """Return the first `count` members after this entry, filled out with blanks."""
        found = list(islice(self._entries.irange(minimum=entry, inclusive=(False, True)), count))
        return found + [_RIGHT_BLANK] * (count - len(found))

    def snapped(self, entry: Entry) -> Entry:
        """Return the entry, moved onto any member that rounding would confuse it with. See `Line.snapped`."""
        if not self.crowded:
            for key in self._other_keys_beside(entry):
                if is_crowded(abs(key - entry[0]), self._span):
                    return key, *entry[1:]
        return entry

    def add(self, entry: Entry) -> None:
        for key in self._other_keys_beside(entry):
            self._smallest_gap = min(self._smallest_gap, abs(key - entry[0]))
        self._entries.add(entry)
        self.size += 1
        self.census[entry[4], min(entry[3], 1)] += 1
        self._span = self._entries[-1][0] - self._entries[0][0]
        self.crowded = is_crowded(self._smallest_gap, self._span)

    def _other_keys_beside(self, entry: Entry) -> list[float]:
        """Return the keys of the members on either side of this entry, unless they equal its own."""
        return [key for key, *_ in self.up_to(entry, 1) + self.after(entry, 1) if key != entry[0]]


def _write(entries: list[Entry], line: Line) -> Line:
    """Copy the entries into a line of the same length, and return it."""
    line.keys[:], line.sigma[:], _, line.labels[:], line.categories[:] = zip(*entries, strict=True)
    return line


class Epoch:
    """The histogram of scores for one K. It covers the members from the left up to a moving frontier."""

    def __init__(self, tree: Tree, k: int) -> None:
        self.k, self.crowded = k, tree.crowded
        self._tree = tree
        self._frontier, self._covered = _LEFT_BLANK, 0
        self._vicinity: list[Entry] = []

    @cached_property
    def _workspace(self) -> ScoringWorkspace:
        """The workspace is not made until there are K members, since K may be far larger than any bag."""
        return new_workspace(self.k, len(self._tree.categories), len(self._tree.census), self.crowded)

    def prepare(self, leaving: int = 0) -> None:
        """Score further members, moving the frontier on until at most `leaving` of them lie beyond it."""
        tree, k = self._tree, self.k
        due = tree.size - self._covered - leaving
        if due <= 0 or tree.size < k:
            return
        entries = tree.up_to(self._frontier, k + 1) + tree.after(self._frontier, due + k + 1)
        line = _write(entries, empty_line(len(entries), self.crowded))
        score_members(self._workspace, line, k, np.empty(due, dtype=np.int32), _NEVER_CANCELLED)
        self._frontier = entries[k + due]
        self._covered += due

    def p_values(self, new: Entry, tau: float) -> Floats:
        """Return each label's p-value for an unlabelled entry. The histogram must cover every member."""
        tree = self._tree
        p_values = np.empty(len(tree.categories))
        if self.k > tree.size:
            fill_even_p_values(tree.census, tree.categories, tau, p_values)
        else:
            self._meet(new)
            fill_p_values(self._workspace, self.k, tau, tree.categories, tree.census, p_values)
        return p_values

    def learn(self, new: Entry, label: int) -> None:
        """Update the covered scores for an unlabelled entry that is about to join the tree."""
        if self._covered:
            self._meet(new)
            end = bisect_right(self._vicinity, self._frontier)
            learn(self._workspace, self.k, label, self._tree.categories[label], end)
            self._covered += new < self._frontier

    def _meet(self, new: Entry) -> None:
        """Count the votes around an unlabelled entry, unless that has just been done."""
        reach = self.k + 1
        # An entry includes the size of the tree. If it equals the last one met, those votes are still right.
        if not self._vicinity or self._vicinity[reach] != new:
            self._vicinity = [*self._tree.up_to(new, reach), new, *self._tree.after(new, reach)]
            _write(self._vicinity, self._workspace.vicinity)
            meet(self._workspace, self.k)


class _Plan(NamedTuple):
    """The next epoch, and how fast it must be prepared to be ready in time."""

    epoch: Epoch
    start: int
    """The bag size at which the epoch takes over."""
    pace: int
    """How many members each trial scores for it, besides the one that the trial adds."""


class UniversalTCM(OpenEndedTCM):
    """Vovk's Nearest Neighbours TCM for objects that are single numbers, one example at a time.

    An example is scored by the vote of its K nearest neighbours. Draw σ and τ uniformly from [0, 1] for each
    example, and learn it with the σ that it was predicted with. Labels may be learned late, in any order, or
    never.

    Parameters
    ----------
    labels
        Every label that can occur: 2 to 100 different names or numbers. A tied vote goes to the earliest.
    schedule
        How K grows with the bag size n. The default is ⌈n^0.4⌉.
    by_label
        Whether to rank an example only among those of the same label, which calibrates each label.

    Examples
    --------
    >>> tcm = UniversalTCM(["low", "high"], Schedule.constant(1))
    >>> for x, sigma, label in [(1, 0.3, "low"), (2, 0.9, "low"), (8, 0.5, "high"), (9, 0.1, "high")]:
    ...     tcm.learn_one(x, sigma, label)
    >>> tcm.predict_one(0.5, sigma=0.7, tau=0.5)
    {'low': 0.5, 'high': 0.2}

    Notes
    -----
    With |Y| labels, a call takes O(log n + K·|Y|) time, and memory is O(n). Each `learn_one` also prepares a
    few scores for the next K, so no call has to score the whole bag. That costs O(K·|Y|) more for a schedule
    as slow as `Schedule(1, 0, 0.5)`, and O(K²·|Y|) at worst.

    There is one exception, which comes at most once. When two learned objects differ only by rounding, such
    as 0.3 and 0.1 + 0.2, all the scores are recounted with exact distances. Until then, such a pair counts as
    equal. `tcmviz.run` sees the pair coming and uses exact distances throughout, so before the recount it may
    settle a tie differently. Otherwise the p-values are exactly those of a run.

    References
    ----------
    V. Vovk (2004). A universal well-calibrated algorithm for on-line classification. Journal of Machine
    Learning Research 5, §3.3 and §5.1.
    """

    def __init__(
        self, labels: Sequence[Hashable], schedule: Schedule = _DEFAULT_SCHEDULE, *, by_label: bool = False
    ) -> None:
        super().__init__(labels, by_label)
        if not isinstance(schedule, Schedule):
            raise Refusal(f"The schedule cannot be {schedule!r}: give one such as Schedule.constant(5).")
        self._schedule, self._tree = schedule, Tree(self._categories)
        self._epoch = self._epoch_at(1)
        self._plan = self._look_ahead()

    @property
    def k(self) -> int:
        """The K of the next prediction."""
        return self._epoch.k

    def predict_one(self, x: float, sigma: float, tau: float) -> dict[Hashable, float]:
        """Return the p-value of each label. The region at level δ holds the labels whose p-value exceeds δ.

        Parameters
        ----------
        x
            The object, which is one finite number.
        sigma
            A number drawn uniformly from [0, 1], which breaks ties between distances.
        tau
            Another such number, which breaks ties between scores. Give 0 for the deterministic TCM.
        """
        new = self._tree.snapped(self._entry(x, sigma))
        require_between("τ", tau, 0, 1)
        return self._with_labels(self._epoch.p_values(new, float(tau)))

    def learn_one(self, x: float, sigma: float, label: Hashable) -> None:
        """Add the object `x` to the bag, with its σ and its true label. A refused example changes nothing."""
        new = self._entry(x, sigma)
        index = self._index_of(label)
        # An object that is moved here makes the tree crowded, and then all the scores are recounted anyway.
        met = self._tree.snapped(new)
        epoch_ends = self._plan and self._plan.start == self._tree.size + 2
        if not epoch_ends:
            self._epoch.learn(met, index)
        if self._plan:
            self._plan.epoch.learn(met, index)
        self._tree.add((*new[:3], index, int(self._tree.categories[index])))
        self._prepare_next_trial()

    def _entry(self, x: float, sigma: float) -> Entry:
        """Check an object and its σ, and return them as an unlabelled entry."""
        if not isinstance(x, Real) or not math.isfinite(x):
            raise Refusal(f"The object cannot be {x!r}: give one finite number.")
        require_between("σ", sigma, 0, 1)
        return float(x), float(sigma), self._tree.size, NO_LABEL, NO_LABEL

    def _epoch_at(self, bag_size: int) -> Epoch:
        return Epoch(self._tree, self._schedule.at(bag_size))

    def _look_ahead(self) -> _Plan | None:
        """Return a plan for the next epoch, or None if the bag will have doubled before it starts."""
        bag_size = self._tree.size + 1
        start = self._schedule.next_epoch(bag_size, 2 * bag_size)
        if start > 2 * bag_size:
            return None
        return _Plan(self._epoch_at(start), start, math.ceil(bag_size / (start - bag_size)))

    def _prepare_next_trial(self) -> None:
        """Change to the next epoch if it is due, and do this trial's share of preparing the one after."""
        bag_size = self._tree.size + 1
        if self._tree.crowded != self._epoch.crowded:
            self._epoch, self._plan = self._epoch_at(bag_size), None
        elif self._plan and self._plan.start == bag_size:
            self._epoch, self._plan = self._plan.epoch, None
        self._epoch.prepare()
        self._plan = self._plan or self._look_ahead()
        if self._plan:
            # The next epoch is ready one trial early, so the trial that changes K has only to swap it in.
            self._plan.epoch.prepare(leaving=self._plan.pace * (self._plan.start - bag_size - 1))
