"""Which exact distances the ratio measure needs from a new object, and the nearest among them."""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.pairs.bounds import Singles
from tcmviz.predictors.pairs.queries import Queries, labels_tried
from tcmviz.predictors.pairs.ratio_members import OTHER, SAME, RatioMembers, may_overtake, offer
from tcmviz.predictors.pairs.search import Shortlist, measure_each
from tcmviz.predictors.pairs.slots import MemberSlots
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import step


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
