"""The ratio measure of §3.2, with k neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tcmviz.predictors.measure import Bag, Examples, Measure, Output, ReplayInput, ScoreBreakdown
from tcmviz.predictors.pairs import ratio_kernel
from tcmviz.predictors.pairs.bounds import distance_bounds_for
from tcmviz.predictors.pairs.nearest import candidates_near
from tcmviz.predictors.pairs.queries import GrowingBag, Queries, QueryResults, Ranks
from tcmviz.predictors.pairs.query_runner import QueryRunner, members_of
from tcmviz.predictors.pairs.ratio_members import (
    OTHER,
    SAME,
    RatioMembers,
    mean_with,
    score_members,
    strangeness,
)
from tcmviz.predictors.pairs.ratio_search import RatioWorkspace
from tcmviz.predictors.pairs.search import Shortlist, squared_distances
from tcmviz.predictors.pairs.slots import MemberSlots, reserve_slots
from tcmviz.predictors.ratio import RatioBreakdown
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_RATIO_NEIGHBOURS, require_whole
from tcmviz.support.progress import Progress


class GrowingRatioBag(GrowingBag):
    def __init__(self, slots: MemberSlots, k: int, by_label: bool) -> None:
        self.slots, self.k = slots, k
        self.members = RatioMembers.empty(len(slots.example), k, bool(by_label))

    def receive(self, queries: Queries, progress: Progress) -> QueryResults:
        label_count = len(self.slots.taken)
        workspace = RatioWorkspace.empty(len(self.slots.example), label_count, self.k)
        room = Shortlist.for_slots(self.slots), workspace, Ranks.empty(label_count)
        results = QueryResults.empty(1, len(queries.example), label_count)
        ratio_kernel.receive(self.members, self.slots, *room, queries, results, progress.flag)
        progress.check()
        return results

    def reserve_next_slot(self, label: int, example: int) -> None:
        """For a bag of unknown size. A label's run of slots doubles when full; spare ones hold example −1."""
        slots, members = self.slots, self.members
        slot = slots.starts[label] + slots.taken[label]
        if slot == slots.starts[label + 1]:
            spare = np.full(slots.taken[label] + 1, slot)
            at_end = np.full_like(spare, len(members.ranked))
            slots.starts[label + 1 :] += len(spare)
            self.slots = slots._replace(
                example=np.insert(slots.example, spare, -1), reach=np.insert(slots.reach, spare, 0)
            )
            self.members = members._replace(
                nearest=np.insert(members.nearest, spare, 0, axis=0),
                means=np.insert(members.means, spare, 0, axis=0),
                ranked=np.insert(members.ranked, spare if members.by_label else at_end, 0),
            )
        self.slots.example[slot] = example


class _RatioBag(Bag):
    def __init__(self, examples: Examples, members: Ints, bag: GrowingRatioBag, progress: Progress) -> None:
        self.members, self._examples, self._bag = members, examples, bag
        self._runner = QueryRunner(examples, bag, progress)
        self._runner.fill(members, progress)

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        return self._runner.probe(objects, sigma, tau, progress)[0]

    def p_values_of_each(
        self, objects: Floats, sigma: Floats, tau: Floats, progress: Progress, frame: object = None
    ) -> Floats:
        return self._runner.probe(objects, sigma, tau, progress)[0]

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
    """The mean distance to the k nearest of the same label, over that to the k nearest of other labels.

    Where there are fewer than k, the mean is of those there are. A mean of none is ∞; 0/0 and ∞/∞ are 1.
    """

    k: int = 1

    def __post_init__(self) -> None:
        require_whole("The ratio measure's k", self.k, 1, MAX_RATIO_NEIGHBOURS)

    def _bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> GrowingRatioBag:
        scale = distance_bounds_for(examples, progress).scale
        slots = reserve_slots(
            examples.objects, members, examples.labels[members], examples.label_count, scale
        )
        return GrowingRatioBag(slots, self.k, by_label)

    def replay(
        self, inputs: ReplayInput, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        bag = self._bag(inputs.examples, members_of(inputs), inputs.by_label, progress)
        yield from QueryRunner(inputs.examples, bag, progress).replay(inputs, [output], progress, chunk)

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        return _RatioBag(examples, members, self._bag(examples, members, by_label, progress), progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        known = np.flatnonzero(learned_at < trial)
        candidates, squares = candidates_near(examples, known, examples.label_count, trial, self.k)
        return candidates[_nearest_of_each(examples.labels[candidates], squares, self.k)]


def _nearest_of_each(groups: Ints, distances: Floats, k: int) -> Ints:
    """The positions of the k nearest of each group, nearest first."""
    order = np.lexsort((distances, groups))
    place_in_group = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    chosen = order[place_in_group < k]
    return chosen[np.argsort(distances[chosen], kind="stable")]
