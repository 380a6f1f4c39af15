"""The universal vote (8)–(11) in any dimension, among Euclidean neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.predictors.even_bag import EvenBag
from tcmviz.predictors.measure import Bag, Examples, Measure, Output, ReplayInput, ScoreBreakdown
from tcmviz.predictors.pairs import euclidean_kernel
from tcmviz.predictors.pairs.bounds import distance_bounds_for
from tcmviz.predictors.pairs.euclidean_members import VoteMembers, VotesBySchedule, score_all
from tcmviz.predictors.pairs.euclidean_search import VoteWorkspace
from tcmviz.predictors.pairs.nearest import candidates_near
from tcmviz.predictors.pairs.neighbour_lists import NeighbourLists
from tcmviz.predictors.pairs.queries import GrowingBag, Queries, QueryResults, Ranks
from tcmviz.predictors.pairs.query_runner import QueryRunner, members_of
from tcmviz.predictors.pairs.search import Shortlist, squared_distances
from tcmviz.predictors.pairs.slots import reserve_slots
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote import VoteBreakdown
from tcmviz.predictors.vote_arithmetic import empty_histogram, even_strangeness
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress

MAX_LISTED_NEIGHBOURS = 50_000_000
"""K × known examples. Each takes 12 bytes."""

_P_VALUES_AT_ONCE = 20_000_000


def _list_depth(k_table: Ints, known: int) -> int:
    """The largest K that is ever below the bag size. Any other needs no neighbours."""
    depth = int(k_table[k_table < np.arange(k_table.shape[1])].max(initial=1))
    if depth * known > MAX_LISTED_NEIGHBOURS:
        raise Refusal(
            f"K reaches {depth:,}, too many neighbours to keep for each of {known:,} examples: "
            f"keep K at or below {MAX_LISTED_NEIGHBOURS // known:,}, or use fewer examples."
        )
    return depth


class _GrowingVoteBag(GrowingBag):
    def __init__(
        self,
        schedules: Sequence[Schedule],
        examples: Examples,
        members: Ints,
        by_label: bool,
        progress: Progress,
    ) -> None:
        count, label_count = len(members), examples.label_count
        k_table = np.array([schedule.table(count + 1) for schedule in schedules])
        self._depth = _list_depth(k_table, count)
        scale = distance_bounds_for(examples, progress).scale
        self.slots = reserve_slots(examples.objects, members, np.zeros_like(members), 1, scale)
        self.members = VoteMembers(
            NeighbourLists.empty(count, self._depth),
            examples.labels[members],
            examples.sigma[members],
            np.zeros(label_count, dtype=np.int64),
            bool(by_label),
        )
        self.by_schedule = VotesBySchedule(
            k_table,
            np.minimum(k_table[:, 1], self._depth),
            np.empty((len(schedules), count, label_count), dtype=np.int32),
            np.empty((len(schedules), count), dtype=np.int32),
            np.array([empty_histogram(self._depth, label_count, by_label) for _ in schedules]),
        )

    def receive(self, queries: Queries, progress: Progress) -> QueryResults:
        label_count = len(self.members.label_sizes)
        workspace = VoteWorkspace.empty(len(self.slots.example), self._depth, label_count)
        room = Shortlist.for_slots(self.slots), workspace, Ranks.empty(label_count)
        results = QueryResults.empty(len(self.by_schedule.depth), len(queries.example), label_count)
        euclidean_kernel.receive(
            self.members, self.by_schedule, self.slots, *room, queries, results, progress.flag
        )
        progress.check()
        return results


class _VoteBag(Bag):
    """A bag of at least K members."""

    def __init__(self, k: int, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> None:
        self.members, self._examples, self._k = members, examples, k
        self._bag = _GrowingVoteBag([Schedule.constant(k)], examples, members, by_label, progress)
        self._runner = QueryRunner(examples, self._bag, progress)
        self._runner.fill(members, progress)

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        return self._runner.probe(objects, sigma, tau, progress)[0]

    def p_values_of_each(
        self, objects: Floats, sigma: Floats, tau: Floats, progress: Progress, frame: object = None
    ) -> Floats:
        return self._runner.probe(objects, sigma, tau, progress)[0]

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        return np.abs(self._runner.probe(objects, sigma, 0.0, progress)[1][:, 0])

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
    """Equations (8) to (11). Of two neighbours equally far away, that with the smaller |σ − σ′| wins."""

    schedule: Schedule

    def replay(
        self, inputs: ReplayInput, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        yield from _replay_together([self.schedule], inputs, [output], progress, chunk)

    @classmethod
    def replay_each(
        cls, measures: Sequence[Self], inputs: ReplayInput, progress: Progress
    ) -> Iterator[Output]:
        """Neighbours are found once, for the largest K, among as many measures as memory allows."""
        at_once = max(_P_VALUES_AT_ONCE // (len(inputs.examples) * inputs.examples.label_count), 1)
        for start in range(0, len(measures), at_once):
            schedules = [measure.schedule for measure in measures[start : start + at_once]]
            outputs = [Output.for_input(inputs) for _ in schedules]
            for _ in _replay_together(schedules, inputs, outputs, progress, None):
                pass
            yield from outputs

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        k = self.schedule.at(len(members) + 1)
        if k > len(members):
            return EvenBag(examples, members, by_label)
        return _VoteBag(k, examples, members, by_label, progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        k, known = self.schedule.at(bag_size), np.flatnonzero(learned_at < trial)
        if k >= bag_size:
            return known[:0]
        candidates, squares = candidates_near(examples, known, 1, trial, k)
        return candidates[_nearest_first(squares, examples.sigma[candidates] - examples.sigma[trial], k)]


def _replay_together(
    schedules: Sequence[Schedule],
    inputs: ReplayInput,
    outputs: Sequence[Output],
    progress: Progress,
    chunk: int | None,
) -> Iterator[int]:
    bag = _GrowingVoteBag(schedules, inputs.examples, members_of(inputs), inputs.by_label, progress)
    return QueryRunner(inputs.examples, bag, progress).replay(inputs, outputs, progress, chunk)


def _nearest_first(squares: Floats, sigma_gaps: Floats, k: int) -> Ints:
    """The positions of the k nearest."""
    close = np.flatnonzero(squares <= np.partition(squares, k - 1)[k - 1])
    return close[np.lexsort((np.abs(sigma_gaps[close]), squares[close]))[:k]]
