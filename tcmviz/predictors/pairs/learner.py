"""Plays a run for either measure, by handing examples to its growing bag in blocks, with their bounds.

`PairsLearner` does that, and `PairsBag` uses one to build a fixed bag. `candidates_near` is a single search
that needs no bag, with which the window marks the neighbours of the present trial.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tcmviz.predictors.measure import NO_EXAMPLES, Bag, Examples, Learner, Output, Probes, RunInput, Steps
from tcmviz.predictors.pairs.bounds import Singles, distance_bounds_for, multiply_shelves
from tcmviz.predictors.pairs.bounds_cache import NO_LOOKUP, BoundsCache, BoundsLookup, bounds_cache_for
from tcmviz.predictors.pairs.queries import GrowingBag, Queries
from tcmviz.predictors.pairs.shortlist import (
    Shortlist,
    filled_slots,
    make_shortlist,
    reserve_slots,
    seat,
    shelves_of,
    squared_distances,
)
from tcmviz.predictors.pairs.sieve import NO_SIEVE, Sieve, empty_tiles, is_worth_a_sieve, put_in_tiles
from tcmviz.predictors.pairs.tree import NO_TREE, tree_for
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.progress import Progress

# A block's bounds should stay in the processor's cache, but a product with few rows is slow.
_BLOCK_BOUNDS = 1 << 21
_FEWEST_ROWS, _MOST_ROWS = 48, 512


class PairsLearner(Learner):
    """Plays a run on one growing bag, and fills an output for each measure that the bag keeps scores for.

    The shortlists of a large bag come from a k-d tree in the plane, and from a sieve if there are a few
    more features. With many features they come from cached bounds, if those fit. Otherwise the bounds
    are multiplied out for each block. The bag may have members already.
    """

    def __init__(
        self, bag: GrowingBag, inputs: RunInput, outputs: Sequence[Output], progress: Progress
    ) -> None:
        self.bag, self._inputs, self._outputs = bag, inputs, outputs
        examples, shelf_count, slot_count = inputs.examples, len(bag.slots.taken), len(inputs.may_join)
        self._bounder = distance_bounds_for(examples, progress)
        self._cache = bounds_cache_for(examples, self._bounder, shelf_count)
        self._lookup = (
            BoundsLookup(self._cache.packed, np.zeros_like(bag.slots.taken)) if self._cache else NO_LOOKUP
        )
        filled, terms = filled_slots(bag.slots), self._bounder.vectors.shape[1]
        # Planting a tree for members that are there already would cost more than it saves.
        self._tree = (
            NO_TREE if len(filled) else tree_for(examples, inputs.may_join, shelf_count, self._bounder.scale)
        )
        self._sieve = NO_SIEVE
        if self._cache is None and is_worth_a_sieve(bag.slots):
            self._sieve = Sieve.empty(empty_tiles(slot_count, terms), slot_count, shelf_count)
        self._multiplies = self._cache is None and self._tree is NO_TREE and self._sieve is NO_SIEVE
        self._rows = min(max(_BLOCK_BOUNDS // max(slot_count, 1), _FEWEST_ROWS), _MOST_ROWS)
        self._bounds = np.empty((self._rows if self._multiplies else 1, slot_count), dtype=np.float32)
        self._vectors = np.empty((slot_count if self._multiplies else 0, terms), dtype=np.float32)
        self._keep_vectors(filled, bag.slots.example[filled])
        # The thread that draws calls `candidates_near`, and must never be the one to compile its kernels.
        candidates_near(examples, NO_EXAMPLES, 1, 0, 1)

    def _keep_vectors(self, seats: Ints, members: Ints) -> None:
        """Store these members' vectors by slot, if bounds will be worked out from them."""
        if self._multiplies:
            self._vectors[seats] = self._bounder.vectors[members]
        elif self._sieve is not NO_SIEVE:
            put_in_tiles(self._sieve.tiles, seats, self._bounder.vectors[members])

    def reset(self, training: Ints, progress: Progress) -> None:
        self.bag.clear()
        self._tree.clear()
        self._lookup.unbroken[:] = 0

    def advance(self, steps: Steps, progress: Progress) -> None:
        active = np.flatnonzero(steps.predicts | steps.learns)
        for block in _blocks(len(active), self._rows if self._multiplies else _MOST_ROWS):
            chosen = active[block]
            arriving, predicts, learns = steps.examples[chosen], steps.predicts[chosen], steps.learns[chosen]
            results = self.bag.receive(self._queries(arriving, predicts, learns, progress), progress)
            for index, output in enumerate(self._outputs):
                output.p_values[arriving[predicts]] = results.p_values[index, predicts]
                output.feedback[arriving[learns]] = results.feedback[index, learns]

    def _queries(self, arriving: Ints, predicts: Bools, learns: Bools, progress: Progress) -> Queries:
        """Make a block of queries: give a slot to each example that will join, and get the bounds ready."""
        inputs, examples = self._inputs, self._inputs.examples
        slots, joining = self.bag.slots, arriving[learns]
        seats, ends = seat(slots, joining, shelves_of(examples, joining, len(slots.taken)))
        self._keep_vectors(seats, joining)
        bounds, sieve = self._bounds[: len(arriving)], NO_SIEVE
        if self._cache:
            self._cache.extend_to(int(arriving.max()), progress)
        elif self._multiplies:
            query_vectors = self._bounder.query_vectors_at(arriving)
            multiply_shelves(query_vectors, self._vectors, slots.starts, ends, bounds, progress)
        elif self._tree is NO_TREE:
            sieve = self._sieve._replace(query_vectors=self._bounder.query_vectors_at(arriving))
        return Queries(
            objects=examples.objects,
            example=arriving,
            sigma=examples.sigma[arriving],
            categories=inputs.categories.table[inputs.categories.groups[arriving]],
            lookup=self._lookup,
            tree=self._tree,
            sieve=sieve,
            bounds=bounds,
            slack=self._bounder.slack_at(arriving),
            predicts=predicts,
            tau=inputs.tau[arriving] * inputs.smoothed,
            joins_as=np.where(learns, examples.labels[arriving], -1),
            feedback_tau=inputs.tau[arriving],
        )

    @cached_property
    def _member_vectors(self) -> Singles:
        """The vector of each slot's member. It must not be asked for until every slot is filled."""
        return self._vectors if self._multiplies else self._bounder.vectors[self.bag.slots.example]

    def probe(self, probes: Probes, progress: Progress) -> tuple[Floats, Floats]:
        """Return the p-values and the scores of each object, tried alone with each label in a full bag."""
        slots, table = self.bag.slots, self._inputs.categories.table
        p_values, scores = np.empty((2, len(probes.objects), self._inputs.examples.label_count))
        # Several threads may probe at once, so each call has scratch space of its own.
        sifts, slot_count = self._sieve is not NO_SIEVE, len(slots.example)
        sieve = Sieve.empty(self._sieve.tiles, slot_count, len(slots.taken)) if sifts else NO_SIEVE
        room = np.empty((1 if sifts else self._rows, slot_count), dtype=np.float32)
        for block in _blocks(len(probes.objects), _MOST_ROWS if sifts else self._rows):
            objects = np.array(probes.objects[block], dtype=np.float64, order="C")
            (query_vectors, slack), bounds = self._bounder.query_vectors_for(objects), room[: len(objects)]
            if sifts:
                sieve = sieve._replace(query_vectors=query_vectors)
            else:
                multiply_shelves(
                    query_vectors, self._member_vectors, slots.starts, slots.starts[1:], bounds, progress
                )
            part = Probes(objects, probes.sigma[block], probes.tau[block], probes.groups[block])
            results = self.bag.receive(Queries.probing(part, table, bounds, slack, sieve), progress)
            p_values[block], scores[block] = results.p_values[0], results.scores[0]
        return p_values, scores


class PairsBag(Bag):
    """A fixed bag, built by letting its members join a growing one, which may hold the first already."""

    def __init__(self, growing: GrowingBag, inputs: RunInput, progress: Progress) -> None:
        self.members, self._examples, self._inputs = inputs.may_join, inputs.examples, inputs
        joining = self.members[growing.slots.taken.sum() :]
        self._learner, learns = PairsLearner(growing, inputs, [], progress), np.full(len(joining), True)
        self._learner.advance(Steps(joining, ~learns, learns, (0, 0)), progress)

    def p_values(self, probes: Probes, progress: Progress) -> Floats:
        return self._learner.probe(probes, progress)[0]


def _blocks(count: int, most: int) -> Iterator[slice]:
    """Cut a range into the fewest blocks of about equal length."""
    length = -(-count // max(-(-count // most), 1))
    return (slice(start, start + length) for start in range(0, count, length or 1))


def candidates_near(
    examples: Examples, known: Ints, shelf_count: int, trial: int, k: int
) -> tuple[Ints, Floats]:
    """Return a few of the `known` examples, and their squared distances from a trial's object.

    They include the k nearest on each shelf. The known examples must all come before the trial.
    """
    bounder, own = distance_bounds_for(examples, Progress()), slice(trial, trial + 1)
    shelves = shelves_of(examples, known, shelf_count)
    slots = reserve_slots(examples.objects, shelves, shelf_count, bounder.scale)
    seat(slots, known, shelves)
    slots.taken[:] = np.diff(slots.starts)
    bounds_cache = examples.derived.get(BoundsCache)
    bounds = bounds_cache.bounds_from(trial, slots.example) if bounds_cache else None
    if bounds is None:  # A matrix product would spend longer on limiting BLAS's threads than this takes.
        to_earlier = np.einsum("ij,j->i", bounder.vectors[:trial], bounder.query_vectors_at(own)[0])
        bounds = to_earlier[slots.example]
    shortlist = Shortlist.for_slots(slots)
    make_shortlist(shortlist, slots, bounds, bounder.slack_at(own)[0], k)
    candidates = slots.example[shortlist.slots[: shortlist.starts[-1]]]
    return candidates, squared_distances(examples.objects, candidates, examples.objects[trial])
