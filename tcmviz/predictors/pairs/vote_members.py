"""Each member's nearest neighbours in order: by Euclidean distance, then by |σ − σ′|, then by slot."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.pairs.shortlist import remoteness
from tcmviz.predictors.vote_arithmetic import (
    Int32s,
    leading_standing,
    score_under,
    standing,
    tally,
    vote_score,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step

NOBODY = -1


class NeighbourLists(NamedTuple):
    """A row for each list. Places not yet filled hold `NOBODY` at a distance of ∞."""

    keys: Floats
    """Ascending: see `_key`."""
    slots: NDArray[np.int32]

    @classmethod
    def empty(cls, rows: int, depth: int) -> Self:
        return cls(np.empty((rows, depth)), np.empty((rows, depth), dtype=np.int32))


@step
def _key(square: float, sigma_gap: float) -> float:
    """The squared distance or, for a copy of the object, a negative number, so that copies seldom tie."""
    return square if square else sigma_gap - 2


@step
def last_square(lists: NeighbourLists, row: int) -> float:
    return float(max(lists.keys[row, -1], 0.0))


@step
def clear(lists: NeighbourLists, row: int) -> None:
    lists.keys[row].fill(np.inf)
    lists.slots[row].fill(NOBODY)


@step
def comes_before(
    lists: NeighbourLists,
    row: int,
    place: int,
    square: float,
    sigma: float,
    owner_sigma: float,
    sigmas: Floats,
) -> bool:
    """Whether a later arrival with this squared distance and σ is nearer than the one listed at a place."""
    key, listed = _key(square, abs(sigma - owner_sigma)), float(lists.keys[row, place])
    if key != listed:
        return key < listed
    return bool(abs(sigma - owner_sigma) < abs(sigmas[lists.slots[row, place]] - owner_sigma))


@step
def reach_of(lists: NeighbourLists, owner: int, sigmas: Floats, scale: float) -> float:
    """How remote a member's last neighbour is."""
    square = last_square(lists, owner)
    return remoteness(
        square, abs(sigmas[lists.slots[owner, -1]] - sigmas[owner]) if square == 0 else 0.0, scale
    )


@step
def _shift(values: Floats | NDArray[np.int32]) -> None:
    for i in range(len(values) - 1, 0, -1):
        values[np.uint64(i)] = values[np.uint64(i - 1)]  # Unsigned, so that the compiler moves many at once.


@step
def insert(
    lists: NeighbourLists, row: int, filled: int, slot: int, square: float, owner_sigma: float, sigmas: Floats
) -> None:
    """List a slot among the first `filled` or just after them. A full list drops its last."""
    keys, slots = lists.keys[row, : filled + 1], lists.slots[row, : filled + 1]
    gap = abs(sigmas[slot] - owner_sigma)
    key, place, end = _key(square, gap), 0, 0
    for i in range(filled):  # Counting has no branch, which makes it quicker than a search.
        place += keys[i] < key
        end += keys[i] <= key
    while place < end and (abs(sigmas[slots[place]] - owner_sigma), int64(slots[place])) < (gap, slot):
        place += 1
    if place < len(keys):
        _shift(keys[place:])
        _shift(slots[place:])
        keys[place], slots[place] = key, slot


class VoteMembers(NamedTuple):
    """By slot, but for `census`. Slots are taken in the order of joining."""

    neighbours: NeighbourLists
    labels: Ints
    sigma: Floats
    categories: Ints
    census: Ints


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
    tally(voting.histogram, members.categories[slot], voting.scores[slot], int64(-1))
    voting.scores[slot] = vote_score(voting.votes[slot], members.labels[slot])
    tally(voting.histogram, members.categories[slot], voting.scores[slot], int64(1))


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
