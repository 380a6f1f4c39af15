"""The ratio (§3.2) of each member of a bag, and how one more example changes it."""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import int64, lean_kernel, pasted_step, step
from tcmviz.predictors.pairs.ranking import count_below, count_up_to, move
from tcmviz.predictors.pairs.seats import Seats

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


@lean_kernel
def strangeness(same: float, other: float) -> float:
    """0/0 and ∞/∞ are 1."""
    return 1.0 if same == other else same / other


@lean_kernel
def mean_with(nearest: Floats, distance: float) -> float:
    """The mean of these distances if one more were offered; ∞ for none. The least is added first."""
    total, count = 0.0, 0
    for listed in nearest:
        term, distance = min(listed, distance), max(listed, distance)
        if term == np.inf:
            break
        total += term
        count += 1
    return total / count if count else np.inf


@step
def offer(nearest: Floats, distance: float) -> None:
    place = len(nearest) - 1
    if distance < nearest[place]:
        while place > 0 and nearest[place - 1] > distance:
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = distance


@step
def score_of(members: Members, seat: int) -> float:
    return strangeness(members.means[seat, SAME], members.means[seat, OTHER])


@step
def score_with(members: Members, seat: int, side: int, distance: float) -> float:
    """A member's score once a visitor at this distance is offered to one side."""
    mean = mean_with(members.nearest[seat, side], distance)
    if side == SAME:
        return strangeness(mean, members.means[seat, OTHER])
    return strangeness(members.means[seat, SAME], mean)


@step
def may_overtake(members: Members, seat: int, least_distance: float, mildest: float) -> bool:
    """Whether a visitor of another label could change a member's score, and bring it as high as `mildest`."""
    last = members.nearest[seat, OTHER, -1]
    if last == np.inf:
        return True  # A list with room left takes any distance, and its mean may go either way.
    return least_distance < last and score_with(members, seat, int64(OTHER), least_distance) >= mildest


@pasted_step
def rivals_of(members: Members, seats: Seats, label: int, bag_size: int) -> Floats:
    """The ranked scores with which one of this label is compared."""
    first = seats.starts[label] if members.by_label else 0
    return members.ranked[first : first + (seats.taken[label] if members.by_label else bag_size)]


@step
def settle(members: Members, seats: Seats, seat: int) -> float:
    """Bring a member's means and reach up to date with its distances, and give its score."""
    for side in (SAME, OTHER):
        members.means[seat, side] = mean_with(members.nearest[seat, side], np.inf)
    radius = max(members.nearest[seat, SAME, -1], members.nearest[seat, OTHER, -1])
    seats.reach[seat] = (radius * seats.scale) ** 2 if radius > 0 else -np.inf
    return score_of(members, seat)


@step
def introduce(members: Members, seats: Seats, seat: int, side: int, distance: float, rivals: Floats) -> None:
    """Offer a joining visitor to one member."""
    if distance < members.nearest[seat, side, -1]:
        before = score_of(members, seat)
        offer(members.nearest[seat, side], distance)
        after = settle(members, seats, seat)
        if after != before:
            place = count_up_to(rivals, before) - 1 if after > before else count_below(rivals, before)
            move(rivals, place, after)


@lean_kernel
def score_members(members: Members, sides: Ints, distances: Floats, before: Floats, after: Floats) -> None:
    """Every member's score without and with a visitor, which is on the given side of each."""
    for seat in range(len(sides)):
        before[seat] = score_of(members, seat)
        after[seat] = score_with(members, seat, sides[seat], distances[seat])
