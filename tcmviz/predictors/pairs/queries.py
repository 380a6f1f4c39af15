"""What a measure's kernel is given and gives back. A query is one object meeting the bag."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.measure import Probes
from tcmviz.predictors.pairs.bounds import Singles
from tcmviz.predictors.pairs.bounds_cache import NO_LOOKUP, BoundsLookup, unpack
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, make_shortlist
from tcmviz.predictors.pairs.tree import NO_TREE, MemberTree, add_member, search_tree
from tcmviz.predictors.ranking import p_value
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.compiled import inline_kernel, step
from tcmviz.support.progress import Progress


class Queries(NamedTuple):
    """A block of queries, in order."""

    objects: Floats
    example: Ints
    """Each new object's row of `objects`. The arrays below are by query too."""
    sigma: Floats
    categories: Ints
    """The category of each new object with each label."""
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
    def probing(cls, probes: Probes, category_table: Ints, bounds: Singles, slack: Floats) -> Self:
        """Make queries that try every label and leave the bag unchanged."""
        count, tau = len(probes.objects), probes.tau.astype(float)
        asking = read_only(probes.objects), np.arange(count), probes.sigma.astype(float)
        roles = np.full(count, True), tau, np.full(count, -1), tau
        return cls(*asking, category_table[probes.groups], NO_LOOKUP, NO_TREE, bounds, slack, *roles)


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
    def clear(self) -> None:
        """Forget every member."""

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
            shelf = queries.joins_as[query] if len(slots.taken) > 1 else 0
            add_member(queries.tree, slots, shelf, new_object, sigma)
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
