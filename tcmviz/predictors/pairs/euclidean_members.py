"""The votes (8)–(11) of each member of a bag. Several schedules can share one set of neighbour lists."""

from typing import NamedTuple

from tcmviz.predictors.pairs.neighbour_lists import NOBODY, NeighbourLists, comes_before
from tcmviz.predictors.vote_arithmetic import (
    Int32s,
    group_of,
    leading_standing,
    score_under,
    standing,
    tally,
    vote_score,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step


class VoteMembers(NamedTuple):
    """By slot, but for `label_sizes`. Slots are taken in the order of joining."""

    neighbours: NeighbourLists
    labels: Ints
    sigma: Floats
    label_sizes: Ints
    by_label: bool


class VotesBySchedule(NamedTuple):
    """The votes under each schedule, which is the first index of every array."""

    k_table: Ints
    """By bag size."""
    depth: Ints
    """How many of each member's neighbours are counted in `votes` at present."""
    votes: Int32s
    """By slot and label."""
    scores: Int32s
    """By slot."""
    histogram: Int32s


class ScheduleVotes(NamedTuple):
    """One schedule's part of `VotesBySchedule`."""

    depth: int
    votes: Int32s
    scores: Int32s
    histogram: Int32s


@step
def votes_under(by_schedule: VotesBySchedule, index: int) -> ScheduleVotes:
    return ScheduleVotes(
        by_schedule.depth[index],
        by_schedule.votes[index],
        by_schedule.scores[index],
        by_schedule.histogram[index],
    )


@step
def count_votes(members: VoteMembers, voters: Int32s, votes: Int32s) -> None:
    for voter in voters:
        if voter != NOBODY:
            votes[members.labels[voter]] += 1


@step
def rescore(members: VoteMembers, voting: ScheduleVotes, slot: int) -> None:
    label = members.labels[slot]
    group = group_of(label, members.by_label)
    tally(voting.histogram, group, voting.scores[slot], int64(-1))
    voting.scores[slot] = vote_score(voting.votes[slot], label)
    tally(voting.histogram, group, voting.scores[slot], int64(1))


@step
def start_epoch(members: VoteMembers, by_schedule: VotesBySchedule, index: int, known: int) -> None:
    """Count as many neighbours as vote in a bag of the known examples and one more."""
    counted = by_schedule.depth[index]
    by_schedule.depth[index] = min(by_schedule.k_table[index, known + 1], members.neighbours.slots.shape[1])
    voting = votes_under(by_schedule, index)
    if voting.depth > counted:
        for slot in range(known):
            count_votes(members, members.neighbours.slots[slot, counted : voting.depth], voting.votes[slot])
            rescore(members, voting, slot)


@step
def would_vote(members: VoteMembers, slot: int, depth: int, square: float, sigma: float) -> bool:
    """Whether a new object at this squared distance is among a member's nearest."""
    return comes_before(
        members.neighbours, slot, depth - 1, square, sigma, members.sigma[slot], members.sigma
    )


@step
def drop_last_voter(members: VoteMembers, voting: ScheduleVotes, slot: int, votes: Int32s) -> None:
    voter = members.neighbours.slots[slot, voting.depth - 1]
    if voter != NOBODY:
        votes[members.labels[voter]] -= 1


@step
def leader_making_room(members: VoteMembers, voting: ScheduleVotes, slot: int, votes: Int32s) -> int:
    """Copy a member's votes but for the one that would be displaced, and give the winner's standing."""
    for label in range(len(votes)):
        votes[label] = voting.votes[slot, label]
    drop_last_voter(members, voting, slot, votes)
    return leading_standing(votes)


@step
def score_with_vote(leader: int, votes: Int32s, candidate: int, own: int) -> int:
    return score_under(max(leader, standing(votes[candidate] + 1, candidate)), own)


@lean_kernel
def score_all(
    members: VoteMembers,
    by_schedule: VotesBySchedule,
    squares: Floats,
    sigma: float,
    label: int,
    votes: Int32s,
    after: Floats,
) -> float:
    """Give a new object's α under the first schedule, and fill in each member's. Overwrites its `votes`."""
    voting = votes_under(by_schedule, int64(0))
    workspace_score = vote_score(votes, label)
    for slot in range(len(squares)):
        score = voting.scores[slot]
        if would_vote(members, slot, voting.depth, squares[slot], sigma):
            leader = leader_making_room(members, voting, slot, votes)
            score = score_with_vote(leader, votes, label, members.labels[slot])
        after[slot] = score / voting.depth
    return workspace_score / voting.depth
