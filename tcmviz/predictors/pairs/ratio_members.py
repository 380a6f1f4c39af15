"""The ratio (§3.2) of each member of a bag, and how one more example changes it."""

import math
from typing import NamedTuple, Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import int64, lean_kernel, pasted_step, step
from tcmviz.predictors.pairs.ranking import count_below, count_up_to, move
from tcmviz.predictors.pairs.seats import Seats

SAME, OTHER = 0, 1
_BITS_COMPARED = 40


class Members(NamedTuple):
    """By seat. A side is `SAME` or `OTHER`: the member's own label, or all the rest."""

    nearest: Floats
    """Shape (seats, sides, k): squared distances in ascending order, padded with ∞."""
    means: Floats
    """Shape (seats, sides): the square of the mean distance."""
    ranked: Floats
    """All the scores in ascending order or, by label, each label's within its own run of seats."""
    by_label: bool

    @classmethod
    def empty(cls, seat_count: int, k: int, by_label: bool) -> Self:
        return cls(np.empty((seat_count, 2, k)), np.empty((seat_count, 2)), np.empty(seat_count), by_label)


@lean_kernel
def strangeness(same: float, other: float, k: int) -> float:
    """From the squares of the two mean distances. 0/0 and ∞/∞ are 1.

    Dividing before taking the root keeps equal ratios equal. A mean of several roots has been rounded
    already, so its last bits are dropped.
    """
    ratio = 1.0 if same == other else math.sqrt(same / other)
    if k == 1:
        return ratio
    fraction, exponent = math.frexp(ratio)
    return math.ldexp(np.rint(fraction * 2.0**_BITS_COMPARED), exponent - _BITS_COMPARED)


@lean_kernel
def mean_with(nearest: Floats, square: float) -> float:
    """The squared mean of these squares' roots if one more were offered; ∞ for none."""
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
def offer(nearest: Floats, square: float) -> None:
    place = len(nearest) - 1
    if square < nearest[place]:
        while place > 0 and nearest[place - 1] > square:
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = square


@step
def score_of(members: Members, seat: int) -> float:
    return strangeness(members.means[seat, SAME], members.means[seat, OTHER], members.nearest.shape[2])


@step
def score_with(members: Members, seat: int, side: int, square: float) -> float:
    """A member's score once a visitor at this squared distance is offered to one side."""
    mean, k = mean_with(members.nearest[seat, side], square), members.nearest.shape[2]
    if side == SAME:
        return strangeness(mean, members.means[seat, OTHER], k)
    return strangeness(members.means[seat, SAME], mean, k)


@step
def may_overtake(members: Members, seat: int, least_square: float, mildest: float) -> bool:
    """Whether a visitor of another label could change a member's score, and bring it as high as `mildest`."""
    last = members.nearest[seat, OTHER, -1]
    if last == np.inf:
        return True  # A list with room left takes any distance, and its mean may go either way.
    return least_square < last and score_with(members, seat, int64(OTHER), least_square) >= mildest


@pasted_step
def rivals_of(members: Members, seats: Seats, label: int, bag_size: int) -> Floats:
    """The ranked scores with which one of this label is compared."""
    first = seats.starts[label] if members.by_label else 0
    return members.ranked[first : first + (seats.taken[label] if members.by_label else bag_size)]


@step
def settle(members: Members, seats: Seats, seat: int) -> float:
    """Bring a member's means and reach up to date with its neighbours, and give its score."""
    for side in (SAME, OTHER):
        members.means[seat, side] = mean_with(members.nearest[seat, side], np.inf)
    farthest = max(members.nearest[seat, SAME, -1], members.nearest[seat, OTHER, -1])
    seats.reach[seat] = farthest * seats.scale**2 if farthest > 0 else -np.inf
    return score_of(members, seat)


@step
def introduce(members: Members, seats: Seats, seat: int, side: int, square: float, rivals: Floats) -> None:
    """Offer a joining visitor to one member."""
    if square < members.nearest[seat, side, -1]:
        before = score_of(members, seat)
        offer(members.nearest[seat, side], square)
        after = settle(members, seats, seat)
        if after != before:
            place = count_up_to(rivals, before) - 1 if after > before else count_below(rivals, before)
            move(rivals, place, after)


@lean_kernel
def score_members(members: Members, sides: Ints, squares: Floats, before: Floats, after: Floats) -> None:
    """Every member's score without and with a visitor, which is on the given side of each."""
    for seat in range(len(sides)):
        before[seat] = score_of(members, seat)
        after[seat] = score_with(members, seat, sides[seat], squares[seat])
