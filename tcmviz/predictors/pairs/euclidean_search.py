"""The Euclidean neighbours of a new object."""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.pairs.euclidean_members import VoteMembers
from tcmviz.predictors.pairs.neighbour_lists import NeighbourLists, clear, insert, last_square
from tcmviz.predictors.pairs.queries import Queries, shortlist_for
from tcmviz.predictors.pairs.search import Shortlist, measure_each
from tcmviz.predictors.pairs.slots import MemberSlots
from tcmviz.predictors.vote_arithmetic import Int32s
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import inline_kernel, int64, step


class VoteWorkspace(NamedTuple):
    """Room for what is known of one new object."""

    neighbours: NeighbourLists
    squares: Floats
    """To each of the shortlist."""
    examples: Ints
    votes: Int32s
    member_votes: Int32s
    scores: Ints
    """By candidate label."""

    @classmethod
    def empty(cls, slot_count: int, depth: int, label_count: int) -> Self:
        votes, member_votes = np.empty((2, label_count), dtype=np.int32)
        squares, examples = np.empty(slot_count), np.empty(slot_count, dtype=np.int64)
        scores = np.empty(label_count, dtype=np.int64)
        return cls(NeighbourLists.empty(1, depth), squares, examples, votes, member_votes, scores)


@step
def _find_neighbours(
    members: VoteMembers, workspace: VoteWorkspace, listed: Ints, sigma: float, cutoff: float
) -> None:
    lists, row, filled = workspace.neighbours, int64(0), 0
    last = lists.slots.shape[1] - 1
    clear(lists, row)
    for i, slot in enumerate(listed):
        square = workspace.squares[i]
        if square <= min(cutoff, last_square(lists, row)):
            insert(lists, row, min(filled, last + 1), slot, square, sigma, members.sigma)
            filled += 1


@inline_kernel
def search(
    members: VoteMembers,
    slots: MemberSlots,
    shortlist: Shortlist,
    workspace: VoteWorkspace,
    queries: Queries,
    query: int,
) -> Ints:
    """The shortlist, with the new object's exact distances to it and its neighbours among it."""
    new_object = queries.objects[queries.example[query]]
    shortlist_for(queries, query, slots, shortlist, members.neighbours.slots.shape[1])
    listed = shortlist.slots[: shortlist.starts[1]]
    for i, slot in enumerate(listed):
        workspace.examples[i] = slots.example[slot]
    measure_each(slots.objects, workspace.examples[: len(listed)], new_object, workspace.squares)
    _find_neighbours(members, workspace, listed, queries.sigma[query], shortlist.cutoffs[0] / slots.scale**2)
    return listed
