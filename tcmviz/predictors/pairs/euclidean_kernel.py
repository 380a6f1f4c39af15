"""One visit under the Euclidean vote, for the replay and the bag alike."""

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Ints
from tcmviz.compiled import int64, lean_kernel, step
from tcmviz.predictors.pairs.euclidean_members import (
    Members,
    Poll,
    Polls,
    count_votes,
    drop_last_voter,
    leader_making_room,
    poll_at,
    rescore,
    score_with_vote,
    start_epoch,
    would_vote,
)
from tcmviz.predictors.pairs.euclidean_visitor import Visitor, search
from tcmviz.predictors.pairs.neighbour_lists import insert
from tcmviz.predictors.pairs.search import Shortlist
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.visits import Findings, Ranks, Visits, labels_tried, record, rerank
from tcmviz.predictors.voting import (
    even_p_value,
    group_of,
    stranger_and_tied,
    tally,
    vote_score,
)


@step
def _rank_by_vote(
    members: Members,
    poll: Poll,
    visitor: Visitor,
    listed: Ints,
    known: int,
    sigma: float,
    tried: tuple[int, int],
    ranks: Ranks,
) -> None:
    for label in range(tried[0], tried[1]):
        visitor.scores[label] = vote_score(visitor.votes, label)
        group = group_of(label, members.by_label)
        stranger, tied = stranger_and_tied(poll.histogram, group, visitor.scores[label], poll.depth)
        ranks.stranger[label], ranks.tied[label] = stranger, tied + 1
        ranks.rivals[label] = (members.label_sizes[label] if members.by_label else known) + 1
    for i, seat in enumerate(listed):
        if would_vote(members, seat, poll.depth, visitor.squares[i], sigma):
            own, before = members.labels[seat], int64(poll.scores[seat])
            leader = leader_making_room(members, poll, seat, visitor.member_votes)
            first, end = (max(own, tried[0]), min(own + 1, tried[1])) if members.by_label else tried
            for label in range(first, end):
                after = int64(score_with_vote(leader, visitor.member_votes, label, own))
                rerank(ranks, label, visitor.scores[label], before, after)


@step
def _record_evenly(members: Members, findings: Findings, index: int, visits: Visits, visit: int) -> None:
    """Where K ≥ bag size."""
    sizes, own = members.label_sizes, visits.joins_as[visit]
    for label in range(len(sizes)):
        findings.p_values[index, visit, label] = even_p_value(
            sizes, label, visits.tau[visit], members.by_label
        )
    if own >= 0:
        findings.feedback[index, visit] = even_p_value(
            sizes, own, visits.feedback_tau[visit], members.by_label
        )


@step
def _join_poll(members: Members, poll: Poll, visitor: Visitor, listed: Ints, newcomer: int) -> None:
    """Count a joining visitor's votes, and its vote for others. The neighbour lists must not hold it yet."""
    label, sigma = members.labels[newcomer], members.sigma[newcomer]
    for i, seat in enumerate(listed):
        if would_vote(members, seat, poll.depth, visitor.squares[i], sigma):
            drop_last_voter(members, poll, seat, poll.votes[seat])
            poll.votes[seat, label] += 1
            rescore(members, poll, seat)
    for other in range(len(visitor.votes)):
        poll.votes[newcomer, other] = visitor.votes[other]
    poll.scores[newcomer] = vote_score(visitor.votes, label)
    tally(poll.histogram, group_of(label, members.by_label), poll.scores[newcomer], int64(1))


@step
def _join_lists(members: Members, seats: Seats, visitor: Visitor, listed: Ints, newcomer: int) -> None:
    lists, depth = members.neighbours, members.neighbours.seats.shape[1]
    for i, seat in enumerate(listed):
        if would_vote(members, seat, depth, visitor.squares[i], members.sigma[newcomer]):
            last = min(newcomer, depth) - 1
            insert(lists, seat, last, newcomer, visitor.squares[i], members.sigma[seat], members.sigma)
            seats.reach[seat] = lists.squares[seat, -1] * seats.scale**2
    for place in range(depth):
        lists.squares[newcomer, place] = visitor.neighbours.squares[0, place]
        lists.seats[newcomer, place] = visitor.neighbours.seats[0, place]
    seats.reach[newcomer] = lists.squares[newcomer, -1] * seats.scale**2
    seats.taken[0] += 1
    members.label_sizes[members.labels[newcomer]] += 1


@lean_kernel
def receive(
    members: Members,
    polls: Polls,
    seats: Seats,
    shortlist: Shortlist,
    visitor: Visitor,
    ranks: Ranks,
    visits: Visits,
    findings: Findings,
    cancelled: NDArray[np.uint8],
) -> None:
    for visit in range(len(visits.example)):
        if cancelled[0]:
            return
        listed = search(members, seats, shortlist, visitor, visits, visit)
        known, joins = seats.taken[0], visits.joins_as[visit] >= 0
        tried = labels_tried(visits, visit, len(members.label_sizes))
        for index in range(len(polls.depth)):
            poll = poll_at(polls, index)
            visitor.votes.fill(0)
            count_votes(members, visitor.neighbours.seats[0, : poll.depth], visitor.votes)
            if polls.k_table[index, known + 1] > known:
                _record_evenly(members, findings, index, visits, visit)
            else:
                _rank_by_vote(members, poll, visitor, listed, known, visits.sigma[visit], tried, ranks)
                record(findings, index, visits, visit, ranks)
                for label in range(tried[0], tried[1]):
                    findings.scores[index, visit, label] = visitor.scores[label] / poll.depth
            if joins:
                _join_poll(members, poll, visitor, listed, known)
        if joins:
            _join_lists(members, seats, visitor, listed, known)
            for index in range(len(polls.depth)):
                start_epoch(members, polls, index, known + 1)
