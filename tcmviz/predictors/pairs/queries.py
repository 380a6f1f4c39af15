"""What a measure's kernel is given and gives back. A query is one object meeting the bag."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.pairs.bounds import Singles
from tcmviz.predictors.pairs.packed_bounds import NO_LOOKUP, BoundsLookup, unpack
from tcmviz.predictors.pairs.search import Shortlist, make_shortlist
from tcmviz.predictors.pairs.slots import MemberSlots
from tcmviz.predictors.pairs.tree import NO_TREE, MemberTree, add_member, search_tree
from tcmviz.predictors.vote_arithmetic import p_value
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.compiled import inline_kernel, step
from tcmviz.support.progress import Progress


class Queries(NamedTuple):
    """A block of queries, in order."""

    objects: Floats
    example: Ints
    """Each new object's row of `objects`. The arrays below are by query too."""
    sigma: Floats
    lookup: BoundsLookup
    tree: MemberTree
    bounds: Singles
    """Shape (queries, slots); or, with a lookup or a tree, one row of room."""
    slack: Floats
    predicts: Bools
    """Whether every label is tried, or only the one in `joins_as`."""
    tau: Floats
    joins_as: Ints
    """The label with which the new object then joins the bag, or −1."""
    feedback_tau: Floats

    @classmethod
    def probing(
        cls, objects: Floats, sigma: Floats | float, tau: Floats | float, bounds: Singles, slack: Floats
    ) -> Self:
        """Queries that try every label and leave the bag unchanged."""
        count = len(objects)
        sigmas, taus = np.full(count, sigma, dtype=float), np.full(count, tau, dtype=float)
        roles = np.full(count, True), taus, np.full(count, -1), taus
        return cls(read_only(objects), np.arange(count), sigmas, NO_LOOKUP, NO_TREE, bounds, slack, *roles)


class QueryResults(NamedTuple):
    """Indexed by measure, query and, but for `feedback`, label. Only the labels tried are filled in."""

    p_values: Floats
    scores: Floats
    """Not filled in by a vote whose K is at least the bag size."""
    feedback: Floats

    @classmethod
    def empty(cls, measures: int, queries: int, labels: int) -> Self:
        shape = (measures, queries, labels)
        return cls(np.empty(shape), np.empty(shape), np.empty(shape[:2]))


class Ranks(NamedTuple):
    """The counts of Vovk's rule (6) for each candidate label, the new object included."""

    stranger: Ints
    tied: Ints
    rivals: Ints

    @classmethod
    def empty(cls, labels: int) -> Self:
        return cls(*np.empty((3, labels), dtype=np.int64))


class GrowingBag(ABC):
    """A growing bag with its scores under one or more measures."""

    slots: MemberSlots

    @abstractmethod
    def receive(self, queries: Queries, progress: Progress) -> QueryResults:
        """Queries that do not join change nothing, so several threads may make them at once."""


@inline_kernel
def shortlist_for(queries: Queries, query: int, slots: MemberSlots, shortlist: Shortlist, k: int) -> Singles:
    """Make a query's shortlist, and give its bounds by slot."""
    cached, has_tree = len(queries.lookup.unbroken) > 0, len(queries.tree.leaf_of) > 0
    bounds: Singles = queries.bounds[0 if cached or has_tree else query]
    if has_tree:
        new_object, sigma = queries.objects[queries.example[query]], queries.sigma[query]
        search_tree(queries.tree, shortlist, slots, bounds, new_object, sigma, k)
        if queries.joins_as[query] >= 0:
            group = queries.joins_as[query] if len(slots.taken) > 1 else 0
            add_member(queries.tree, group, slots.starts[group] + slots.taken[group], new_object, sigma)
        return bounds
    if cached:  # Unpacked only now, into one row that never leaves the processor's cache.
        unpack(queries.lookup, queries.example[query], slots, bounds.view(np.uint32))
    make_shortlist(shortlist, slots, bounds, queries.slack[query], k)
    return bounds


@step
def labels_tried(queries: Queries, query: int, label_count: int) -> tuple[int, int]:
    """The first label, and the one after the last."""
    if queries.predicts[query]:
        return 0, label_count
    return queries.joins_as[query], queries.joins_as[query] + 1


@step
def rerank(ranks: Ranks, label: int, score: float, before: float, after: float) -> None:
    """Correct the counts for a member whose score the new object changes."""
    ranks.stranger[label] += int(after > score) - int(before > score)
    ranks.tied[label] += int(after == score) - int(before == score)


@step
def record(results: QueryResults, measure: int, queries: Queries, query: int, ranks: Ranks) -> None:
    first, end = labels_tried(queries, query, len(ranks.tied))
    for label in range(first, end):
        stranger, tied, rivals = ranks.stranger[label], ranks.tied[label], ranks.rivals[label]
        results.p_values[measure, query, label] = p_value(stranger, tied, queries.tau[query], rivals)
        if label == queries.joins_as[query]:
            results.feedback[measure, query] = p_value(stranger, tied, queries.feedback_tau[query], rivals)
