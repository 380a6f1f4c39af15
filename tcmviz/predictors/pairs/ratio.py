"""The ratio measure of §3.2, with k neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.limits import MAX_RATIO_NEIGHBOURS, require_whole
from tcmviz.predictors.base import Bag, Course, Examples, Measure, Output, Working
from tcmviz.predictors.pairs import ratio_kernel
from tcmviz.predictors.pairs.driver import Driver, members_of
from tcmviz.predictors.pairs.nearest import candidates_near
from tcmviz.predictors.pairs.ratio_members import OTHER, SAME, Members, mean_with, score_members, strangeness
from tcmviz.predictors.pairs.ratio_visitor import Visitor
from tcmviz.predictors.pairs.screen import screen_for
from tcmviz.predictors.pairs.search import Shortlist, squared_distances
from tcmviz.predictors.pairs.seats import Seats, reserve_seats
from tcmviz.predictors.pairs.visits import Findings, Learner, Ranks, Visits
from tcmviz.progress import Progress


class RatioLearner(Learner):
    def __init__(self, seats: Seats, k: int, by_label: bool) -> None:
        self.seats, self.k = seats, k
        self.members = Members.empty(len(seats.example), k, bool(by_label))

    def receive(self, visits: Visits, progress: Progress) -> Findings:
        label_count = len(self.seats.taken)
        visitor = Visitor.empty(len(self.seats.example), label_count, self.k)
        room = Shortlist.for_seats(self.seats), visitor, Ranks.empty(label_count)
        findings = Findings.empty(1, len(visits.example), label_count)
        ratio_kernel.receive(self.members, self.seats, *room, visits, findings, progress.flag)
        progress.check()
        return findings

    def reserve_next_seat(self, label: int, example: int) -> None:
        """For a bag of unknown size. A label's run of seats doubles when full; spare ones hold example −1."""
        seats, members = self.seats, self.members
        seat = seats.starts[label] + seats.taken[label]
        if seat == seats.starts[label + 1]:
            spare = np.full(seats.taken[label] + 1, seat)
            at_end = np.full_like(spare, len(members.ranked))
            seats.starts[label + 1 :] += len(spare)
            self.seats = seats._replace(
                example=np.insert(seats.example, spare, -1), reach=np.insert(seats.reach, spare, 0)
            )
            self.members = members._replace(
                nearest=np.insert(members.nearest, spare, 0, axis=0),
                means=np.insert(members.means, spare, 0, axis=0),
                ranked=np.insert(members.ranked, spare if members.by_label else at_end, 0),
            )
        self.seats.example[seat] = example


class _RatioBag(Bag):
    def __init__(self, examples: Examples, members: Ints, learner: RatioLearner, progress: Progress) -> None:
        self.members, self._examples, self._learner = members, examples, learner
        self._driver = Driver(examples, learner, progress)
        self._driver.fill(members, progress)

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        return self._driver.probe(objects, sigma, tau, progress)[0]

    def working(self, new_object: Floats, sigma: float, label: int) -> Working:
        seated, labels = self._learner.seats.example, self._examples.labels
        squares, k = squared_distances(self._examples.objects, seated, new_object), self._learner.k
        sides = np.where(labels[seated] == label, SAME, OTHER)
        by_seat, by_member = np.empty((2, 2, len(seated)))
        score_members(self._learner.members, sides, squares, by_seat[0], by_seat[1])
        by_member[:, np.argsort(labels[self.members], kind="stable")] = by_seat
        nearest = _nearest_of_each(sides, squares, k)
        same, other = (
            mean_with(np.append(squares[nearest[sides[nearest] == side]], np.full(k, np.inf))[:k], np.inf)
            for side in (SAME, OTHER)
        )
        before, after = by_member
        score, ratio = strangeness(same, other, k), (math.sqrt(same), math.sqrt(other))
        return Working(before, after, score, seated[nearest], np.sqrt(squares[nearest]), ratio=ratio)


@dataclass(frozen=True)
class Ratio(Measure):
    """The mean distance to the k nearest of the same label, over that to the k nearest of other labels.

    Where there are fewer than k, the mean is of those there are. A mean of none is ∞; 0/0 and ∞/∞ are 1.
    """

    k: int = 1

    def __post_init__(self) -> None:
        require_whole("The ratio measure's k", self.k, 1, MAX_RATIO_NEIGHBOURS)

    def _learner(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> RatioLearner:
        scale = screen_for(examples, progress).scale
        seats = reserve_seats(
            examples.objects, members, examples.labels[members], examples.label_count, scale
        )
        return RatioLearner(seats, self.k, by_label)

    def replay(
        self, course: Course, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        learner = self._learner(course.examples, members_of(course), course.by_label, progress)
        yield from Driver(course.examples, learner, progress).replay(course, [output], progress, chunk)

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        return _RatioBag(examples, members, self._learner(examples, members, by_label, progress), progress)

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
