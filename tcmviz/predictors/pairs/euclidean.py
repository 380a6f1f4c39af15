"""The universal vote (8)–(11) in any dimension, among Euclidean neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.errors import Refusal
from tcmviz.predictors.base import Bag, Course, Examples, Measure, Output, Working
from tcmviz.predictors.even_bag import EvenBag
from tcmviz.predictors.pairs import euclidean_kernel
from tcmviz.predictors.pairs.driver import Driver, members_of
from tcmviz.predictors.pairs.euclidean_members import Members, Polls, score_all
from tcmviz.predictors.pairs.euclidean_visitor import Visitor
from tcmviz.predictors.pairs.nearest import candidates_near
from tcmviz.predictors.pairs.neighbour_lists import NeighbourLists
from tcmviz.predictors.pairs.screen import screen_for
from tcmviz.predictors.pairs.search import Shortlist, squared_distances
from tcmviz.predictors.pairs.seats import reserve_seats
from tcmviz.predictors.pairs.visits import Findings, Learner, Ranks, Visits
from tcmviz.predictors.voting import empty_histogram, even_strangeness
from tcmviz.progress import Progress
from tcmviz.schedules import Schedule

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


class _VoteLearner(Learner):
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
        scale = screen_for(examples, progress).scale
        self.seats = reserve_seats(examples.objects, members, np.zeros_like(members), 1, scale)
        self.members = Members(
            NeighbourLists.empty(count, self._depth),
            examples.labels[members],
            examples.sigma[members],
            np.zeros(label_count, dtype=np.int64),
            bool(by_label),
        )
        self.polls = Polls(
            k_table,
            np.minimum(k_table[:, 1], self._depth),
            np.empty((len(schedules), count, label_count), dtype=np.int32),
            np.empty((len(schedules), count), dtype=np.int32),
            np.array([empty_histogram(self._depth, label_count, by_label) for _ in schedules]),
        )

    def receive(self, visits: Visits, progress: Progress) -> Findings:
        label_count = len(self.members.label_sizes)
        visitor = Visitor.empty(len(self.seats.example), self._depth, label_count)
        room = Shortlist.for_seats(self.seats), visitor, Ranks.empty(label_count)
        findings = Findings.empty(len(self.polls.depth), len(visits.example), label_count)
        euclidean_kernel.receive(self.members, self.polls, self.seats, *room, visits, findings, progress.flag)
        progress.check()
        return findings


class _VoteBag(Bag):
    """A bag of at least K members."""

    def __init__(self, k: int, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> None:
        self.members, self._examples, self._k = members, examples, k
        self._learner = _VoteLearner([Schedule.constant(k)], examples, members, by_label, progress)
        self._driver = Driver(examples, self._learner, progress)
        self._driver.fill(members, progress)

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        return self._driver.probe(objects, sigma, tau, progress)[0]

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        return np.abs(self._driver.probe(objects, sigma, 0.0, progress)[1][:, 0])

    def working(self, new_object: Floats, sigma: float, label: int) -> Working:
        known, polls, k = self._learner.members, self._learner.polls, self._k
        label_count = self._examples.label_count
        before = polls.scores[0] / k if k < len(self.members) else even_strangeness(known.labels, label_count)
        squares = squared_distances(self._examples.objects, self._learner.seats.example, new_object)
        voters = _nearest_first(squares, known.sigma - sigma, k)
        votes = np.bincount(known.labels[voters], minlength=label_count).astype(np.int32)
        after = np.empty(len(squares))
        score = score_all(known, polls, squares, float(sigma), int(label), votes.copy(), after)
        return Working(before, after, score, self.members[voters], np.sqrt(squares[voters]), votes / k)


@dataclass(frozen=True)
class EuclideanVote(Measure):
    """Equations (8) to (11). Of two neighbours equally far away, that with the smaller |σ − σ′| wins."""

    schedule: Schedule

    def replay(
        self, course: Course, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        yield from _replay_together([self.schedule], course, [output], progress, chunk)

    @classmethod
    def replay_each(cls, measures: Sequence[Self], course: Course, progress: Progress) -> Iterator[Output]:
        """Neighbours are found once, for the largest K, among as many measures as memory allows."""
        at_once = max(_P_VALUES_AT_ONCE // (len(course.examples) * course.examples.label_count), 1)
        for start in range(0, len(measures), at_once):
            schedules = [measure.schedule for measure in measures[start : start + at_once]]
            outputs = [Output.for_course(course) for _ in schedules]
            for _ in _replay_together(schedules, course, outputs, progress, None):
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
    course: Course,
    outputs: Sequence[Output],
    progress: Progress,
    chunk: int | None,
) -> Iterator[int]:
    learner = _VoteLearner(schedules, course.examples, members_of(course), course.by_label, progress)
    return Driver(course.examples, learner, progress).replay(course, outputs, progress, chunk)


def _nearest_first(squares: Floats, sigma_gaps: Floats, k: int) -> Ints:
    """The positions of the k nearest."""
    close = np.flatnonzero(squares <= np.partition(squares, k - 1)[k - 1])
    return close[np.lexsort((np.abs(sigma_gaps[close]), squares[close]))[:k]]
