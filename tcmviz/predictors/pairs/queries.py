"""What the kernels of the ratio and the vote have in common: their input, their output and a few steps.

A query is one new object meeting the bag. A kernel takes a block of `Queries` and fills in `QueryResults`.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.measure import Probes
from tcmviz.predictors.pairs.bounds import Singles
from tcmviz.predictors.pairs.bounds_cache import NO_LOOKUP, BoundsLookup, unpack
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, filled_slots, make_shortlist
from tcmviz.predictors.pairs.sieve import NO_SIEVE, Sieve, search_sieve
from tcmviz.predictors.pairs.tree import NO_TREE, MemberTree, add_member, search_tree
from tcmviz.predictors.ranking import p_value
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.compiled import inline_kernel, step
from tcmviz.support.progress import Progress


class Queries(NamedTuple):
    """A block of queries, in order. All arrays but `objects` have an entry or a row for each query."""

    objects: Floats
    example: Ints
    """The row of `objects` that holds the new object."""
    sigma: Floats
    categories: Ints
    """The category of the new object under each label."""
    lookup: BoundsLookup
    tree: MemberTree
    sieve: Sieve
    bounds: Singles
    """The bound from the new object to each slot. With any of the three above, it is a row of scratch."""
    slack: Floats
    predicts: Bools
    """Whether every label is tried. If not, only the label in `joins_as` is."""
    tau: Floats
    joins_as: Ints
    """The label with which the new object then joins the bag, or −1 if it does not join."""
    feedback_tau: Floats
    """The τ of the feedback p-value, which is smoothed even if the predictions are not."""

    @classmethod
    def probing(
        cls, probes: Probes, category_table: Ints, bounds: Singles, slack: Floats, sieve: Sieve = NO_SIEVE
    ) -> Self:
        """Make queries that try every label and leave the bag unchanged."""
        count, tau = len(probes.objects), probes.tau.astype(float)
        objects = read_only(probes.objects), np.arange(count), probes.sigma.astype(float)
        roles = np.full(count, True), tau, np.full(count, -1), tau
        return cls(*objects, category_table[probes.groups], NO_LOOKUP, NO_TREE, sieve, bounds, slack, *roles)


class QueryResults(NamedTuple):
    """What a kernel found, by measure, query and label. Only the labels that were tried are filled in."""

    p_values: Floats
    scores: Floats
    """The new object's score. A vote leaves it out while K is at least the bag size."""
    feedback: Floats
    """The p-value of the label with which the object joined, by measure and query."""

    @classmethod
    def empty(cls, measures: int, queries: int, labels: int) -> Self:
        shape = (measures, queries, labels)
        return cls(np.empty(shape), np.empty(shape), np.empty(shape[:2]))


class Ranks(NamedTuple):
    """The counts of Vovk's rule (6), for each candidate label. `tied` and `rivals` include the new object."""

    stranger: Ints
    tied: Ints
    rivals: Ints
    """The number of examples in the new object's category."""

    @classmethod
    def empty(cls, labels: int) -> Self:
        return cls(*np.empty((3, labels), dtype=np.int64))


class GrowingBag(ABC):
    """A bag that examples can join, with its members' scores under one or more measures."""

    slots: MemberSlots

    @abstractmethod
    def clear(self) -> None:
        """Forget every member."""

    def take_members_of(self, smaller: Self) -> None:
        """Fill this empty bag with copies of the members of a full one, and of all that is known of them."""
        slots = self.slots
        slots.taken[:] = smaller.slots.taken
        filled = filled_slots(slots)
        slots.example[filled], slots.reach[filled] = smaller.slots.example, smaller.slots.reach

    @abstractmethod
    def receive(self, queries: Queries, progress: Progress) -> QueryResults:
        """Answer the queries in order, and add the objects that join.

        Queries that do not join change nothing, so several threads may make them at once.
        """


@inline_kernel
def shortlist_for(queries: Queries, query: int, slots: MemberSlots, shortlist: Shortlist, k: int) -> Singles:
    """Make a query's shortlist, and return an array that has the bound of each slot on it.

    If there is a tree and the new object is to join the bag, this also adds it to the tree.
    """
    cached, has_tree = len(queries.lookup.unbroken) > 0, len(queries.tree.leaf_of) > 0
    has_sieve = len(queries.sieve.tiles) > 0
    bounds: Singles = queries.bounds[0 if cached or has_tree or has_sieve else query]
    if has_sieve:
        search_sieve(queries.sieve, shortlist, slots, bounds, queries.slack, query, k)
        return bounds
    if has_tree:
        new_object, sigma = queries.objects[queries.example[query]], queries.sigma[query]
        search_tree(queries.tree, shortlist, slots, bounds, new_object, sigma, k)
        if queries.joins_as[query] >= 0:
            shelf = queries.joins_as[query] if len(slots.taken) > 1 else 0
            add_member(queries.tree, slots, shelf, new_object, sigma)
        return bounds
    if cached:  # The bounds are unpacked only now, into one row that stays in the processor's cache.
        unpack(queries.lookup, queries.example[query], slots, bounds.view(np.uint32))
    make_shortlist(shortlist, slots, bounds, queries.slack[query], k)
    return bounds


@step
def labels_tried(queries: Queries, query: int, label_count: int) -> tuple[int, int]:
    """Return the first label that a query tries, and the one after the last."""
    if queries.predicts[query]:
        return 0, label_count
    return queries.joins_as[query], queries.joins_as[query] + 1


@step
def rerank(ranks: Ranks, label: int, score: float, before: float, after: float) -> None:
    """Correct a label's counts for one member, whose score goes from `before` to `after`.

    `score` is the new object's score under that label.
    """
    ranks.stranger[label] += int(after > score) - int(before > score)
    ranks.tied[label] += int(after == score) - int(before == score)


@step
def record(results: QueryResults, measure: int, queries: Queries, query: int, ranks: Ranks) -> None:
    """Turn a query's counts into its p-values and, if the object joins, its feedback p-value."""
    first, end = labels_tried(queries, query, len(ranks.tied))
    for label in range(first, end):
        stranger, tied, rivals = ranks.stranger[label], ranks.tied[label], ranks.rivals[label]
        results.p_values[measure, query, label] = p_value(stranger, tied, queries.tau[query], rivals)
        if label == queries.joins_as[query]:
            results.feedback[measure, query] = p_value(stranger, tied, queries.feedback_tau[query], rivals)
