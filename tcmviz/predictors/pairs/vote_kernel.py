"""The compiled part of the Euclidean vote. Start at `receive`, at the end.

The first half of the file keeps each member's neighbours and their votes. Neighbours are listed by distance,
then by |σ − σ′|, then by slot. A list is as long as the largest K that will be needed, so when K grows,
`_start_epoch` only has to count a few more of its entries.

The second half answers a query. It finds the new object's neighbours once, and then counts the votes under
each schedule. There, `listed` is slots from the shortlist, and `workspace.squares` has the square to each.
The members that are *swayed* are those that would have the new object among their K nearest.

A large bag does not fit the processor's cache, so members' data is asked for by `prefetch` before it is used.
"""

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
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, fill_squares, remoteness
from tcmviz.predictors.vote_arithmetic import (
    Int32s,
    enrol,
    even_p_value,
    fill_even_p_values,
    score_under,
    size_of,
    standing,
    stranger_and_tied,
    tally,
    vote_score,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import at, inline_kernel, int64, lean_kernel, step
from tcmviz.support.processor import prefetch, prefetch_all

NOBODY = -1

_LISTS_AHEAD = 3


class NeighbourLists(NamedTuple):
    """Lists of neighbours, one in each row. A place that is not yet filled holds `NOBODY`, at distance ∞."""

    keys: Floats
    """The `_key` of each neighbour, in ascending order."""
    slots: NDArray[np.int32]

    @classmethod
    def empty(cls, rows: int, depth: int) -> Self:
        return cls(np.empty((rows, depth)), np.empty((rows, depth), dtype=np.int32))


@step
def _key(square: float, sigma_gap: float) -> float:
    """Return the number by which a neighbour is sorted, which is usually its squared distance.

    A copy of the object gets a negative number that grows with |σ − σ′|, so that copies seldom tie.
    """
    return square if square else sigma_gap - 2


@step
def _last_square(lists: NeighbourLists, row: int) -> float:
    """Return the squared distance to the last neighbour in a list, which is ∞ until the list is full."""
    return float(max(lists.keys[row, -1], 0.0))


@step
def _clear(lists: NeighbourLists, row: int) -> None:
    lists.keys[row].fill(np.inf)
    lists.slots[row].fill(NOBODY)


class _Neighbour(NamedTuple):
    """What decides the place of a neighbour in someone's list."""

    key: float
    sigma_gap: float
    slot: int


@step
def _neighbour(square: float, sigma_gap: float, slot: int) -> _Neighbour:
    return _Neighbour(_key(square, abs(sigma_gap)), abs(sigma_gap), slot)


@step
def _comes_before(
    lists: NeighbourLists, row: int, place: int, new: _Neighbour, owner_sigma: float, sigmas: Floats
) -> bool:
    """Say whether a new neighbour is nearer than the one at `place`."""
    listed = float(lists.keys[at(row), at(place)])
    if new.key != listed:
        return new.key < listed
    slot = int64(lists.slots[row, place])
    return bool((new.sigma_gap, new.slot) < (abs(sigmas[slot] - owner_sigma), slot))


@step
def _reach_of(lists: NeighbourLists, owner: int, sigmas: Floats, scale: float) -> float:
    """Return a member's reach: how remote its last neighbour is, on the scale of the bounds."""
    square = _last_square(lists, owner)
    return remoteness(
        square, abs(sigmas[lists.slots[owner, -1]] - sigmas[owner]) if square == 0 else 0.0, scale
    )


@step
def _shift(values: Floats | NDArray[np.int32]) -> None:
    """Move every value one place on, and drop the last."""
    for i in range(len(values) - 1, 0, -1):
        values[at(i)] = values[at(i - 1)]


@step
def _insert(
    lists: NeighbourLists, row: int, filled: int, new: _Neighbour, owner_sigma: float, sigmas: Floats
) -> None:
    """Put a neighbour in its place in a list that has `filled` entries. A full list drops its last."""
    keys, slots, place = lists.keys[row, : filled + 1], lists.slots[row, : filled + 1], int64(0)
    for i in range(len(keys)):  # Counting has no branch, which makes it quicker than a search.
        place += keys[i] <= new.key
    while place and _comes_before(lists, row, place - 1, new, owner_sigma, sigmas):
        place -= 1
    if place < len(keys):
        _shift(keys[place:])
        _shift(slots[place:])
        keys[place], slots[place] = new.key, new.slot


class VoteMembers(NamedTuple):
    """What all schedules share about the members. Slots are taken in the order of joining."""

    neighbours: NeighbourLists
    labels: Ints
    sigma: Floats
    categories: Ints
    census: Ints
    """The number of members in each category: see `empty_census`. The other arrays are indexed by slot."""


class VotesBySchedule(NamedTuple):
    """The members' votes under each of several schedules. The schedule is the first index of every array."""

    k_table: Ints
    """K for each bag size."""
    depth: Ints
    """How many of each member's neighbours are counted in `votes` at present."""
    votes: Int32s
    """For each slot, its neighbours' votes for each label."""
    scores: Int32s
    """The score of each slot's member, as a whole number."""
    histogram: Int32s
    """How many members of each category have each score: see `empty_histogram`."""


class ScheduleVotes(NamedTuple):
    """One schedule's part of `VotesBySchedule`."""

    depth: int
    votes: Int32s
    scores: Int32s
    histogram: Int32s


@step
def _votes_under(by_schedule: VotesBySchedule, index: int) -> ScheduleVotes:
    """Return the votes under the schedule with this index."""
    return ScheduleVotes(
        by_schedule.depth[index],
        by_schedule.votes[index],
        by_schedule.scores[index],
        by_schedule.histogram[index],
    )


@step
def _count_votes(members: VoteMembers, voters: Int32s, votes: Int32s) -> None:
    """Add the labels of the members in the slots `voters` to `votes`."""
    for voter in voters:
        if voter != NOBODY:
            votes[members.labels[voter]] += 1


@step
def _rescore(members: VoteMembers, voting: ScheduleVotes, slot: int) -> None:
    """Bring a member's score, and the histogram, up to date with its votes."""
    tally(voting.histogram, members.categories[slot], voting.scores[slot], int64(-1))
    voting.scores[slot] = vote_score(voting.votes[slot], members.labels[slot])
    tally(voting.histogram, members.categories[slot], voting.scores[slot], int64(1))


@step
def _start_epoch(members: VoteMembers, by_schedule: VotesBySchedule, index: int, known: int) -> None:
    """Count further neighbours for every member, if K is larger at the next trial than it has been."""
    counted = by_schedule.depth[index]
    by_schedule.depth[index] = min(by_schedule.k_table[index, known + 1], members.neighbours.slots.shape[1])
    voting = _votes_under(by_schedule, index)
    if voting.depth > counted:
        for slot in range(known):
            _count_votes(members, members.neighbours.slots[slot, counted : voting.depth], voting.votes[slot])
            _rescore(members, voting, slot)


@step
def _would_vote(members: VoteMembers, slot: int, depth: int, square: float, sigma: float) -> bool:
    """Say whether a new object at this squared distance would be among a member's `depth` nearest."""
    own_sigma = members.sigma[at(slot)]
    new = _neighbour(square, sigma - own_sigma, len(members.sigma))
    return _comes_before(members.neighbours, slot, depth - 1, new, own_sigma, members.sigma)


@step
def _last_vote(members: VoteMembers, slot: int, depth: int) -> int:
    """Return the label of the voter whom a new object would displace, or `NOBODY` if there is room."""
    voter = members.neighbours.slots[at(slot), at(depth - 1)]
    return NOBODY if voter == NOBODY else int(members.labels[at(voter)])


@step
def _leader_making_room(voting: ScheduleVotes, slot: int, displaced: int, votes: Int32s) -> int:
    """Copy a member's votes into `votes` without one for `displaced`, and return the leading standing."""
    leader = 0
    for label in range(len(votes)):
        votes[label] = voting.votes[at(slot), label] - (label == displaced)
        leader = max(leader, standing(votes[label], label))
    return leader


@step
def _score_with_vote(leader: int, votes: Int32s, candidate: int, own: int) -> int:
    """Return the score of a member with the label `own`, once `candidate` gets one more of its votes."""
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
    """Return a new object's α, and write each member's α with that object in the bag into `after`.

    This uses the first schedule. `votes` has the new object's votes, and is overwritten.
    """
    voting = _votes_under(by_schedule, int64(0))
    new_score = vote_score(votes, label)
    for slot in range(len(squares)):
        score = voting.scores[slot]
        if _would_vote(members, slot, voting.depth, squares[slot], sigma):
            leader = _leader_making_room(voting, slot, _last_vote(members, slot, voting.depth), votes)
            score = _score_with_vote(leader, votes, label, members.labels[slot])
        after[slot] = score / voting.depth
    return new_score / voting.depth


class VoteWorkspace(NamedTuple):
    """Scratch space for one query."""

    neighbours: NeighbourLists
    """A single list, which holds the new object's neighbours."""
    squares: Floats
    """The squared distance to each member on the shortlist."""
    examples: Ints
    """The example in each slot on the shortlist."""
    displaced: Ints
    """The `_last_vote` of each member that is swayed."""
    votes: Int32s
    """The votes of the new object's neighbours for each label."""
    member_votes: Int32s
    """A copy of one member's votes, which can be changed while labels are tried."""
    scores: Ints
    """The new object's score under each candidate label."""

    @classmethod
    def empty(cls, slot_count: int, depth: int, label_count: int) -> Self:
        votes, member_votes = np.empty((2, label_count), dtype=np.int32)
        examples, displaced = np.empty((2, slot_count), dtype=np.int64)
        by_member = np.empty(slot_count), examples, displaced
        scores = np.empty(label_count, dtype=np.int64)
        return cls(NeighbourLists.empty(1, depth), *by_member, votes, member_votes, scores)


@step
def _find_neighbours(
    members: VoteMembers, workspace: VoteWorkspace, listed: Ints, sigma: float, cutoff: float
) -> None:
    """Fill the workspace's list with the new object's nearest members, in order."""
    lists, row, filled = workspace.neighbours, int64(0), int64(0)
    _clear(lists, row)
    for i, slot in enumerate(listed):
        if workspace.squares[i] <= cutoff:
            new = _neighbour(workspace.squares[i], members.sigma[slot] - sigma, slot)
            _insert(lists, row, filled, new, sigma, members.sigma)
            filled += 1


@step
def _keep_within_reach(
    members: VoteMembers, slots: MemberSlots, listed: Ints, squares: Floats, sigma: float
) -> int:
    """Move the members that have the new object in reach to the front, and return their number."""
    kept = 0
    for i, slot in enumerate(listed):
        square = squares[i]
        listed[kept], squares[kept] = slot, square
        kept += remoteness(square, abs(members.sigma[slot] - sigma), slots.scale) <= slots.reach[slot]
    return kept


@inline_kernel
def _search(
    members: VoteMembers,
    slots: MemberSlots,
    shortlist: Shortlist,
    workspace: VoteWorkspace,
    queries: Queries,
    query: int,
) -> Ints:
    """Find a query's neighbours, and return the members that may gain it as a neighbour."""
    new_object, sigma = queries.objects[queries.example[query]], queries.sigma[query]
    shortlist_for(queries, query, slots, shortlist, members.neighbours.slots.shape[1])
    listed = shortlist.slots[: shortlist.starts[1]]
    for i, slot in enumerate(listed):
        workspace.examples[i] = slots.example[slot]
        prefetch(members.sigma, slot)
    fill_squares(slots.objects, workspace.examples[: len(listed)], new_object, workspace.squares)
    _find_neighbours(members, workspace, listed, sigma, shortlist.cutoffs[0] / slots.scale**2)
    return listed[: _keep_within_reach(members, slots, listed, workspace.squares, sigma)]


@step
def _find_swayed(
    members: VoteMembers, voting: ScheduleVotes, workspace: VoteWorkspace, listed: Ints, sigma: float
) -> int:
    """Move the members that are swayed under one schedule to the front, and return their number."""
    lists, squares, count = members.neighbours, workspace.squares, 0
    for slot in listed:
        prefetch(lists.keys[slot], voting.depth - 1)
        prefetch(lists.slots[slot], voting.depth - 1)
    for i, slot in enumerate(listed):
        is_swayed = _would_vote(members, slot, voting.depth, squares[i], sigma)
        listed[i], listed[count], squares[i], squares[count] = listed[count], slot, squares[count], squares[i]
        count += is_swayed
    for i, slot in enumerate(listed[:count]):
        workspace.displaced[i] = _last_vote(members, slot, voting.depth)
        prefetch(voting.votes[slot], 0)
        prefetch(voting.scores, slot)
        prefetch(members.labels, slot)
        prefetch(members.categories, slot)
    return count


@step
def _rank_by_vote(
    members: VoteMembers,
    voting: ScheduleVotes,
    workspace: VoteWorkspace,
    swayed: Ints,
    categories: Ints,
    tried: tuple[int, int],
    ranks: Ranks,
) -> None:
    """Score and rank the new object under each label tried, allowing for its vote in the members' scores."""
    for label in range(tried[0], tried[1]):
        workspace.scores[label] = vote_score(workspace.votes, label)
        category, score = categories[label], workspace.scores[label]
        ranks.stranger[label], tied = stranger_and_tied(voting.histogram, category, score, voting.depth)
        ranks.tied[label], ranks.rivals[label] = tied + 1, size_of(members.census, category) + 1
    for i, slot in enumerate(swayed):
        own, before = members.labels[slot], int64(voting.scores[slot])
        leader = _leader_making_room(voting, slot, workspace.displaced[i], workspace.member_votes)
        for label in range(tried[0], tried[1]):
            if categories[label] == members.categories[slot]:
                after = int64(_score_with_vote(leader, workspace.member_votes, label, own))
                rerank(ranks, label, workspace.scores[label], before, after)


@step
def _record_evenly(
    members: VoteMembers, results: QueryResults, index: int, queries: Queries, query: int
) -> None:
    """Record the p-values of a query while K is at least the bag size."""
    census, categories, own = members.census, queries.categories[query], queries.joins_as[query]
    fill_even_p_values(census, categories, queries.tau[query], results.p_values[index, query])
    if own >= 0:
        results.feedback[index, query] = even_p_value(
            census, categories[own], own, queries.feedback_tau[query]
        )


@step
def _join_vote(
    members: VoteMembers, voting: ScheduleVotes, workspace: VoteWorkspace, swayed: Ints, new_slot: int
) -> None:
    """Store a joining example's votes, and let it vote for the members that it sways."""
    label = members.labels[new_slot]
    for i, slot in enumerate(swayed):
        if workspace.displaced[i] != NOBODY:
            voting.votes[slot, workspace.displaced[i]] -= 1
        voting.votes[slot, label] += 1
        _rescore(members, voting, slot)
    for other in range(len(workspace.votes)):
        voting.votes[new_slot, other] = workspace.votes[other]
    voting.scores[new_slot] = vote_score(workspace.votes, label)
    tally(voting.histogram, members.categories[new_slot], voting.scores[new_slot], int64(1))


@step
def _join_lists(
    members: VoteMembers, slots: MemberSlots, workspace: VoteWorkspace, listed: Ints, new_slot: int
) -> None:
    """Put a joining example into the neighbour lists, give it a list of its own, and make it a member."""
    lists, depth = members.neighbours, members.neighbours.slots.shape[1]
    for i, slot in enumerate(listed):
        coming = listed[min(i + _LISTS_AHEAD, len(listed) - 1)]
        prefetch_all(lists.keys[coming])
        prefetch_all(lists.slots[coming])
        new = _neighbour(workspace.squares[i], members.sigma[new_slot] - members.sigma[slot], new_slot)
        _insert(lists, slot, new_slot - 1, new, members.sigma[slot], members.sigma)
        slots.reach[slot] = _reach_of(lists, slot, members.sigma, slots.scale)
    for place in range(depth):
        lists.keys[new_slot, place] = workspace.neighbours.keys[0, place]
        lists.slots[new_slot, place] = workspace.neighbours.slots[0, place]
    slots.reach[new_slot] = _reach_of(lists, new_slot, members.sigma, slots.scale)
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
    """Answer each query in turn, and fill in `results`. Stop early once `cancelled` is set."""
    for query in range(len(queries.example)):
        if cancelled[0]:
            return
        listed = _search(members, slots, shortlist, workspace, queries, query)
        known, own, sigma = slots.taken[0], queries.joins_as[query], queries.sigma[query]
        categories, joins = queries.categories[query], own >= 0
        tried = labels_tried(queries, query, len(categories))
        if joins:
            members.labels[known], members.sigma[known] = own, sigma
            members.categories[known] = categories[own]
        swayed, depth = listed, 0
        # Schedules usually come in rising order of K, and a smaller K sways only members that a larger does.
        for index in range(len(by_schedule.depth) - 1, -1, -1):
            voting = _votes_under(by_schedule, index)
            among, depth = swayed if voting.depth <= depth else listed, voting.depth
            swayed = listed[: _find_swayed(members, voting, workspace, among, sigma)]
            workspace.votes.fill(0)
            _count_votes(members, workspace.neighbours.slots[0, : voting.depth], workspace.votes)
            if by_schedule.k_table[index, known + 1] > known:
                _record_evenly(members, results, index, queries, query)
            else:
                _rank_by_vote(members, voting, workspace, swayed, categories, tried, ranks)
                record(results, index, queries, query, ranks)
                for label in range(tried[0], tried[1]):
                    results.scores[index, query, label] = workspace.scores[label] / voting.depth
            if joins:
                _join_vote(members, voting, workspace, swayed, known)
        if joins:
            _join_lists(members, slots, workspace, listed, known)
            for index in range(len(by_schedule.depth)):
                _start_epoch(members, by_schedule, index, known + 1)
