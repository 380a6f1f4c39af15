"""The vote (8)–(11) among Euclidean neighbours. Several schedules can share one set of neighbour lists."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import inner_step, int64, lean_kernel, pasted_step
from tcmviz.predictors.pairs.neighbour_lists import NOBODY, NeighbourLists, clear, comes_before, insert
from tcmviz.predictors.pairs.search import Shortlist, draw_up, measure_each
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.visits import Findings, Ranks, Visits, labels_tried, record, rerank
from tcmviz.predictors.voting import (
    even_p_value,
    even_score,
    group_of,
    leading_standing,
    score_under,
    standing,
    stranger_and_tied,
    tally,
    vote_score,
)

Counts = NDArray[np.int32]


class Members(NamedTuple):
    """By seat, but for `label_sizes`. Seats are taken in the order of joining."""

    neighbours: NeighbourLists
    labels: Ints
    sigma: Floats
    label_sizes: Ints
    by_label: bool


class Polls(NamedTuple):
    """The votes under each schedule, which is the first index of every array."""

    k_table: Ints
    """By bag size."""
    depth: Ints
    """How many of each member's neighbours are counted in `votes` at present."""
    votes: Counts
    """By seat and label."""
    scores: Counts
    """By seat."""
    histogram: Counts


class Poll(NamedTuple):
    """One schedule's part of `Polls`."""

    depth: int
    votes: Counts
    scores: Counts
    histogram: Counts


class Visitor(NamedTuple):
    """Room for what is known of one visitor."""

    neighbours: NeighbourLists
    squares: Floats
    """To each of the shortlist."""
    examples: Ints
    votes: Counts
    member_votes: Counts
    scores: Ints
    """By candidate label."""

    @classmethod
    def empty(cls, seat_count: int, depth: int, label_count: int) -> Self:
        votes, member_votes = np.empty((2, label_count), dtype=np.int32)
        squares, examples = np.empty(seat_count), np.empty(seat_count, dtype=np.int64)
        scores = np.empty(label_count, dtype=np.int64)
        return cls(NeighbourLists.empty(1, depth), squares, examples, votes, member_votes, scores)


@inner_step
def _poll(polls: Polls, index: int) -> Poll:
    return Poll(polls.depth[index], polls.votes[index], polls.scores[index], polls.histogram[index])


@inner_step
def _count_votes(members: Members, voters: Counts, votes: Counts) -> None:
    for voter in voters:
        if voter != NOBODY:
            votes[members.labels[voter]] += 1


@inner_step
def _rescore(members: Members, poll: Poll, seat: int) -> None:
    label = members.labels[seat]
    group = group_of(label, members.by_label)
    tally(poll.histogram, group, poll.scores[seat], int64(-1))
    poll.scores[seat] = vote_score(poll.votes[seat], label)
    tally(poll.histogram, group, poll.scores[seat], int64(1))


@inner_step
def _start_epoch(members: Members, polls: Polls, index: int, known: int) -> None:
    """Count as many neighbours as vote in a bag of the known examples and one more."""
    counted = polls.depth[index]
    polls.depth[index] = min(polls.k_table[index, known + 1], members.neighbours.seats.shape[1])
    poll = _poll(polls, index)
    if poll.depth > counted:
        for seat in range(known):
            _count_votes(members, members.neighbours.seats[seat, counted : poll.depth], poll.votes[seat])
            _rescore(members, poll, seat)


@inner_step
def _find_neighbours(members: Members, visitor: Visitor, listed: Ints, sigma: float, cutoff: float) -> None:
    lists, row, filled = visitor.neighbours, int64(0), 0
    last = lists.seats.shape[1] - 1
    clear(lists, row)
    for i, seat in enumerate(listed):
        square = visitor.squares[i]
        if square <= cutoff and comes_before(
            lists, row, last, square, members.sigma[seat], sigma, members.sigma
        ):
            insert(lists, row, min(filled, last), seat, square, sigma, members.sigma)
            filled += 1


@inner_step
def _would_vote(members: Members, seat: int, depth: int, square: float, sigma: float) -> bool:
    """Whether a visitor at this squared distance is among a member's nearest."""
    return comes_before(
        members.neighbours, seat, depth - 1, square, sigma, members.sigma[seat], members.sigma
    )


@inner_step
def _drop_last_voter(members: Members, poll: Poll, seat: int, votes: Counts) -> None:
    voter = members.neighbours.seats[seat, poll.depth - 1]
    if voter != NOBODY:
        votes[members.labels[voter]] -= 1


@inner_step
def _leader_making_room(members: Members, poll: Poll, seat: int, votes: Counts) -> int:
    """Copy a member's votes but for the one that a visitor would displace, and give the winner's standing."""
    for label in range(len(votes)):
        votes[label] = poll.votes[seat, label]
    _drop_last_voter(members, poll, seat, votes)
    return leading_standing(votes)


@inner_step
def _score_with_vote(leader: int, votes: Counts, candidate: int, own: int) -> int:
    return score_under(max(leader, standing(votes[candidate] + 1, candidate)), own)


@inner_step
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
        if _would_vote(members, seat, poll.depth, visitor.squares[i], sigma):
            own, before = members.labels[seat], int64(poll.scores[seat])
            leader = _leader_making_room(members, poll, seat, visitor.member_votes)
            first, end = (max(own, tried[0]), min(own + 1, tried[1])) if members.by_label else tried
            for label in range(first, end):
                after = int64(_score_with_vote(leader, visitor.member_votes, label, own))
                rerank(ranks, label, visitor.scores[label], before, after)


@inner_step
def _record_evenly(members: Members, findings: Findings, index: int, visits: Visits, visit: int) -> None:
    """Where K ≥ bag size."""
    sizes, own = members.label_sizes, visits.joins_as[visit]
    for label in range(len(sizes)):
        findings.scores[index, visit, label] = even_score(label) / len(sizes)
        findings.p_values[index, visit, label] = even_p_value(
            sizes, label, visits.tau[visit], members.by_label
        )
    if own >= 0:
        findings.feedback[index, visit] = even_p_value(
            sizes, own, visits.feedback_tau[visit], members.by_label
        )


@inner_step
def _join_poll(members: Members, poll: Poll, visitor: Visitor, listed: Ints, newcomer: int) -> None:
    """Count a joining visitor's votes, and its vote for others. The neighbour lists must not hold it yet."""
    label, sigma = members.labels[newcomer], members.sigma[newcomer]
    for i, seat in enumerate(listed):
        if _would_vote(members, seat, poll.depth, visitor.squares[i], sigma):
            _drop_last_voter(members, poll, seat, poll.votes[seat])
            poll.votes[seat, label] += 1
            _rescore(members, poll, seat)
    for other in range(len(visitor.votes)):
        poll.votes[newcomer, other] = visitor.votes[other]
    poll.scores[newcomer] = vote_score(visitor.votes, label)
    tally(poll.histogram, group_of(label, members.by_label), poll.scores[newcomer], int64(1))


@inner_step
def _join_lists(members: Members, seats: Seats, visitor: Visitor, listed: Ints, newcomer: int) -> None:
    lists, depth = members.neighbours, members.neighbours.seats.shape[1]
    for i, seat in enumerate(listed):
        if _would_vote(members, seat, depth, visitor.squares[i], members.sigma[newcomer]):
            last = min(newcomer, depth) - 1
            insert(lists, seat, last, newcomer, visitor.squares[i], members.sigma[seat], members.sigma)
            seats.reach[seat] = lists.squares[seat, -1] * seats.scale**2
    for place in range(depth):
        lists.squares[newcomer, place] = visitor.neighbours.squares[0, place]
        lists.seats[newcomer, place] = visitor.neighbours.seats[0, place]
    seats.reach[newcomer] = lists.squares[newcomer, -1] * seats.scale**2
    seats.taken[0] += 1
    members.label_sizes[members.labels[newcomer]] += 1


@pasted_step
def _search(
    members: Members, seats: Seats, shortlist: Shortlist, visitor: Visitor, visits: Visits, visit: int
) -> Ints:
    """The shortlist, with the visitor's exact distances to it and its neighbours among it."""
    draw_up(shortlist, seats, visits.bounds[visit], visits.slack[visit], members.neighbours.seats.shape[1])
    listed = shortlist.seats[: shortlist.starts[1]]
    for i, seat in enumerate(listed):
        visitor.examples[i] = seats.example[seat]
    measure_each(seats.objects, visitor.examples[: len(listed)], visits.objects[visit], visitor.squares)
    _find_neighbours(members, visitor, listed, visits.sigma[visit], shortlist.cutoffs[0] / seats.scale**2)
    return listed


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
    for visit in range(len(visits.objects)):
        if cancelled[0]:
            return
        listed = _search(members, seats, shortlist, visitor, visits, visit)
        known, joins = seats.taken[0], visits.joins_as[visit] >= 0
        tried = labels_tried(visits, visit, len(members.label_sizes))
        for index in range(len(polls.depth)):
            poll = _poll(polls, index)
            visitor.votes.fill(0)
            _count_votes(members, visitor.neighbours.seats[0, : poll.depth], visitor.votes)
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
                _start_epoch(members, polls, index, known + 1)


@lean_kernel
def score_all(
    members: Members, polls: Polls, squares: Floats, sigma: float, label: int, votes: Counts, after: Floats
) -> float:
    """Give a visitor's α under the first schedule, and fill in each member's. Overwrites its `votes`."""
    poll = _poll(polls, int64(0))
    visitor_score = vote_score(votes, label)
    for seat in range(len(squares)):
        score = poll.scores[seat]
        if _would_vote(members, seat, poll.depth, squares[seat], sigma):
            leader = _leader_making_room(members, poll, seat, votes)
            score = _score_with_vote(leader, votes, label, members.labels[seat])
        after[seat] = score / poll.depth
    return visitor_score / poll.depth
