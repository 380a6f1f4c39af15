"""The ratio measure of §3.2, with k neighbours: `RatioMeasure` and its bags.

The arithmetic is in `ratio_kernel`.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tcmviz.predictors.breakdowns import RatioBreakdown, ScoreBreakdown
from tcmviz.predictors.measure import Bag, Categories, Examples, Learner, Measure, Output, RunInput
from tcmviz.predictors.pairs import ratio_kernel
from tcmviz.predictors.pairs.bounds import distance_bounds_for
from tcmviz.predictors.pairs.learner import PairsBag, PairsLearner, candidates_near
from tcmviz.predictors.pairs.queries import GrowingBag, Queries, QueryResults, Ranks
from tcmviz.predictors.pairs.ratio_kernel import (
    OTHER,
    SAME,
    RatioMembers,
    RatioWorkspace,
    mean_with,
    rank_members,
    score_members,
    strangeness,
)
from tcmviz.predictors.pairs.shortlist import (
    MemberSlots,
    Shortlist,
    filled_slots,
    reserve_slots,
    squared_distances,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_RATIO_NEIGHBOURS, require_whole
from tcmviz.support.progress import Progress


class GrowingRatioBag(GrowingBag):
    """The ratio's members, with a shelf for each label, and the way into its kernel."""

    def __init__(self, slots: MemberSlots, members: RatioMembers) -> None:
        self.slots, self.members, self.k = slots, members, members.nearest.shape[2]

    def clear(self) -> None:
        self.slots.taken[:] = 0
        self.members.ranking.clear()

    def take_members_of(self, smaller: Self) -> None:
        super().take_members_of(smaller)
        new, old, filled = self.members, smaller.members, filled_slots(self.slots)
        new.nearest[filled], new.means[filled], new.categories[filled] = (
            old.nearest,
            old.means,
            old.categories,
        )
        rank_members(new, filled)

    def receive(self, queries: Queries, progress: Progress) -> QueryResults:
        label_count = len(self.slots.taken)
        workspace = RatioWorkspace.empty(len(self.slots.example), label_count, self.k)
        room = Shortlist.for_slots(self.slots), workspace, Ranks.empty(label_count)
        results = QueryResults.empty(1, len(queries.example), label_count)
        ratio_kernel.receive(self.members, self.slots, *room, queries, results, progress.flag)
        progress.check()
        return results


def _empty_bag(k: int, inputs: RunInput, progress: Progress) -> GrowingRatioBag:
    examples, categories = inputs.examples, inputs.categories
    scale = distance_bounds_for(examples, progress).scale
    slots = reserve_slots(examples.objects, examples.labels[inputs.may_join], examples.label_count, scale)
    capacities = np.bincount(categories.of_members(examples, inputs.may_join), minlength=categories.count)
    return GrowingRatioBag(slots, RatioMembers.empty(k, capacities, categories.table))


class _RatioBag(PairsBag):
    def __init__(self, bag: GrowingRatioBag, inputs: RunInput, progress: Progress) -> None:
        self._bag = bag
        super().__init__(bag, inputs, progress)

    def grown(self, members: Ints, progress: Progress) -> Bag:
        inputs = replace(self._inputs, may_join=members)
        larger = _empty_bag(self._bag.k, inputs, progress)
        larger.take_members_of(self._bag)
        return _RatioBag(larger, inputs, progress)

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        in_slots, labels = self._bag.slots.example, self._examples.labels
        squares, k = squared_distances(self._examples.objects, in_slots, new_object), self._bag.k
        sides = np.where(labels[in_slots] == label, SAME, OTHER)
        by_slot, by_member = np.empty((2, 2, len(in_slots)))
        score_members(self._bag.members, sides, squares, by_slot[0], by_slot[1])
        by_member[:, np.argsort(labels[self.members], kind="stable")] = by_slot
        nearest = _nearest_of_each(sides, squares, k)
        same, other = (
            mean_with(np.append(squares[nearest[sides[nearest] == side]], np.full(k, np.inf))[:k], np.inf)
            for side in (SAME, OTHER)
        )
        before, after = by_member
        rival = next((y for y in labels[in_slots[nearest]].tolist() if y != label), label + 1)
        scores = (before, after, strangeness(same, other, k))
        means = (math.sqrt(same), math.sqrt(other))
        return RatioBreakdown(*scores, in_slots[nearest], np.sqrt(squares[nearest]), *means, rival, k)


@dataclass(frozen=True)
class RatioMeasure(Measure):
    """Scores an example by its mean distance to the k nearest of its label, over that to other labels.

    Where there are fewer than k, the mean is of those there are. A mean of none is ∞, and 0/0 and ∞/∞ are 1.
    """

    k: int = 1

    def __post_init__(self) -> None:
        require_whole("The ratio measure's k", self.k, 1, MAX_RATIO_NEIGHBOURS)

    def learner(self, inputs: RunInput, output: Output, progress: Progress) -> Learner:
        return PairsLearner(_empty_bag(self.k, inputs, progress), inputs, [output], progress)

    def bag(self, examples: Examples, members: Ints, categories: Categories, progress: Progress) -> Bag:
        inputs = RunInput(examples, np.zeros(len(examples)), categories, members)
        return _RatioBag(_empty_bag(self.k, inputs, progress), inputs, progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        known = np.flatnonzero(learned_at < trial)
        candidates, squares = candidates_near(examples, known, examples.label_count, trial, self.k)
        return candidates[_nearest_of_each(examples.labels[candidates], squares, self.k)]


def _nearest_of_each(shelves: Ints, distances: Floats, k: int) -> Ints:
    """Return the positions of the k smallest distances on each shelf, all together and nearest first."""
    order = np.lexsort((distances, shelves))
    place_in_shelf = np.arange(len(order)) - np.searchsorted(shelves[order], shelves[order])
    chosen = order[place_in_shelf < k]
    return chosen[np.argsort(distances[chosen], kind="stable")]
