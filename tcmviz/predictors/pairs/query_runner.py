"""Leads objects to a growing bag in blocks: to replay an input, to fill a bag or to probe one."""

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tcmviz.predictors.measure import Examples, Output, ReplayInput
from tcmviz.predictors.pairs.bounds import Singles, distance_bounds_for, multiply_runs
from tcmviz.predictors.pairs.bounds_cache import bounds_cache_for
from tcmviz.predictors.pairs.nearest import prepare_lookups
from tcmviz.predictors.pairs.packed_bounds import NO_LOOKUP, BoundsLookup
from tcmviz.predictors.pairs.queries import GrowingBag, Queries, QueryResults
from tcmviz.predictors.pairs.slots import groups_of
from tcmviz.predictors.pairs.tree import NO_TREE, tree_for
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.progress import Progress

_BLOCK_SECONDS = 0.03
_FIRST_BLOCK, _LARGEST_BLOCK = 64, 512
_BLOCK_BOUNDS = 1 << 21
_FEWEST_ROWS = 48  # A matrix product with fewer runs well below its best speed.


class _QueryPlan(NamedTuple):
    """Examples in the order of their queries."""

    example: Ints
    predicts: Bools
    joins: Bools
    tau: Floats
    feedback_tau: Floats

    def part(self, block: slice) -> "_QueryPlan":
        return _QueryPlan._make(column[block] for column in self)


class _Blocks:
    """Cuts queries into blocks that take some tens of milliseconds, and whose bounds stay in the cache."""

    def __init__(self, slot_count: int, one_row: bool = False) -> None:
        rows = min(max(_BLOCK_BOUNDS // max(slot_count, 1), _FEWEST_ROWS), _LARGEST_BLOCK)
        self._bounds = np.empty((1 if one_row else rows, slot_count), dtype=np.float32)
        self._largest = _LARGEST_BLOCK if one_row else rows
        self._size = min(_FIRST_BLOCK, rows)

    def between(self, start: int, end: int) -> Iterator[tuple[slice, Singles]]:
        """Each block, and room for its bounds. Those from a cache or a tree need only one row."""
        while start < end:
            stop, began = min(start + self._size, end), perf_counter()
            yield slice(start, stop), self._bounds[: stop - start]
            quick = perf_counter() - began < _BLOCK_SECONDS
            self._size = min(2 * self._size, self._largest) if quick else max(self._size // 2, 8)
            start = stop


class QueryRunner:
    """Serves one growing bag whose slots are reserved for some of these examples."""

    def __init__(self, examples: Examples, bag: GrowingBag, progress: Progress) -> None:
        self._examples, self._bag, self._slots = examples, bag, bag.slots
        self._bounder = distance_bounds_for(examples, progress)
        self._member_vectors: Singles | None = None

    def _multiply(self, query_vectors: Singles, ends: Ints, bounds: Singles, progress: Progress) -> None:
        if self._member_vectors is None:
            self._member_vectors = self._bounder.vectors[self._slots.example]
        multiply_runs(query_vectors, self._member_vectors, self._slots.starts, ends, bounds, progress)

    def _ends_after(self, joining: Ints) -> Ints:
        """Where each group's filled slots will end once these examples have joined."""
        starts, taken = self._slots.starts, self._slots.taken
        groups = groups_of(self._examples, joining, len(taken))
        ends: Ints = starts[:-1] + taken + np.bincount(groups, minlength=len(taken))
        return ends

    def _follow(
        self, plan: _QueryPlan, stops: Sequence[int], progress: Progress
    ) -> Iterator[tuple[slice, QueryResults]]:
        """The results of each block. No block runs past a stop."""
        examples, slots = self._examples, self._slots
        bounds_cache = bounds_cache_for(examples, self._bounder, len(slots.taken))
        lookup = NO_LOOKUP if bounds_cache is None else BoundsLookup.for_slots(bounds_cache.packed, slots)
        tree = tree_for(examples, slots)
        blocks = _Blocks(len(slots.example), one_row=bounds_cache is not None or tree is not NO_TREE)
        latest = np.maximum.accumulate(plan.example)
        for start, stop in zip([0, *stops], stops, strict=False):
            for block, bounds in blocks.between(start, stop):
                asking, predicts, joins, tau, feedback_tau = plan.part(block)
                if bounds_cache is not None:
                    bounds_cache.extend_to(latest[block.stop - 1], progress)
                elif tree is NO_TREE:
                    ends = self._ends_after(asking[joins])
                    self._multiply(self._bounder.query_vectors_at(asking), ends, bounds, progress)
                sigma, slack = examples.sigma[asking], self._bounder.slack_at(asking)
                roles = predicts, tau, np.where(joins, examples.labels[asking], -1), feedback_tau
                queries = Queries(examples.objects, asking, sigma, lookup, tree, bounds, slack, *roles)
                yield block, self._bag.receive(queries, progress)

    def replay(
        self, inputs: ReplayInput, outputs: Sequence[Output], progress: Progress, chunk: int | None
    ) -> Iterator[int]:
        """Fill one output for each of the growing bag's measures, as `Measure.replay` does."""
        prepare_lookups(self._examples)
        plan, trials = _plan_of(inputs)
        count, reported, due = len(inputs.examples), 0, perf_counter()
        stops = np.searchsorted(trials, [*range(chunk or count, count, chunk or count), count]).tolist()
        for block, results in self._follow(plan, stops, progress):
            predicts, joins = plan.predicts[block], plan.joins[block]
            for output, p_values, feedback in zip(outputs, results.p_values, results.feedback, strict=True):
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
        plan = _QueryPlan(members.copy(), np.full(count, False), np.full(count, True), unused_tau, unused_tau)
        for _ in self._follow(plan, [count], progress):
            pass

    def probe(
        self, objects: Floats, sigma: Floats | float, tau: Floats | float, progress: Progress
    ) -> tuple[Floats, Floats]:
        """The p-values and the scores of each object, tried alone with each label."""
        p_values, scores = np.empty((2, len(objects), self._examples.label_count))
        ends = self._slots.starts[:-1] + self._slots.taken
        sigmas, taus = np.full(len(objects), sigma), np.full(len(objects), tau)
        for block, bounds in _Blocks(len(self._slots.example)).between(0, len(objects)):
            asking = np.array(objects[block], dtype=np.float64, order="C")
            query_vectors, slack = self._bounder.query_vectors_for(asking)
            self._multiply(query_vectors, ends, bounds, progress)
            queries = Queries.probing(asking, sigmas[block], taus[block], bounds, slack)
            results = self._bag.receive(queries, progress)
            p_values[block], scores[block] = results.p_values[0], results.scores[0]
        return p_values, scores


def members_of(inputs: ReplayInput) -> Ints:
    """The examples that the teacher reveals, in that order."""
    return inputs.taught[inputs.taught >= 0]


def _plan_of(inputs: ReplayInput) -> tuple[_QueryPlan, Ints]:
    """The queries and the trial of each. An example revealed in its own trial needs only one query."""
    own = np.arange(len(inputs.taught))
    trials = np.repeat(own, 1 + ((inputs.taught >= 0) & (inputs.taught != own)))
    predicts = np.diff(trials, prepend=-1) > 0
    example = np.where(predicts, trials, inputs.taught[trials])
    feedback_tau = inputs.tau[example]
    tau = feedback_tau if inputs.smoothed else np.zeros(len(example))
    return _QueryPlan(example, predicts, example == inputs.taught[trials], tau, feedback_tau), trials
