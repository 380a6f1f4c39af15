"""The search tree of §5.1, and the scores of its members for one K, prepared a few at a time."""

import math
from bisect import bisect_right
from functools import cached_property
from itertools import islice

import numpy as np
from sortedcontainers import SortedList

from tcmviz.predictors.line.order import NO_LABEL, Line, empty_line, is_crowded
from tcmviz.predictors.line.scoring import ScoringWorkspace, fill_p_values, learn, meet, new_workspace, sweep
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress

Entry = tuple[float, float, int, int]
"""An example as (x, σ, how many were learned before it, label). Plain tuples compare fastest."""

_LEFT_BLANK: Entry = (-math.inf, -math.inf, 0, NO_LABEL)
_RIGHT_BLANK: Entry = (math.inf, math.inf, 0, NO_LABEL)
_NEVER_CANCELLED = Progress().flag


class Tree:
    """The known examples in order. Adding one, or finding its neighbours, takes O(log n) comparisons."""

    def __init__(self, label_count: int) -> None:
        self.size = 0
        self.label_sizes: Ints = np.zeros(label_count, dtype=np.int64)
        self.crowded = False
        self._entries = SortedList()
        self._smallest_gap, self._span = math.inf, 0.0

    def up_to(self, entry: Entry, count: int) -> list[Entry]:
        """The last `count` members that do not come after this entry, filled out with blanks."""
        found = list(islice(self._entries.irange(maximum=entry, reverse=True), count))
        return [_LEFT_BLANK] * (count - len(found)) + found[::-1]

    def after(self, entry: Entry, count: int) -> list[Entry]:
        """The first `count` members after this entry, filled out with blanks."""
        found = list(islice(self._entries.irange(minimum=entry, inclusive=(False, True)), count))
        return found + [_RIGHT_BLANK] * (count - len(found))

    def snapped(self, entry: Entry) -> Entry:
        """The entry, moved onto any member that rounding would confuse with it. See `Line.snapped`."""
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
        self.label_sizes[entry[3]] += 1
        self._span = self._entries[-1][0] - self._entries[0][0]
        self.crowded = is_crowded(self._smallest_gap, self._span)

    def _other_keys_beside(self, entry: Entry) -> list[float]:
        return [key for key, *_ in self.up_to(entry, 1) + self.after(entry, 1) if key != entry[0]]


def _write(entries: list[Entry], line: Line) -> Line:
    line.keys[:], line.sigma[:], _, line.labels[:] = zip(*entries, strict=True)
    return line


class Epoch:
    """The histogram of scores for one K. It covers the members from the left up to a moving frontier."""

    def __init__(self, tree: Tree, k: int, by_label: bool) -> None:
        self.k, self.crowded = k, tree.crowded
        self._tree, self._by_label = tree, by_label
        self._frontier, self._covered = _LEFT_BLANK, 0
        self._vicinity: list[Entry] = []

    @cached_property
    def _workspace(self) -> ScoringWorkspace:
        """Not made until there are K members, as K may be far beyond any bag."""
        return new_workspace(self.k, len(self._tree.label_sizes), self._by_label, self.crowded)

    def prepare(self, leaving: int = 0) -> None:
        """Move the frontier on until at most `leaving` members lie beyond it."""
        tree, k = self._tree, self.k
        due = tree.size - self._covered - leaving
        if due <= 0 or tree.size < k:
            return
        entries = tree.up_to(self._frontier, k + 1) + tree.after(self._frontier, due + k + 1)
        line = _write(entries, empty_line(len(entries), self.crowded))
        sweep(self._workspace, line, k, np.empty(due, dtype=np.int32), _NEVER_CANCELLED)
        self._frontier = entries[k + due]
        self._covered += due

    def p_values(self, new: Entry, tau: float) -> Floats:
        """For an unlabelled entry, once every member is covered."""
        tree = self._tree
        p_values = np.empty(len(tree.label_sizes))
        self._meet(new)
        fill_p_values(self._workspace, self.k, tau, tree.label_sizes, tree.size, p_values)
        return p_values

    def learn(self, new: Entry, label: int) -> None:
        """Update the covered scores for an unlabelled entry that is about to join the tree."""
        if self._covered:
            self._meet(new)
            learn(self._workspace, self.k, label, bisect_right(self._vicinity, self._frontier))
            self._covered += new < self._frontier

    def _meet(self, new: Entry) -> None:
        reach = self.k + 1
        # An entry holds the size of the tree, so an equal one has the votes that are still on the workspace.
        if not self._vicinity or self._vicinity[reach] != new:
            self._vicinity = [*self._tree.up_to(new, reach), new, *self._tree.after(new, reach)]
            _write(self._vicinity, self._workspace.vicinity)
            meet(self._workspace, self.k)
