"""Which exact distances the ratio measure needs from a new object, and the nearest among them."""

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
from tcmviz.predictors.pairs.ratio_members import (
    OTHER,
    SAME,
    RatioMembers,
    add_neighbour,
    may_overtake,
    mean_with,
    offer,
    refresh_member,
    score_of,
    score_with,
    strangeness,
)
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, measure_each
from tcmviz.predictors.ranking import add, rank_of
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step


class RatioWorkspace(NamedTuple):
    """Room for the squared distances from one new object."""

    nearest: Floats
    """Shape (candidate labels, sides, k)."""
    pooled: Floats
    """The 2k least of all labels' k nearest. Leaving out any one label leaves the k nearest of the rest."""
    slots: Ints
    """The members to which the exact distance is taken. The remaining arrays run alongside."""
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
    """Whether a member at least this far away may be a neighbour of the new object, or gain it as one."""
    as_same = (tried[0] <= label < tried[1]) & (least < members.nearest[slot, SAME, -1])
    as_other = (joins_as >= 0) & (joins_as != label) & (least < members.nearest[slot, OTHER, -1])
    return bool((least <= cutoff) | as_same | as_other)


@step
def choose_close(
    members: RatioMembers,
    slots: MemberSlots,
    shortlist: Shortlist,
    workspace: RatioWorkspace,
    bounds: Singles,
    queries: Queries,
    query: int,
) -> int:
    """Move the close members from the shortlist to the workspace, and count them. The rest are its fringe."""
    tried, joins_as = labels_tried(queries, query, len(slots.taken)), queries.joins_as[query]
    for_others = np.float32(np.inf)
    if not queries.predicts[query]:  # Then the other labels count only as one pool.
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
    mildest = next_mildest = np.inf
    for score in scores:
        mildest, next_mildest = min(mildest, score), min(next_mildest, max(mildest, score))
    return mildest, next_mildest


@step
def choose_overtakers(
    members: RatioMembers,
    slots: MemberSlots,
    fringe: Shortlist,
    workspace: RatioWorkspace,
    chosen: int,
    bounds: Singles,
    scores: Floats,
) -> int:
    """Add those of the fringe whose new score could alter a count, which few can, and give the new total."""
    mildest, next_mildest = _two_mildest(scores)
    for label in range(len(scores)):
        mildest_other = next_mildest if scores[label] == mildest else mildest
        for slot in fringe.slots[fringe.starts[label] : fringe.starts[label + 1]]:
            if may_overtake(members, slot, _least_square(slots, bounds[slot]), mildest_other):
                workspace.slots[chosen], workspace.labels[chosen] = slot, label
                chosen += 1
    return chosen


@step
def measure_chosen(
    slots: MemberSlots, workspace: RatioWorkspace, start: int, end: int, new_object: Floats
) -> None:
    for i in range(start, end):
        workspace.examples[i] = slots.example[workspace.slots[i]]
    measure_each(slots.objects, workspace.examples[start:end], new_object, workspace.squares[start:end])


@step
def find_same(workspace: RatioWorkspace, close: int) -> None:
    for label in range(len(workspace.nearest)):
        workspace.nearest[label, SAME].fill(np.inf)
    for i in range(close):
        offer(workspace.nearest[workspace.labels[i], SAME], workspace.squares[i])


@step
def pool(workspace: RatioWorkspace) -> None:
    workspace.pooled.fill(np.inf)
    for place in range(workspace.nearest.shape[2]):
        for label in range(len(workspace.nearest)):
            offer(workspace.pooled, workspace.nearest[label, SAME, place])


@step
def find_other(workspace: RatioWorkspace, label: int) -> None:
    """Copy the pooled distances, passing over those of this label."""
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
    """The new object's score with each label tried, and its rank among the members' present scores."""
    pool(workspace)
    for label in range(tried[0], tried[1]):
        find_other(workspace, label)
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
        before, category = score_of(members, slot), members.categories[slot]
        is_rival = tried[0] <= own < tried[1] and categories[own] == category
        if is_rival and square < members.nearest[slot, SAME, -1]:
            rerank(ranks, own, scores[own], before, score_with(members, slot, int64(SAME), square))
        if not members.labels_apart and square < members.nearest[slot, OTHER, -1]:
            after = score_with(members, slot, int64(OTHER), square)
            for label in range(tried[0], tried[1]):
                is_changed = (label != own) & (categories[label] == category)
                rerank(ranks, label, scores[label], before, after if is_changed else before)


@step
def _join(
    members: RatioMembers, slots: MemberSlots, workspace: RatioWorkspace, close: int, own: int, category: int
) -> None:
    for i in range(close):
        side = SAME if workspace.labels[i] == own else OTHER
        add_neighbour(members, slots, workspace.slots[i], side, workspace.squares[i])
    slot = slots.starts[own] + slots.taken[own]
    for side in (SAME, OTHER):
        for place in range(workspace.nearest.shape[2]):
            members.nearest[slot, side, place] = workspace.nearest[own, side, place]
    slots.taken[own] += 1
    members.categories[slot] = category
    add(members.ranking, category, refresh_member(members, slots, slot))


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
    for query in range(len(queries.example)):
        if cancelled[0]:
            return
        new_object, categories = queries.objects[queries.example[query]], queries.categories[query]
        tried, scores = labels_tried(queries, query, len(categories)), results.scores[0, query]
        bounds = shortlist_for(queries, query, slots, shortlist, members.nearest.shape[2])
        close = chosen = choose_close(members, slots, shortlist, workspace, bounds, queries, query)
        measure_chosen(slots, workspace, int64(0), close, new_object)
        find_same(workspace, close)
        _score_candidates(members, workspace, tried, categories, scores, ranks)
        if queries.predicts[query] and not members.labels_apart:
            chosen = choose_overtakers(members, slots, shortlist, workspace, close, bounds, scores)
            measure_chosen(slots, workspace, close, chosen, new_object)
        _rerank_chosen(members, workspace, chosen, tried, categories, scores, ranks)
        record(results, int64(0), queries, query, ranks)
        own = queries.joins_as[query]
        if own >= 0:
            _join(members, slots, workspace, close, own, categories[own])
