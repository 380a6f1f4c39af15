"""One query under the Euclidean vote, for the replay and the bag alike."""

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.pairs.euclidean_members import (
    ScheduleVotes,
    VoteMembers,
    VotesBySchedule,
    count_votes,
    drop_last_voter,
    leader_making_room,
    rescore,
    score_with_vote,
    start_epoch,
    votes_under,
    would_vote,
)
from tcmviz.predictors.pairs.euclidean_search import VoteWorkspace, search
from tcmviz.predictors.pairs.neighbour_lists import insert, reach_of
from tcmviz.predictors.pairs.queries import Queries, QueryResults, Ranks, labels_tried, record, rerank
from tcmviz.predictors.pairs.search import Shortlist
from tcmviz.predictors.pairs.slots import MemberSlots
from tcmviz.predictors.vote_arithmetic import (
    even_p_value,
    group_of,
    stranger_and_tied,
    tally,
    vote_score,
)
from tcmviz.support.arrays import Ints
from tcmviz.support.compiled import int64, lean_kernel, step


@step
def _rank_by_vote(
    members: VoteMembers,
    voting: ScheduleVotes,
    workspace: VoteWorkspace,
    listed: Ints,
    known: int,
    sigma: float,
    tried: tuple[int, int],
    ranks: Ranks,
) -> None:
    for label in range(tried[0], tried[1]):
        workspace.scores[label] = vote_score(workspace.votes, label)
        group = group_of(label, members.by_label)
        stranger, tied = stranger_and_tied(voting.histogram, group, workspace.scores[label], voting.depth)
        ranks.stranger[label], ranks.tied[label] = stranger, tied + 1
        ranks.rivals[label] = (members.label_sizes[label] if members.by_label else known) + 1
    for i, slot in enumerate(listed):
        if would_vote(members, slot, voting.depth, workspace.squares[i], sigma):
            own, before = members.labels[slot], int64(voting.scores[slot])
            leader = leader_making_room(members, voting, slot, workspace.member_votes)
            first, end = (max(own, tried[0]), min(own + 1, tried[1])) if members.by_label else tried
            for label in range(first, end):
                after = int64(score_with_vote(leader, workspace.member_votes, label, own))
                rerank(ranks, label, workspace.scores[label], before, after)


@step
def _record_evenly(
    members: VoteMembers, results: QueryResults, index: int, queries: Queries, query: int
) -> None:
    """Where K ≥ bag size."""
    sizes, own = members.label_sizes, queries.joins_as[query]
    for label in range(len(sizes)):
        results.p_values[index, query, label] = even_p_value(
            sizes, label, queries.tau[query], members.by_label
        )
    if own >= 0:
        results.feedback[index, query] = even_p_value(
            sizes, own, queries.feedback_tau[query], members.by_label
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
    tally(voting.histogram, group_of(label, members.by_label), voting.scores[new_slot], int64(1))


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
    members.label_sizes[members.labels[new_slot]] += 1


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
        known, joins = slots.taken[0], queries.joins_as[query] >= 0
        tried = labels_tried(queries, query, len(members.label_sizes))
        for index in range(len(by_schedule.depth)):
            voting = votes_under(by_schedule, index)
            workspace.votes.fill(0)
            count_votes(members, workspace.neighbours.slots[0, : voting.depth], workspace.votes)
            if by_schedule.k_table[index, known + 1] > known:
                _record_evenly(members, results, index, queries, query)
            else:
                _rank_by_vote(members, voting, workspace, listed, known, queries.sigma[query], tried, ranks)
                record(results, index, queries, query, ranks)
                for label in range(tried[0], tried[1]):
                    results.scores[index, query, label] = workspace.scores[label] / voting.depth
            if joins:
                _join_vote(members, voting, workspace, listed, known)
        if joins:
            _join_lists(members, slots, workspace, listed, known)
            for index in range(len(by_schedule.depth)):
                start_epoch(members, by_schedule, index, known + 1)
