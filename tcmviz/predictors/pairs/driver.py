"""Leads objects to a learner in blocks: to replay a course, to fill a bag or to probe one."""

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tcmviz.arrays import Bools, Floats, Ints
from tcmviz.predictors.base import Course, Examples, Output
from tcmviz.predictors.pairs.archive import archive_for
from tcmviz.predictors.pairs.nearest import prepare_lookups
from tcmviz.predictors.pairs.screen import Singles, multiply_runs, screen_for
from tcmviz.predictors.pairs.seats import groups_of
from tcmviz.predictors.pairs.shelves import NO_LOOKUP, Lookup
from tcmviz.predictors.pairs.visits import Findings, Learner, Visits
from tcmviz.progress import Progress

_BLOCK_SECONDS = 0.03
_FIRST_BLOCK, _LARGEST_BLOCK = 64, 512
_BLOCK_BOUNDS = 1 << 21
_FEWEST_ROWS = 48  # A matrix product with fewer runs well below its best speed.


class _Agenda(NamedTuple):
    """Examples in the order of their visits."""

    example: Ints
    predicts: Bools
    joins: Bools
    tau: Floats
    feedback_tau: Floats

    def part(self, block: slice) -> "_Agenda":
        return _Agenda._make(column[block] for column in self)


class _Blocks:
    """Cuts visits into blocks that take some tens of milliseconds, and whose bounds stay in the cache."""

    def __init__(self, seat_count: int, archived: bool = False) -> None:
        rows = min(max(_BLOCK_BOUNDS // max(seat_count, 1), _FEWEST_ROWS), _LARGEST_BLOCK)
        self._bounds = np.empty((1 if archived else rows, seat_count), dtype=np.float32)
        self._largest = _LARGEST_BLOCK if archived else rows
        self._size = min(_FIRST_BLOCK, rows)

    def between(self, start: int, end: int) -> Iterator[tuple[slice, Singles]]:
        """Each block, and room for its bounds. Archived ones need only one row."""
        while start < end:
            stop, began = min(start + self._size, end), perf_counter()
            yield slice(start, stop), self._bounds[: stop - start]
            quick = perf_counter() - began < _BLOCK_SECONDS
            self._size = min(2 * self._size, self._largest) if quick else max(self._size // 2, 8)
            start = stop


class Driver:
    """Serves one learner whose seats are reserved for some of these examples."""

    def __init__(self, examples: Examples, learner: Learner, progress: Progress) -> None:
        self._examples, self._learner, self._seats = examples, learner, learner.seats
        self._screen = screen_for(examples, progress)
        self._seated_vectors: Singles | None = None

    def _multiply(self, queries: Singles, ends: Ints, bounds: Singles, progress: Progress) -> None:
        if self._seated_vectors is None:
            self._seated_vectors = self._screen.vectors[self._seats.example]
        multiply_runs(queries, self._seated_vectors, self._seats.starts, ends, bounds, progress)

    def _ends_after(self, joining: Ints) -> Ints:
        """Where each group's filled seats will end once these examples have joined."""
        starts, taken = self._seats.starts, self._seats.taken
        groups = groups_of(self._examples, joining, len(taken))
        ends: Ints = starts[:-1] + taken + np.bincount(groups, minlength=len(taken))
        return ends

    def _follow(
        self, agenda: _Agenda, stops: Sequence[int], progress: Progress
    ) -> Iterator[tuple[slice, Findings]]:
        """The findings of each block. No block runs past a stop."""
        examples, seats = self._examples, self._seats
        archive = archive_for(examples, self._screen, len(seats.taken))
        lookup = NO_LOOKUP if archive is None else Lookup.for_seats(archive.shelves, seats)
        blocks = _Blocks(len(seats.example), archived=archive is not None)
        latest = np.maximum.accumulate(agenda.example)
        for start, stop in zip([0, *stops], stops, strict=False):
            for block, bounds in blocks.between(start, stop):
                visitors, predicts, joins, tau, feedback_tau = agenda.part(block)
                if archive is None:
                    ends = self._ends_after(visitors[joins])
                    self._multiply(self._screen.queries_at(visitors), ends, bounds, progress)
                else:
                    archive.extend_to(latest[block.stop - 1], progress)
                sigma, slack = examples.sigma[visitors], self._screen.slack_at(visitors)
                roles = predicts, tau, np.where(joins, examples.labels[visitors], -1), feedback_tau
                visits = Visits(examples.objects, visitors, sigma, lookup, bounds, slack, *roles)
                yield block, self._learner.receive(visits, progress)

    def replay(
        self, course: Course, outputs: Sequence[Output], progress: Progress, chunk: int | None
    ) -> Iterator[int]:
        """Fill one output for each of the learner's measures, as `Measure.replay` does."""
        prepare_lookups(self._examples)
        agenda, trials = _agenda_of(course)
        count, reported, due = len(course.examples), 0, perf_counter()
        stops = np.searchsorted(trials, [*range(chunk or count, count, chunk or count), count]).tolist()
        for block, findings in self._follow(agenda, stops, progress):
            predicts, joins = agenda.predicts[block], agenda.joins[block]
            for output, p_values, feedback in zip(outputs, findings.p_values, findings.feedback, strict=True):
                output.p_values[trials[block][predicts]] = p_values[predicts]
                output.feedback[trials[block][joins]] = feedback[joins]
            finished = int(trials[block.stop]) if block.stop < len(trials) else count
            is_time = perf_counter() >= due if chunk is None else finished % chunk == 0
            if finished > reported and (is_time or finished == count):
                reported, due = finished, perf_counter() + _BLOCK_SECONDS
                yield finished

    def fill(self, members: Ints, progress: Progress) -> None:
        count = len(members)
        unused_tau = np.zeros(count)
        agenda = _Agenda(members.copy(), np.full(count, False), np.full(count, True), unused_tau, unused_tau)
        for _ in self._follow(agenda, [count], progress):
            pass

    def probe(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> tuple[Floats, Floats]:
        """The p-values and the scores of each object, tried alone with each label."""
        p_values, scores = np.empty((2, len(objects), self._examples.label_count))
        ends = self._seats.starts[:-1] + self._seats.taken
        for block, bounds in _Blocks(len(self._seats.example)).between(0, len(objects)):
            visitors = np.array(objects[block], dtype=np.float64, order="C")
            queries, slack = self._screen.queries_for(visitors)
            self._multiply(queries, ends, bounds, progress)
            visits = Visits.probing(visitors, sigma, tau, bounds, slack)
            findings = self._learner.receive(visits, progress)
            p_values[block], scores[block] = findings.p_values[0], findings.scores[0]
        return p_values, scores


def members_of(course: Course) -> Ints:
    """The examples that the teacher reveals, in that order."""
    return course.taught[course.taught >= 0]


def _agenda_of(course: Course) -> tuple[_Agenda, Ints]:
    """The visits and the trial of each. An example revealed in its own trial needs only one visit."""
    own = np.arange(len(course.taught))
    trials = np.repeat(own, 1 + ((course.taught >= 0) & (course.taught != own)))
    predicts = np.diff(trials, prepend=-1) > 0
    example = np.where(predicts, trials, course.taught[trials])
    feedback_tau = course.tau[example]
    tau = feedback_tau if course.smoothed else np.zeros(len(example))
    return _Agenda(example, predicts, example == course.taught[trials], tau, feedback_tau), trials
