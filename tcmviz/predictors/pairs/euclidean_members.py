"""The votes (8)–(11) of each member of a bag. Several schedules can share one set of neighbour lists."""

from typing import NamedTuple

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import int64, lean_kernel, step
from tcmviz.predictors.pairs.neighbour_lists import NOBODY, NeighbourLists, comes_before
from tcmviz.predictors.voting import (
    Int32s,
    group_of,
    leading_standing,
    score_under,
    standing,
    tally,
    vote_score,
)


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
    votes: Int32s
    """By seat and label."""
    scores: Int32s
    """By seat."""
    histogram: Int32s


class Poll(NamedTuple):
    """One schedule's part of `Polls`."""

    depth: int
    votes: Int32s
    scores: Int32s
    histogram: Int32s


@step
def poll_at(polls: Polls, index: int) -> Poll:
    return Poll(polls.depth[index], polls.votes[index], polls.scores[index], polls.histogram[index])


@step
def count_votes(members: Members, voters: Int32s, votes: Int32s) -> None:
    for voter in voters:
        if voter != NOBODY:
            votes[members.labels[voter]] += 1


@step
def rescore(members: Members, poll: Poll, seat: int) -> None:
    label = members.labels[seat]
    group = group_of(label, members.by_label)
    tally(poll.histogram, group, poll.scores[seat], int64(-1))
    poll.scores[seat] = vote_score(poll.votes[seat], label)
    tally(poll.histogram, group, poll.scores[seat], int64(1))


@step
def start_epoch(members: Members, polls: Polls, index: int, known: int) -> None:
    """Count as many neighbours as vote in a bag of the known examples and one more."""
    counted = polls.depth[index]
    polls.depth[index] = min(polls.k_table[index, known + 1], members.neighbours.seats.shape[1])
    poll = poll_at(polls, index)
    if poll.depth > counted:
        for seat in range(known):
            count_votes(members, members.neighbours.seats[seat, counted : poll.depth], poll.votes[seat])
            rescore(members, poll, seat)


@step
def would_vote(members: Members, seat: int, depth: int, square: float, sigma: float) -> bool:
    """Whether a visitor at this squared distance is among a member's nearest."""
    return comes_before(
        members.neighbours, seat, depth - 1, square, sigma, members.sigma[seat], members.sigma
    )


@step
def drop_last_voter(members: Members, poll: Poll, seat: int, votes: Int32s) -> None:
    voter = members.neighbours.seats[seat, poll.depth - 1]
    if voter != NOBODY:
        votes[members.labels[voter]] -= 1


@step
def leader_making_room(members: Members, poll: Poll, seat: int, votes: Int32s) -> int:
    """Copy a member's votes but for the one that a visitor would displace, and give the winner's standing."""
    for label in range(len(votes)):
        votes[label] = poll.votes[seat, label]
    drop_last_voter(members, poll, seat, votes)
    return leading_standing(votes)


@step
def score_with_vote(leader: int, votes: Int32s, candidate: int, own: int) -> int:
    return score_under(max(leader, standing(votes[candidate] + 1, candidate)), own)


@lean_kernel
def score_all(
    members: Members, polls: Polls, squares: Floats, sigma: float, label: int, votes: Int32s, after: Floats
) -> float:
    """Give a visitor's α under the first schedule, and fill in each member's. Overwrites its `votes`."""
    poll = poll_at(polls, int64(0))
    visitor_score = vote_score(votes, label)
    for seat in range(len(squares)):
        score = poll.scores[seat]
        if would_vote(members, seat, poll.depth, squares[seat], sigma):
            leader = leader_making_room(members, poll, seat, votes)
            score = score_with_vote(leader, votes, label, members.labels[seat])
        after[seat] = score / poll.depth
    return visitor_score / poll.depth
