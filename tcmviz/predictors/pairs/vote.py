"""Vovk's vote (8)–(11) among Euclidean neighbours, in any dimension: `EuclideanVote` and its bags.

The arithmetic is in `vote_kernel`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.predictors.breakdowns import ScoreBreakdown, VoteBreakdown
from tcmviz.predictors.measure import Bag, Categories, Examples, Learner, Measure, Output, Probes, RunInput
from tcmviz.predictors.pairs import vote_kernel
from tcmviz.predictors.pairs.bounds import distance_bounds_for
from tcmviz.predictors.pairs.learner import PairsBag, PairsLearner, candidates_near
from tcmviz.predictors.pairs.queries import GrowingBag, Queries, QueryResults, Ranks
from tcmviz.predictors.pairs.shortlist import Shortlist, reserve_slots, squared_distances
from tcmviz.predictors.pairs.vote_kernel import (
    NeighbourLists,
    VoteMembers,
    VotesBySchedule,
    VoteWorkspace,
    score_all,
)
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote_arithmetic import EvenBag, empty_census, empty_histogram, even_strangeness
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress

MAX_LISTED_NEIGHBOURS = 50_000_000
"""The limit on K times the number of known examples. Each listed neighbour takes 12 bytes."""

_P_VALUES_AT_ONCE = 20_000_000
_ROOM_TO_GROW = 1.1
"""A fixed bag lists enough neighbours for the K of a bag this many times as large, so that it can grow."""


def _list_depth(k_table: Ints, known: int) -> int:
    """Return how many neighbours to list for each member: the largest K that is ever below the bag size.

    A K that is at least the bag size makes every vote a tie, and so needs no neighbours.
    """
    depth = int(k_table[k_table < np.arange(k_table.shape[1])].max(initial=1))
    if depth * known > MAX_LISTED_NEIGHBOURS:
        raise Refusal(
            f"K reaches {depth:,}, too many neighbours to keep for each of {known:,} examples: "
            f"keep K at or below {MAX_LISTED_NEIGHBOURS // known:,}, or use fewer examples."
        )
    return depth


class _GrowingVoteBag(GrowingBag):
    """The vote's members, with their votes under one or more schedules, and the way into its kernel."""

    def __init__(
        self, schedules: Sequence[Schedule], inputs: RunInput, progress: Progress, least_depth: int = 1
    ) -> None:
        examples, count, category_count = inputs.examples, len(inputs.may_join), inputs.categories.count
        k_table = np.array([schedule.table(count + 1) for schedule in schedules])
        self._depth = max(_list_depth(k_table, count), least_depth)
        scale = distance_bounds_for(examples, progress).scale
        self.slots = reserve_slots(examples.objects, np.zeros(count, dtype=np.int64), 1, scale)
        labels, categories = np.empty((2, count), dtype=np.int64)
        lists = NeighbourLists.empty(count, self._depth)
        self.members = VoteMembers(lists, labels, np.empty(count), categories, empty_census(category_count))
        self.by_schedule = VotesBySchedule(
            k_table,
            np.empty(len(schedules), dtype=np.int64),
            np.empty((len(schedules), count, examples.label_count), dtype=np.int32),
            np.empty((len(schedules), count), dtype=np.int32),
            np.array([empty_histogram(self._depth, category_count) for _ in schedules]),
        )
        self.clear()

    def clear(self) -> None:
        self.slots.taken[:] = self.members.census[:] = self.by_schedule.histogram[:] = 0
        self.by_schedule.depth[:] = np.minimum(self.by_schedule.k_table[:, 1], self._depth)

    def take_members_of(self, smaller: Self) -> None:
        """The lists must be equally deep. A larger K takes effect once one more example has joined."""
        super().take_members_of(smaller)
        new, old, count = self.members, smaller.members, len(smaller.slots.example)
        new.neighbours.keys[:count], new.neighbours.slots[:count] = old.neighbours
        new.labels[:count], new.sigma[:count], new.categories[:count] = old.labels, old.sigma, old.categories
        new.census[:] = old.census
        votes, old_votes = self.by_schedule, smaller.by_schedule
        votes.votes[:, :count], votes.scores[:, :count] = old_votes.votes, old_votes.scores
        votes.depth[:], votes.histogram[:] = old_votes.depth, old_votes.histogram

    def receive(self, queries: Queries, progress: Progress) -> QueryResults:
        label_count = queries.categories.shape[1]
        workspace = VoteWorkspace.empty(len(self.slots.example), self._depth, label_count)
        room = Shortlist.for_slots(self.slots), workspace, Ranks.empty(label_count)
        results = QueryResults.empty(len(self.by_schedule.depth), len(queries.example), label_count)
        vote_kernel.receive(
            self.members, self.by_schedule, self.slots, *room, queries, results, progress.flag
        )
        progress.check()
        return results


class _VoteBag(PairsBag):
    """A fixed bag of at least K members. A smaller one is an `EvenBag`."""

    def __init__(
        self,
        schedule: Schedule,
        depth: int,
        inputs: RunInput,
        progress: Progress,
        smaller: Self | None = None,
    ) -> None:
        self._schedule, self._depth, self._k = schedule, depth, schedule.at(len(inputs.may_join) + 1)
        self._bag = _GrowingVoteBag([Schedule.constant(self._k)], inputs, progress, depth)
        if smaller:
            self._bag.take_members_of(smaller._bag)
        super().__init__(self._bag, inputs, progress)

    def grown(self, members: Ints, progress: Progress) -> Bag | None:
        if self._schedule.at(len(members) + 1) > min(self._depth, len(members)):
            return None
        return _VoteBag(self._schedule, self._depth, replace(self._inputs, may_join=members), progress, self)

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        return np.abs(self._learner.probe(Probes.alike(objects, sigma, 0), progress)[1][:, 0])

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        known, by_schedule, k = self._bag.members, self._bag.by_schedule, self._k
        label_count = self._examples.label_count
        before = (
            by_schedule.scores[0] / k
            if k < len(self.members)
            else even_strangeness(known.labels, label_count)
        )
        squares = squared_distances(self._examples.objects, self._bag.slots.example, new_object)
        voters = _nearest_first(squares, known.sigma - sigma, k)
        votes = np.bincount(known.labels[voters], minlength=label_count).astype(np.int32)
        after = np.empty(len(squares))
        score = score_all(known, by_schedule, squares, float(sigma), int(label), votes.copy(), after)
        return VoteBreakdown(before, after, score, self.members[voters], np.sqrt(squares[voters]), votes / k)


@dataclass(frozen=True)
class EuclideanVote(Measure):
    """Scores an example by the vote of its K nearest neighbours, as in equations (8) to (11).

    Of two neighbours that are equally far away, the one with the smaller |σ − σ′| counts as nearer.
    """

    schedule: Schedule

    def learner(self, inputs: RunInput, output: Output, progress: Progress) -> Learner:
        return PairsLearner(_GrowingVoteBag([self.schedule], inputs, progress), inputs, [output], progress)

    @classmethod
    def learners(
        cls, measures: Sequence[Self], inputs: RunInput, progress: Progress
    ) -> Iterator[tuple[Learner, list[Output]]]:
        """Let one learner, and so one search for neighbours, serve as many schedules as memory allows."""
        at_once = max(_P_VALUES_AT_ONCE // (len(inputs.examples) * inputs.examples.label_count), 1)
        for start in range(0, len(measures), at_once):
            schedules = [measure.schedule for measure in measures[start : start + at_once]]
            outputs = [Output.for_examples(inputs.examples) for _ in schedules]
            bag = _GrowingVoteBag(schedules, inputs, progress)
            yield PairsLearner(bag, inputs, outputs, progress), outputs

    def bag(self, examples: Examples, members: Ints, categories: Categories, progress: Progress) -> Bag:
        k = self.schedule.at(len(members) + 1)
        if k > len(members):
            return EvenBag(examples, members, categories)
        depth = self.schedule.at(min(int(_ROOM_TO_GROW * len(members)), len(examples)) + 1)
        inputs = RunInput(examples, np.zeros(len(examples)), categories, members)
        return _VoteBag(self.schedule, depth, inputs, progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        k, known = self.schedule.at(bag_size), np.flatnonzero(learned_at < trial)
        if k >= bag_size:
            return known[:0]
        candidates, squares = candidates_near(examples, known, 1, trial, k)
        return candidates[_nearest_first(squares, examples.sigma[candidates] - examples.sigma[trial], k)]


def _nearest_first(squares: Floats, sigma_gaps: Floats, k: int) -> Ints:
    """Return the positions of the k nearest, in order of distance and then of |σ − σ′|."""
    close = np.flatnonzero(squares <= np.partition(squares, k - 1)[k - 1])
    return close[np.lexsort((np.abs(sigma_gaps[close]), squares[close]))[:k]]
