"""One query under the ratio measure (Vovk, §3.2), for the replay, the bag and the open-ended predictor."""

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
from tcmviz.predictors.pairs.ranking import move, rank_among
from tcmviz.predictors.pairs.ratio_members import (
    OTHER,
    SAME,
    RatioMembers,
    add_neighbour,
    mean_with,
    refresh_member,
    rivals_of,
    score_of,
    score_with,
    strangeness,
)
from tcmviz.predictors.pairs.ratio_search import (
    RatioWorkspace,
    choose_close,
    choose_overtakers,
    find_other,
    find_same,
    measure_chosen,
    pool,
)
from tcmviz.predictors.pairs.search import Shortlist
from tcmviz.predictors.pairs.slots import MemberSlots
from tcmviz.support.arrays import Floats
from tcmviz.support.compiled import int64, lean_kernel, step


@step
def _score_candidates(
    members: RatioMembers,
    slots: MemberSlots,
    workspace: RatioWorkspace,
    tried: tuple[int, int],
    bag_size: int,
    scores: Floats,
    ranks: Ranks,
) -> None:
    """The new object's score with each label tried, and its rank among the members' present scores."""
    pool(workspace)
    for label in range(tried[0], tried[1]):
        find_other(workspace, label)
        same, other = workspace.nearest[label, SAME], workspace.nearest[label, OTHER]
        scores[label] = strangeness(mean_with(same, np.inf), mean_with(other, np.inf), len(same))
        rank_among(ranks, label, scores[label], rivals_of(members, slots, label, bag_size))


@step
def _rerank_chosen(
    members: RatioMembers,
    workspace: RatioWorkspace,
    chosen: int,
    tried: tuple[int, int],
    scores: Floats,
    ranks: Ranks,
) -> None:
    """Correct the counts for the members whose scores each candidate label would change."""
    for i in range(chosen):
        slot, own, square = workspace.slots[i], workspace.labels[i], workspace.squares[i]
        before = score_of(members, slot)
        if tried[0] <= own < tried[1] and square < members.nearest[slot, SAME, -1]:
            rerank(ranks, own, scores[own], before, score_with(members, slot, int64(SAME), square))
        if not members.by_label and square < members.nearest[slot, OTHER, -1]:
            after = score_with(members, slot, int64(OTHER), square)
            for label in range(tried[0], tried[1]):
                rerank(ranks, label, scores[label], before, before if label == own else after)


@step
def _join(
    members: RatioMembers, slots: MemberSlots, workspace: RatioWorkspace, close: int, own: int, bag_size: int
) -> None:
    for i in range(close):
        label = workspace.labels[i]
        side, rivals = SAME if label == own else OTHER, rivals_of(members, slots, label, bag_size)
        add_neighbour(members, slots, workspace.slots[i], side, workspace.squares[i], rivals)
    slot = slots.starts[own] + slots.taken[own]
    for side in (SAME, OTHER):
        for place in range(workspace.nearest.shape[2]):
            members.nearest[slot, side, place] = workspace.nearest[own, side, place]
    slots.taken[own] += 1
    rivals = rivals_of(members, slots, own, bag_size + 1)
    rivals[-1] = np.inf
    move(rivals, len(rivals) - 1, refresh_member(members, slots, slot))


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
    label_count, bag_size = len(slots.taken), int64(0)
    for taken in slots.taken:
        bag_size += taken
    for query in range(len(queries.example)):
        if cancelled[0]:
            return
        new_object = queries.objects[queries.example[query]]
        tried, scores = labels_tried(queries, query, label_count), results.scores[0, query]
        bounds = shortlist_for(queries, query, slots, shortlist, members.nearest.shape[2])
        close = chosen = choose_close(members, slots, shortlist, workspace, bounds, queries, query)
        measure_chosen(slots, workspace, int64(0), close, new_object)
        find_same(workspace, close)
        _score_candidates(members, slots, workspace, tried, bag_size, scores, ranks)
        if queries.predicts[query] and not members.by_label:
            chosen = choose_overtakers(members, slots, shortlist, workspace, close, bounds, scores)
            measure_chosen(slots, workspace, close, chosen, new_object)
        _rerank_chosen(members, workspace, chosen, tried, scores, ranks)
        record(results, int64(0), queries, query, ranks)
        if queries.joins_as[query] >= 0:
            _join(members, slots, workspace, close, queries.joins_as[query], bag_size)
            bag_size += 1
