"""The Euclidean neighbours of a new object."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.pairs.queries import (
    Queries,
    QueryResults,
    Ranks,
    labels_tried,
    record,
    rerank,
    shortlist_for,
)
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, measure_each
from tcmviz.predictors.pairs.vote_members import (
    NeighbourLists,
    ScheduleVotes,
    VoteMembers,
    VotesBySchedule,
    clear,
    count_votes,
    drop_last_voter,
    insert,
    last_square,
    leader_making_room,
    reach_of,
    rescore,
    score_with_vote,
    start_epoch,
    votes_under,
    would_vote,
)
from tcmviz.predictors.vote_arithmetic import (
    Int32s,
    enrol,
    even_p_value,
    size_of,
    stranger_and_tied,
    tally,
    vote_score,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import inline_kernel, int64, lean_kernel, step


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


@step
def _rank_by_vote(
    members: VoteMembers,
    voting: ScheduleVotes,
    workspace: VoteWorkspace,
    listed: Ints,
    categories: Ints,
    sigma: float,
    tried: tuple[int, int],
    ranks: Ranks,
) -> None:
    for label in range(tried[0], tried[1]):
        workspace.scores[label] = vote_score(workspace.votes, label)
        category, score = categories[label], workspace.scores[label]
        ranks.stranger[label], tied = stranger_and_tied(voting.histogram, category, score, voting.depth)
        ranks.tied[label], ranks.rivals[label] = tied + 1, size_of(members.census, category) + 1
    for i, slot in enumerate(listed):
        if would_vote(members, slot, voting.depth, workspace.squares[i], sigma):
            own, before = members.labels[slot], int64(voting.scores[slot])
            leader = leader_making_room(members, voting, slot, workspace.member_votes)
            for label in range(tried[0], tried[1]):
                if categories[label] == members.categories[slot]:
                    after = int64(score_with_vote(leader, workspace.member_votes, label, own))
                    rerank(ranks, label, workspace.scores[label], before, after)


@step
def _record_evenly(
    members: VoteMembers, results: QueryResults, index: int, queries: Queries, query: int
) -> None:
    """Record the p-values of a query while K is at least the bag size."""
    census, categories, own = members.census, queries.categories[query], queries.joins_as[query]
    for label, category in enumerate(categories):
        results.p_values[index, query, label] = even_p_value(census, category, label, queries.tau[query])
    if own >= 0:
        results.feedback[index, query] = even_p_value(
            census, categories[own], own, queries.feedback_tau[query]
        )


@step
def _join_vote(
    members: VoteMembers, voting: ScheduleVotes, workspace: VoteWorkspace, listed: Ints, new_slot: int
) -> None:
    """Count a joining example's votes, and its vote for others. The neighbour lists must not hold it yet."""
    label, sigma = members.labels[new_slot], members.sigma[new_slot]
    for i, slot in enumerate(listed):
        if would_vote(members, slot, voting.depth, workspace.squares[i], sigma):
            drop_last_voter(members, voting, slot, voting.votes[slot])
            voting.votes[slot, label] += 1
            rescore(members, voting, slot)
    for other in range(len(workspace.votes)):
        voting.votes[new_slot, other] = workspace.votes[other]
    voting.scores[new_slot] = vote_score(workspace.votes, label)
    tally(voting.histogram, members.categories[new_slot], voting.scores[new_slot], int64(1))


@step
def _join_lists(
    members: VoteMembers, slots: MemberSlots, workspace: VoteWorkspace, listed: Ints, new_slot: int
) -> None:
    lists, depth = members.neighbours, members.neighbours.slots.shape[1]
    for i, slot in enumerate(listed):
        if would_vote(members, slot, depth, workspace.squares[i], members.sigma[new_slot]):
            filled, sigma = min(new_slot - 1, depth), members.sigma[slot]
            insert(lists, slot, filled, new_slot, workspace.squares[i], sigma, members.sigma)
            slots.reach[slot] = reach_of(lists, slot, members.sigma, slots.scale)
    for place in range(depth):
        lists.keys[new_slot, place] = workspace.neighbours.keys[0, place]
        lists.slots[new_slot, place] = workspace.neighbours.slots[0, place]
    slots.reach[new_slot] = reach_of(lists, new_slot, members.sigma, slots.scale)
    slots.taken[0] += 1
    enrol(members.census, members.categories[new_slot], members.labels[new_slot])


@lean_kernel
def receive(
    members: VoteMembers,
    by_schedule: VotesBySchedule,
    slots: MemberSlots,
    shortlist: Shortlist,
    workspace: VoteWorkspace,
    ranks: Ranks,
    queries: Queries,
    results: QueryResults,
    cancelled: NDArray[np.uint8],
) -> None:
    for query in range(len(queries.example)):
        if cancelled[0]:
            return
        listed = search(members, slots, shortlist, workspace, queries, query)
        known, own, sigma = slots.taken[0], queries.joins_as[query], queries.sigma[query]
        categories, joins = queries.categories[query], own >= 0
        tried = labels_tried(queries, query, len(categories))
        if joins:
            members.labels[known], members.sigma[known], members.categories[known] = (
                own,
                sigma,
                categories[own],
            )
        for index in range(len(by_schedule.depth)):
            voting = votes_under(by_schedule, index)
            workspace.votes.fill(0)
            count_votes(members, workspace.neighbours.slots[0, : voting.depth], workspace.votes)
            if by_schedule.k_table[index, known + 1] > known:
                _record_evenly(members, results, index, queries, query)
            else:
                _rank_by_vote(members, voting, workspace, listed, categories, sigma, tried, ranks)
                record(results, index, queries, query, ranks)
                for label in range(tried[0], tried[1]):
                    results.scores[index, query, label] = workspace.scores[label] / voting.depth
            if joins:
                _join_vote(members, voting, workspace, listed, known)
        if joins:
            _join_lists(members, slots, workspace, listed, known)
            for index in range(len(by_schedule.depth)):
                start_epoch(members, by_schedule, index, known + 1)
