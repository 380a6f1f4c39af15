"""One visit under the ratio measure (§3.2), for the replay, the bag and the open-ended predictor alike."""

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Floats
from tcmviz.compiled import int64, lean_kernel, step
from tcmviz.predictors.pairs.ranking import move, rank_among
from tcmviz.predictors.pairs.ratio_members import (
    OTHER,
    SAME,
    Members,
    introduce,
    mean_with,
    rivals_of,
    score_of,
    score_with,
    settle,
    strangeness,
)
from tcmviz.predictors.pairs.ratio_visitor import (
    Visitor,
    choose_close,
    choose_overtakers,
    find_other,
    find_same,
    measure_chosen,
    pool,
)
from tcmviz.predictors.pairs.search import Shortlist, draw_up
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.visits import Findings, Ranks, Visits, bounds_of, labels_tried, record, rerank


@step
def _score_candidates(
    members: Members,
    seats: Seats,
    visitor: Visitor,
    tried: tuple[int, int],
    bag_size: int,
    scores: Floats,
    ranks: Ranks,
) -> None:
    """The visitor's score with each label tried, and its rank among the members' present scores."""
    pool(visitor)
    for label in range(tried[0], tried[1]):
        find_other(visitor, label)
        same, other = visitor.nearest[label, SAME], visitor.nearest[label, OTHER]
        scores[label] = strangeness(mean_with(same, np.inf), mean_with(other, np.inf), len(same))
        rank_among(ranks, label, scores[label], rivals_of(members, seats, label, bag_size))


@step
def _rerank_chosen(
    members: Members, visitor: Visitor, chosen: int, tried: tuple[int, int], scores: Floats, ranks: Ranks
) -> None:
    """Correct the counts for the members whose scores each candidate label would change."""
    for i in range(chosen):
        seat, own, square = visitor.seats[i], visitor.labels[i], visitor.squares[i]
        before = score_of(members, seat)
        if tried[0] <= own < tried[1] and square < members.nearest[seat, SAME, -1]:
            rerank(ranks, own, scores[own], before, score_with(members, seat, int64(SAME), square))
        if not members.by_label and square < members.nearest[seat, OTHER, -1]:
            after = score_with(members, seat, int64(OTHER), square)
            for label in range(tried[0], tried[1]):
                rerank(ranks, label, scores[label], before, before if label == own else after)


@step
def _join(members: Members, seats: Seats, visitor: Visitor, close: int, own: int, bag_size: int) -> None:
    for i in range(close):
        label = visitor.labels[i]
        side, rivals = SAME if label == own else OTHER, rivals_of(members, seats, label, bag_size)
        introduce(members, seats, visitor.seats[i], side, visitor.squares[i], rivals)
    seat = seats.starts[own] + seats.taken[own]
    for side in (SAME, OTHER):
        for place in range(visitor.nearest.shape[2]):
            members.nearest[seat, side, place] = visitor.nearest[own, side, place]
    seats.taken[own] += 1
    rivals = rivals_of(members, seats, own, bag_size + 1)
    rivals[-1] = np.inf
    move(rivals, len(rivals) - 1, settle(members, seats, seat))


@lean_kernel
def receive(
    members: Members,
    seats: Seats,
    shortlist: Shortlist,
    visitor: Visitor,
    ranks: Ranks,
    visits: Visits,
    findings: Findings,
    cancelled: NDArray[np.uint8],
) -> None:
    label_count, bag_size = len(seats.taken), int64(0)
    for taken in seats.taken:
        bag_size += taken
    for visit in range(len(visits.example)):
        if cancelled[0]:
            return
        bounds, new_object = bounds_of(visits, visit, seats), visits.objects[visits.example[visit]]
        tried, scores = labels_tried(visits, visit, label_count), findings.scores[0, visit]
        draw_up(shortlist, seats, bounds, visits.slack[visit], members.nearest.shape[2])
        close = chosen = choose_close(members, seats, shortlist, visitor, bounds, visits, visit)
        measure_chosen(seats, visitor, int64(0), close, new_object)
        find_same(visitor, close)
        _score_candidates(members, seats, visitor, tried, bag_size, scores, ranks)
        if visits.predicts[visit] and not members.by_label:
            chosen = choose_overtakers(members, seats, shortlist, visitor, close, bounds, scores)
            measure_chosen(seats, visitor, close, chosen, new_object)
        _rerank_chosen(members, visitor, chosen, tried, scores, ranks)
        record(findings, int64(0), visits, visit, ranks)
        if visits.joins_as[visit] >= 0:
            _join(members, seats, visitor, close, visits.joins_as[visit], bag_size)
            bag_size += 1
