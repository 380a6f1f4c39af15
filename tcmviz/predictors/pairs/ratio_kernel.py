"""The compiled part of the ratio measure (Vovk, §3.2). Start at `receive`, at the end.

The first half of the file is about one member: its neighbours, its score, and how one more example changes
them. A member has k neighbours on each of two sides: `SAME` for its own label, and `OTHER` for all the rest.

The second half answers a query, and takes as few exact distances as it can, in two rounds. The *close*
members of the shortlist may be neighbours of the new object, may gain it as a neighbour of their own label,
or may be changed when it joins. They give the new object's scores. The rest of the shortlist is its *fringe*,
whose members can only gain it as a neighbour of another label, and only while a label is tried. That matters
just for the *overtakers*, whose scores may then pass the new object's. The close members and the overtakers
together are the *chosen*.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.pairs.bounds import Singles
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
from tcmviz.predictors.ranking import SortedScores, add, rank_of, remove
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step
from tcmviz.support.processor import prefetch

SAME, OTHER = 0, 1
_BITS_COMPARED = 40


class RatioMembers(NamedTuple):
    """Each member's distances to its neighbours, by slot, and all the members' scores in order."""

    nearest: Floats
    """For each slot and side, the k smallest squared distances in ascending order, padded with ∞."""
    means: Floats
    """For each slot and side, the square of the mean distance."""
    categories: Ints
    ranking: SortedScores
    labels_apart: bool
    """Whether no category holds two labels. If so, a change to another label's scores alters no p-value."""

    @classmethod
    def empty(cls, k: int, capacities: Ints, category_table: Ints) -> Self:
        """Make room for this many members of each category."""
        count, apart = capacities.sum(), len(np.unique(category_table)) == category_table.size
        lists = np.empty((count, 2, k)), np.empty((count, 2)), np.empty(count, dtype=np.int64)
        return cls(*lists, SortedScores.empty(capacities), apart)


@lean_kernel
def strangeness(same: float, other: float, k: int) -> float:
    """Return the score α, given the squares of the two mean distances. 0/0 and ∞/∞ are 1.

    Dividing before taking the root keeps equal ratios equal. With k > 1 each mean has been rounded already,
    so the last bits of the ratio are dropped, lest they break a true tie.
    """
    ratio = 1.0 if same == other else math.sqrt(same / other)
    if k == 1:
        return ratio
    fraction, exponent = math.frexp(ratio)
    return math.ldexp(np.rint(fraction * 2.0**_BITS_COMPARED), exponent - _BITS_COMPARED)


@lean_kernel
def mean_with(nearest: Floats, square: float) -> float:
    """Return the square of the mean distance that a list would have after `_offer(nearest, square)`.

    The list is not changed. Give ∞ for the mean of the list as it is. An empty list has the mean ∞.
    """
    if len(nearest) == 1:
        return float(min(nearest[0], square))
    total, count = 0.0, 0
    for listed in nearest:
        term, square = min(listed, square), max(listed, square)
        if term == np.inf:
            break
        total += math.sqrt(term)
        count += 1
    return (total / count) ** 2 if count else np.inf


@step
def _offer(nearest: Floats, square: float) -> None:
    """Insert a squared distance into an ascending list and drop the largest, if the new one is smaller."""
    place = len(nearest) - 1
    if square < nearest[place]:
        while place > 0 and nearest[place - 1] > square:
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = square


@step
def _score_of(members: RatioMembers, slot: int) -> float:
    return strangeness(members.means[slot, SAME], members.means[slot, OTHER], members.nearest.shape[2])


@step
def _score_with(members: RatioMembers, slot: int, side: int, square: float) -> float:
    """Return the score that a member would have with a new object on this side, at this squared distance."""
    mean, k = mean_with(members.nearest[slot, side], square), members.nearest.shape[2]
    if side == SAME:
        return strangeness(mean, members.means[slot, OTHER], k)
    return strangeness(members.means[slot, SAME], mean, k)


@step
def _may_overtake(members: RatioMembers, slot: int, least_square: float, mildest: float) -> bool:
    """Say whether a new object of another label could change a member's score and leave it ≥ `mildest`.

    The object's squared distance from the member is at least `least_square`.
    """
    last = members.nearest[slot, OTHER, -1]
    if last == np.inf:
        return True  # A list with room left takes any distance, and its mean may go either way.
    return least_square < last and _score_with(members, slot, int64(OTHER), least_square) >= mildest


@step
def _refresh_member(members: RatioMembers, slots: MemberSlots, slot: int) -> float:
    """Bring a member's means and reach up to date with its neighbours, and return its score."""
    for side in (SAME, OTHER):
        members.means[slot, side] = mean_with(members.nearest[slot, side], np.inf)
    farthest = max(members.nearest[slot, SAME, -1], members.nearest[slot, OTHER, -1])
    slots.reach[slot] = remoteness(farthest, 0.0, slots.scale) if farthest > 0 else -np.inf
    return _score_of(members, slot)


@step
def _add_neighbour(members: RatioMembers, slots: MemberSlots, slot: int, side: int, square: float) -> None:
    """Offer a joining example to one member as a neighbour, and move the member's score if it changes."""
    if square < members.nearest[slot, side, -1]:
        before = _score_of(members, slot)
        _offer(members.nearest[slot, side], square)
        after = _refresh_member(members, slots, slot)
        if after != before:
            remove(members.ranking, members.categories[slot], before)
            add(members.ranking, members.categories[slot], after)


@lean_kernel
def rank_members(members: RatioMembers, filled: Ints) -> None:
    """Add the scores in these slots to the ranking."""
    for slot in filled:
        add(members.ranking, members.categories[slot], _score_of(members, slot))


@lean_kernel
def score_members(members: RatioMembers, sides: Ints, squares: Floats, before: Floats, after: Floats) -> None:
    """Fill in every member's score without and with a new object, which is on the given side of each."""
    for slot in range(len(sides)):
        before[slot] = _score_of(members, slot)
        after[slot] = _score_with(members, slot, sides[slot], squares[slot])


class RatioWorkspace(NamedTuple):
    """Scratch space for one query."""

    nearest: Floats
    """For each candidate label and side, the new object's k smallest squared distances."""
    pooled: Floats
    """The 2k smallest squares over all labels. Without any one label's k, they hold the rest's k smallest."""
    slots: Ints
    """The slots of the chosen members. The arrays below have an entry for each of them."""
    labels: Ints
    examples: Ints
    squares: Floats

    @classmethod
    def empty(cls, slot_count: int, label_count: int, k: int) -> Self:
        slots, labels, examples = np.empty((3, slot_count + 1), dtype=np.int64)
        return cls(
            np.empty((label_count, 2, k)), np.empty(2 * k), slots, labels, examples, np.empty(slot_count)
        )


@step
def _least_square(slots: MemberSlots, bound: np.float32) -> float:
    """Turn a bound into the least squared distance that it allows, in the objects' own units."""
    return float(max(np.float64(bound), 0.0) / slots.scale**2)


@step
def _is_close(
    members: RatioMembers,
    slot: int,
    label: int,
    least: float,
    cutoff: float,
    tried: tuple[int, int],
    joins_as: int,
) -> bool:
    """Say whether a member whose squared distance is at least `least` counts as close."""
    as_same = (tried[0] <= label < tried[1]) & (least < members.nearest[slot, SAME, -1])
    as_other = (joins_as >= 0) & (joins_as != label) & (least < members.nearest[slot, OTHER, -1])
    return bool((least <= cutoff) | as_same | as_other)


@step
def _prefetch_members(members: RatioMembers, slots: MemberSlots, listed: Ints) -> None:
    """Start loading what is known of the listed members, which in a large bag is seldom in the cache."""
    for slot in listed:
        prefetch(members.nearest[slot, SAME], 0)
        prefetch(members.means[slot], 0)
        prefetch(members.categories, slot)
        prefetch(slots.example, slot)


@step
def _choose_close(
    members: RatioMembers,
    slots: MemberSlots,
    shortlist: Shortlist,
    workspace: RatioWorkspace,
    bounds: Singles,
    queries: Queries,
    query: int,
) -> int:
    """Move the close members into the workspace, and return their number. The fringe stays on the list."""
    tried, joins_as = labels_tried(queries, query, len(slots.taken)), queries.joins_as[query]
    for_others = np.float32(np.inf)
    if not queries.predicts[query]:  # Only one label is tried, so all the others count as one pool.
        for label in range(len(slots.taken)):
            for_others = for_others if label == joins_as else min(for_others, shortlist.cutoffs[label])
    close = fringe = start = 0
    for label in range(len(slots.taken)):
        bound = shortlist.cutoffs[label]
        cutoff = _least_square(slots, bound if label == joins_as else min(bound, for_others))
        for slot in shortlist.slots[start : shortlist.starts[label + 1]]:
            least = _least_square(slots, bounds[slot])
            is_close = _is_close(members, slot, label, least, cutoff, tried, joins_as)
            workspace.slots[close], workspace.labels[close], shortlist.slots[fringe] = slot, label, slot
            close, fringe = close + is_close, fringe + (not is_close)
        start, shortlist.starts[label + 1] = shortlist.starts[label + 1], fringe
    return close


@step
def _two_mildest(scores: Floats) -> tuple[float, float]:
    """Return the two lowest scores."""
    mildest = next_mildest = np.inf
    for score in scores:
        mildest, next_mildest = min(mildest, score), min(next_mildest, max(mildest, score))
    return mildest, next_mildest


@step
def _choose_overtakers(
    members: RatioMembers,
    slots: MemberSlots,
    fringe: Shortlist,
    workspace: RatioWorkspace,
    chosen: int,
    bounds: Singles,
    scores: Floats,
) -> int:
    """Add the overtakers to the `chosen` members in the workspace, and return the new total."""
    mildest, next_mildest = _two_mildest(scores)
    for label in range(len(scores)):
        mildest_other = next_mildest if scores[label] == mildest else mildest
        for slot in fringe.slots[fringe.starts[label] : fringe.starts[label + 1]]:
            if _may_overtake(members, slot, _least_square(slots, bounds[slot]), mildest_other):
                workspace.slots[chosen], workspace.labels[chosen] = slot, label
                chosen += 1
    return chosen


@step
def _find_distances(
    slots: MemberSlots, workspace: RatioWorkspace, start: int, end: int, new_object: Floats
) -> None:
    """Take the exact squared distances to the chosen members from `start` to `end`."""
    for i in range(start, end):
        workspace.examples[i] = slots.example[workspace.slots[i]]
    fill_squares(slots.objects, workspace.examples[start:end], new_object, workspace.squares[start:end])


@step
def _find_same(workspace: RatioWorkspace, close: int) -> None:
    """Find the new object's k smallest squared distances to each label."""
    for label in range(len(workspace.nearest)):
        workspace.nearest[label, SAME].fill(np.inf)
    for i in range(close):
        _offer(workspace.nearest[workspace.labels[i], SAME], workspace.squares[i])


@step
def _pool(workspace: RatioWorkspace) -> None:
    """Merge the distances that `_find_same` found into `pooled`."""
    workspace.pooled.fill(np.inf)
    for place in range(workspace.nearest.shape[2]):
        for label in range(len(workspace.nearest)):
            _offer(workspace.pooled, workspace.nearest[label, SAME, place])


@step
def _find_other(workspace: RatioWorkspace, label: int) -> None:
    """Find the k smallest squared distances to the other labels, by skipping this label's in the pool."""
    same, other = workspace.nearest[label, SAME], workspace.nearest[label, OTHER]
    passed = 0
    for place in range(len(other)):
        while passed < len(same) and workspace.pooled[place + passed] == same[passed]:
            passed += 1
        other[place] = workspace.pooled[place + passed]


@step
def _score_candidates(
    members: RatioMembers,
    workspace: RatioWorkspace,
    tried: tuple[int, int],
    categories: Ints,
    scores: Floats,
    ranks: Ranks,
) -> None:
    """Score the new object under each label tried, and rank that among the members' present scores."""
    _pool(workspace)
    for label in range(tried[0], tried[1]):
        _find_other(workspace, label)
        same, other = workspace.nearest[label, SAME], workspace.nearest[label, OTHER]
        scores[label] = strangeness(mean_with(same, np.inf), mean_with(other, np.inf), len(same))
        ranks.stranger[label], tied = rank_of(members.ranking, categories[label], scores[label])
        ranks.tied[label], ranks.rivals[label] = tied + 1, members.ranking.sizes[categories[label]] + 1


@step
def _rerank_chosen(
    members: RatioMembers,
    workspace: RatioWorkspace,
    chosen: int,
    tried: tuple[int, int],
    categories: Ints,
    scores: Floats,
    ranks: Ranks,
) -> None:
    """Correct the counts for the members whose scores each candidate label would change."""
    for i in range(chosen):
        slot, own, square = workspace.slots[i], workspace.labels[i], workspace.squares[i]
        before, category = _score_of(members, slot), members.categories[slot]
        is_rival = tried[0] <= own < tried[1] and categories[own] == category
        if is_rival and square < members.nearest[slot, SAME, -1]:
            rerank(ranks, own, scores[own], before, _score_with(members, slot, int64(SAME), square))
        if not members.labels_apart and square < members.nearest[slot, OTHER, -1]:
            after = _score_with(members, slot, int64(OTHER), square)
            for label in range(tried[0], tried[1]):
                is_changed = (label != own) & (categories[label] == category)
                rerank(ranks, label, scores[label], before, after if is_changed else before)


@step
def _join(
    members: RatioMembers, slots: MemberSlots, workspace: RatioWorkspace, close: int, own: int, category: int
) -> None:
    """Learn the new object with the label `own`: offer it to the close members, and make it a member."""
    for i in range(close):
        side = SAME if workspace.labels[i] == own else OTHER
        _add_neighbour(members, slots, workspace.slots[i], side, workspace.squares[i])
    slot = slots.starts[own] + slots.taken[own]
    for side in (SAME, OTHER):
        for place in range(workspace.nearest.shape[2]):
            members.nearest[slot, side, place] = workspace.nearest[own, side, place]
    slots.taken[own] += 1
    members.categories[slot] = category
    add(members.ranking, category, _refresh_member(members, slots, slot))


@lean_kernel
def receive(
    members: RatioMembers,
    slots: MemberSlots,
    shortlist: Shortlist,
    workspace: RatioWorkspace,
    ranks: Ranks,
    queries: Queries,
    results: QueryResults,
    cancelled: NDArray[np.uint8],
) -> None:
    """Answer each query in turn, and fill in `results`. Stop early once `cancelled` is set."""
    for query in range(len(queries.example)):
        if cancelled[0]:
            return
        new_object, categories = queries.objects[queries.example[query]], queries.categories[query]
        tried, scores = labels_tried(queries, query, len(categories)), results.scores[0, query]
        bounds = shortlist_for(queries, query, slots, shortlist, members.nearest.shape[2])
        _prefetch_members(members, slots, shortlist.slots[: shortlist.starts[-1]])
        close = chosen = _choose_close(members, slots, shortlist, workspace, bounds, queries, query)
        _find_distances(slots, workspace, int64(0), close, new_object)
        _find_same(workspace, close)
        _score_candidates(members, workspace, tried, categories, scores, ranks)
        if queries.predicts[query] and not members.labels_apart:
            chosen = _choose_overtakers(members, slots, shortlist, workspace, close, bounds, scores)
            _find_distances(slots, workspace, close, chosen, new_object)
        _rerank_chosen(members, workspace, chosen, tried, categories, scores, ranks)
        record(results, int64(0), queries, query, ranks)
        own = queries.joins_as[query]
        if own >= 0:
            _join(members, slots, workspace, close, own, categories[own])
