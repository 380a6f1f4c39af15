"""Which exact distances the ratio measure needs from a new object, and the nearest among them."""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import step
from tcmviz.predictors.pairs.ratio_members import OTHER, SAME, Members, may_overtake, offer
from tcmviz.predictors.pairs.screen import Singles
from tcmviz.predictors.pairs.search import Shortlist, measure_each
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.visits import Visits, labels_tried


class Visitor(NamedTuple):
    """Room for the squared distances from one visitor."""

    nearest: Floats
    """Shape (candidate labels, sides, k)."""
    pooled: Floats
    """The 2k least of all labels' k nearest. Leaving out any one label leaves the k nearest of the rest."""
    seats: Ints
    """The members to which the exact distance is taken. The remaining arrays run alongside."""
    labels: Ints
    examples: Ints
    squares: Floats

    @classmethod
    def empty(cls, seat_count: int, label_count: int, k: int) -> Self:
        seats, labels, examples = np.empty((3, seat_count + 1), dtype=np.int64)
        return cls(
            np.empty((label_count, 2, k)), np.empty(2 * k), seats, labels, examples, np.empty(seat_count)
        )


@step
def _least_square(seats: Seats, bound: np.float32) -> float:
    return float(max(np.float64(bound), 0.0) / seats.scale**2)


@step
def _is_close(
    members: Members,
    seat: int,
    label: int,
    least: float,
    cutoff: float,
    tried: tuple[int, int],
    joins_as: int,
) -> bool:
    """Whether a member at least this far away may be a neighbour of the visitor, or gain it as one."""
    as_same = (tried[0] <= label < tried[1]) & (least < members.nearest[seat, SAME, -1])
    as_other = (joins_as >= 0) & (joins_as != label) & (least < members.nearest[seat, OTHER, -1])
    return bool((least <= cutoff) | as_same | as_other)


@step
def choose_close(
    members: Members,
    seats: Seats,
    shortlist: Shortlist,
    visitor: Visitor,
    bounds: Singles,
    visits: Visits,
    visit: int,
) -> int:
    """Move the close members from the shortlist to the visitor, and count them. The rest are its fringe."""
    tried, joins_as = labels_tried(visits, visit, len(seats.taken)), visits.joins_as[visit]
    for_others = np.float32(np.inf)
    if not visits.predicts[visit]:  # Then the other labels count only as one pool.
        for label in range(len(seats.taken)):
            for_others = for_others if label == joins_as else min(for_others, shortlist.cutoffs[label])
    close = fringe = start = 0
    for label in range(len(seats.taken)):
        bound = shortlist.cutoffs[label]
        cutoff = _least_square(seats, bound if label == joins_as else min(bound, for_others))
        for seat in shortlist.seats[start : shortlist.starts[label + 1]]:
            least = _least_square(seats, bounds[seat])
            is_close = _is_close(members, seat, label, least, cutoff, tried, joins_as)
            visitor.seats[close], visitor.labels[close], shortlist.seats[fringe] = seat, label, seat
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
    members: Members,
    seats: Seats,
    fringe: Shortlist,
    visitor: Visitor,
    chosen: int,
    bounds: Singles,
    scores: Floats,
) -> int:
    """Add those of the fringe whose new score could alter a count, which few can, and give the new total."""
    mildest, next_mildest = _two_mildest(scores)
    for label in range(len(scores)):
        mildest_other = next_mildest if scores[label] == mildest else mildest
        for seat in fringe.seats[fringe.starts[label] : fringe.starts[label + 1]]:
            if may_overtake(members, seat, _least_square(seats, bounds[seat]), mildest_other):
                visitor.seats[chosen], visitor.labels[chosen] = seat, label
                chosen += 1
    return chosen


@step
def measure_chosen(seats: Seats, visitor: Visitor, start: int, end: int, new_object: Floats) -> None:
    for i in range(start, end):
        visitor.examples[i] = seats.example[visitor.seats[i]]
    measure_each(seats.objects, visitor.examples[start:end], new_object, visitor.squares[start:end])


@step
def find_same(visitor: Visitor, close: int) -> None:
    for label in range(len(visitor.nearest)):
        visitor.nearest[label, SAME].fill(np.inf)
    for i in range(close):
        offer(visitor.nearest[visitor.labels[i], SAME], visitor.squares[i])


@step
def pool(visitor: Visitor) -> None:
    visitor.pooled.fill(np.inf)
    for place in range(visitor.nearest.shape[2]):
        for label in range(len(visitor.nearest)):
            offer(visitor.pooled, visitor.nearest[label, SAME, place])


@step
def find_other(visitor: Visitor, label: int) -> None:
    """Copy the pooled distances, passing over those of this label."""
    same, other = visitor.nearest[label, SAME], visitor.nearest[label, OTHER]
    passed = 0
    for place in range(len(other)):
        while passed < len(same) and visitor.pooled[place + passed] == same[passed]:
            passed += 1
        other[place] = visitor.pooled[place + passed]
