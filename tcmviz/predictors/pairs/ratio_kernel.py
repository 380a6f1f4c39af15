"""The arithmetic of the ratio measure (§3.2), shared by the replay, the bag and the open-ended predictor."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import step
from tcmviz.predictors.pairs.lean import lean_kernel, lean_step
from tcmviz.predictors.pairs.screen import Singles
from tcmviz.predictors.pairs.search import Shortlist, draw_up, measure_each
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.visits import Findings, Ranks, Visits, labels_tried, record, rerank

SAME, OTHER = 0, 1


class Members(NamedTuple):
    """By seat. A side is `SAME` or `OTHER`: the member's own label, or all the rest."""

    nearest: Floats
    """Shape (seats, sides, k): distances in ascending order, padded with ∞."""
    means: Floats
    """Shape (seats, sides)."""
    ranked: Floats
    """All the scores in ascending order or, by label, each label's within its own run of seats."""
    by_label: bool

    @classmethod
    def empty(cls, seat_count: int, k: int, by_label: bool) -> Self:
        return cls(np.empty((seat_count, 2, k)), np.empty((seat_count, 2)), np.empty(seat_count), by_label)


class Visitor(NamedTuple):
    """Room for the distances from one visitor."""

    nearest: Floats
    """Shape (candidate labels, sides, k)."""
    pooled: Floats
    """The 2k least of all labels' k nearest. Leaving out any one label leaves the k nearest of the rest."""
    seats: Ints
    """The members to which the exact distance is taken. The remaining arrays run alongside."""
    labels: Ints
    examples: Ints
    distances: Floats

    @classmethod
    def empty(cls, seat_count: int, label_count: int, k: int) -> Self:
        seats, labels, examples = np.empty((3, seat_count + 1), dtype=np.int64)
        return cls(
            np.empty((label_count, 2, k)), np.empty(2 * k), seats, labels, examples, np.empty(seat_count)
        )


@lean_kernel
def strangeness(same: float, other: float) -> float:
    """0/0 and ∞/∞ are 1."""
    return 1.0 if same == other else same / other


@lean_kernel
def mean_with(nearest: Floats, distance: float) -> float:
    """The mean of these distances if one more were offered; ∞ for none. Terms are added in ascending order."""
    total, count = 0.0, 0
    for listed in nearest:
        term, distance = min(listed, distance), max(listed, distance)
        if term == np.inf:
            break
        total += term
        count += 1
    return total / count if count else np.inf


@lean_step
def _offer(nearest: Floats, distance: float) -> None:
    place = len(nearest) - 1
    if distance < nearest[place]:
        while place > 0 and nearest[place - 1] > distance:
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = distance


@lean_step
def _score_of(members: Members, seat: int) -> float:
    return strangeness(members.means[seat, SAME], members.means[seat, OTHER])


@lean_step
def _score_with(members: Members, seat: int, side: int, distance: float) -> float:
    """A member's score once a visitor at this distance is offered to one side."""
    mean = mean_with(members.nearest[seat, side], distance)
    if side == SAME:
        return strangeness(mean, members.means[seat, OTHER])
    return strangeness(members.means[seat, SAME], mean)


@step
def _rivals(members: Members, seats: Seats, label: int, bag_size: int) -> Floats:
    """The ranked scores with which one of this label is compared."""
    first = seats.starts[label] if members.by_label else 0
    return members.ranked[first : first + (seats.taken[label] if members.by_label else bag_size)]


@lean_step
def _count_below(ranked: Floats, score: float) -> int:
    low, high = 0, len(ranked)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ranked[middle] < score else (low, middle)
    return low


@lean_step
def _count_up_to(ranked: Floats, score: float) -> int:
    return len(ranked) if score == np.inf else _count_below(ranked, np.nextafter(score, np.inf))


@lean_step
def _move(ranked: Floats, place: int, score: float) -> None:
    """Replace the score at one place, and shift those between it and where the new score belongs."""
    if score > ranked[place]:
        run = ranked[place : place + 1 + _count_below(ranked[place + 1 :], score)]
        for i in range(len(run) - 1):
            run[i] = run[i + 1]
        run[-1] = score
    else:
        run = ranked[_count_up_to(ranked[:place], score) : place + 1]
        for i in range(len(run) - 1, 0, -1):
            run[np.uint64(i)] = run[np.uint64(i - 1)]
        run[0] = score


@lean_step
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


@lean_step
def _least_distance(seats: Seats, bound: np.float32) -> float:
    return math.sqrt(max(np.float64(bound), 0.0)) / seats.scale


@lean_step
def _choose_close(
    members: Members, seats: Seats, shortlist: Shortlist, visitor: Visitor, visits: Visits, visit: int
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
        cutoff = _least_distance(seats, bound if label == joins_as else min(bound, for_others))
        for seat in shortlist.seats[start : shortlist.starts[label + 1]]:
            least = _least_distance(seats, visits.bounds[visit, seat])
            is_close = _is_close(members, seat, label, least, cutoff, tried, joins_as)
            visitor.seats[close], visitor.labels[close], shortlist.seats[fringe] = seat, label, seat
            close, fringe = close + is_close, fringe + (not is_close)
        start, shortlist.starts[label + 1] = shortlist.starts[label + 1], fringe
    return close


@lean_step
def _measure(seats: Seats, visitor: Visitor, start: int, end: int, new_object: Floats) -> None:
    for i in range(start, end):
        visitor.examples[i] = seats.example[visitor.seats[i]]
    measure_each(seats.objects, visitor.examples[start:end], new_object, visitor.distances[start:end])
    for i in range(start, end):
        visitor.distances[i] = math.sqrt(visitor.distances[i])


@lean_step
def _find_same(visitor: Visitor, close: int) -> None:
    for label in range(len(visitor.nearest)):
        visitor.nearest[label, SAME].fill(np.inf)
    for i in range(close):
        _offer(visitor.nearest[visitor.labels[i], SAME], visitor.distances[i])


@lean_step
def _pool(visitor: Visitor) -> None:
    visitor.pooled.fill(np.inf)
    for place in range(visitor.nearest.shape[2]):
        for label in range(len(visitor.nearest)):
            _offer(visitor.pooled, visitor.nearest[label, SAME, place])


@lean_step
def _find_other(visitor: Visitor, label: int) -> None:
    """Copy the pooled distances, passing over those of this label."""
    same, other = visitor.nearest[label, SAME], visitor.nearest[label, OTHER]
    passed = 0
    for place in range(len(other)):
        while passed < len(same) and visitor.pooled[place + passed] == same[passed]:
            passed += 1
        other[place] = visitor.pooled[place + passed]


@lean_step
def _rank_among(ranks: Ranks, label: int, score: float, rivals: Floats) -> None:
    """The counts of rule (6) if the visitor changed nobody's score."""
    at_most = _count_up_to(rivals, score)
    ranks.stranger[label] = len(rivals) - at_most
    ranks.tied[label] = at_most - _count_below(rivals, score) + 1
    ranks.rivals[label] = len(rivals) + 1


@lean_step
def _may_overtake(members: Members, seat: int, least_distance: float, mildest: float) -> bool:
    """Whether a visitor of another label could change a member's score, and bring it as high as `mildest`."""
    last = members.nearest[seat, OTHER, -1]
    if last == np.inf:
        return True  # A list with room left takes any distance, and its mean may go either way.
    return least_distance < last and _score_with(members, seat, OTHER, least_distance) >= mildest


@lean_step
def _two_mildest(scores: Floats) -> tuple[float, float]:
    mildest = next_mildest = np.inf
    for score in scores:
        mildest, next_mildest = min(mildest, score), min(next_mildest, max(mildest, score))
    return mildest, next_mildest


@lean_step
def _choose_overtakers(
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
            if _may_overtake(members, seat, _least_distance(seats, bounds[seat]), mildest_other):
                visitor.seats[chosen], visitor.labels[chosen] = seat, label
                chosen += 1
    return chosen


@lean_step
def _rerank_chosen(
    members: Members, visitor: Visitor, chosen: int, tried: tuple[int, int], scores: Floats, ranks: Ranks
) -> None:
    """Correct the counts for the members whose scores each candidate label would change."""
    for i in range(chosen):
        seat, own, distance = visitor.seats[i], visitor.labels[i], visitor.distances[i]
        before = _score_of(members, seat)
        if tried[0] <= own < tried[1] and distance < members.nearest[seat, SAME, -1]:
            rerank(ranks, own, scores[own], before, _score_with(members, seat, SAME, distance))
        if not members.by_label and distance < members.nearest[seat, OTHER, -1]:
            after = _score_with(members, seat, OTHER, distance)
            for label in range(tried[0], tried[1]):
                rerank(ranks, label, scores[label], before, before if label == own else after)


@lean_step
def _settle(members: Members, seats: Seats, seat: int) -> float:
    """Bring a member's means and reach up to date with its distances, and give its score."""
    for side in (SAME, OTHER):
        members.means[seat, side] = mean_with(members.nearest[seat, side], np.inf)
    radius = max(members.nearest[seat, SAME, -1], members.nearest[seat, OTHER, -1])
    seats.reach[seat] = (radius * seats.scale) ** 2 if radius > 0 else -np.inf
    return _score_of(members, seat)


@lean_step
def _introduce(members: Members, seats: Seats, seat: int, side: int, distance: float, rivals: Floats) -> None:
    """Offer a joining visitor to one member."""
    if distance < members.nearest[seat, side, -1]:
        before = _score_of(members, seat)
        _offer(members.nearest[seat, side], distance)
        after = _settle(members, seats, seat)
        if after != before:
            place = _count_up_to(rivals, before) - 1 if after > before else _count_below(rivals, before)
            _move(rivals, place, after)


@lean_step
def _join(members: Members, seats: Seats, visitor: Visitor, close: int, own: int, bag_size: int) -> None:
    for i in range(close):
        label = visitor.labels[i]
        side, rivals = SAME if label == own else OTHER, _rivals(members, seats, label, bag_size)
        _introduce(members, seats, visitor.seats[i], side, visitor.distances[i], rivals)
    seat = seats.starts[own] + seats.taken[own]
    for side in (SAME, OTHER):
        for place in range(visitor.nearest.shape[2]):
            members.nearest[seat, side, place] = visitor.nearest[own, side, place]
    seats.taken[own] += 1
    rivals = _rivals(members, seats, own, bag_size + 1)
    rivals[-1] = np.inf
    _move(rivals, len(rivals) - 1, _settle(members, seats, seat))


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
    label_count, bag_size = len(seats.taken), 0
    for taken in seats.taken:
        bag_size += taken
    for visit in range(len(visits.objects)):
        if cancelled[0]:
            return
        bounds, new_object, scores = visits.bounds[visit], visits.objects[visit], findings.scores[0, visit]
        tried = labels_tried(visits, visit, label_count)
        draw_up(shortlist, seats, bounds, visits.slack[visit], members.nearest.shape[2])
        close = chosen = _choose_close(members, seats, shortlist, visitor, visits, visit)
        _measure(seats, visitor, np.int64(0), close, new_object)
        _find_same(visitor, close)
        _pool(visitor)
        for label in range(tried[0], tried[1]):
            _find_other(visitor, label)
            same, other = visitor.nearest[label, SAME], visitor.nearest[label, OTHER]
            scores[label] = strangeness(mean_with(same, np.inf), mean_with(other, np.inf))
            _rank_among(ranks, label, scores[label], _rivals(members, seats, label, bag_size))
        if visits.predicts[visit] and not members.by_label:
            chosen = _choose_overtakers(members, seats, shortlist, visitor, close, bounds, scores)
            _measure(seats, visitor, close, chosen, new_object)
        _rerank_chosen(members, visitor, chosen, tried, scores, ranks)
        record(findings, np.int64(0), visits, visit, ranks)
        if visits.joins_as[visit] >= 0:
            _join(members, seats, visitor, close, visits.joins_as[visit], bag_size)
            bag_size += 1


@lean_kernel
def score_members(members: Members, sides: Ints, distances: Floats, before: Floats, after: Floats) -> None:
    """Every member's score without and with a visitor, which is on the given side of each."""
    for seat in range(len(sides)):
        before[seat] = _score_of(members, seat)
        after[seat] = _score_with(members, seat, sides[seat], distances[seat])
