"""The ratio (Vovk, §3.2) of each member of a bag, and how one more example changes it."""

import math
from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.pairs.shortlist import MemberSlots, remoteness
from tcmviz.predictors.ranking import SortedScores, add, remove
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step

SAME, OTHER = 0, 1
_BITS_COMPARED = 40


class RatioMembers(NamedTuple):
    """By slot. A side is `SAME` or `OTHER`: the member's own label, or all the rest."""

    nearest: Floats
    """Shape (slots, sides, k): squared distances in ascending order, padded with ∞."""
    means: Floats
    """Shape (slots, sides): the square of the mean distance."""
    categories: Ints
    ranking: SortedScores
    labels_apart: bool
    """Whether a category never holds two labels. Then no change to another label's score can matter."""

    @classmethod
    def empty(cls, k: int, capacities: Ints, category_table: Ints) -> Self:
        """Make room for this many members of each category."""
        count, apart = capacities.sum(), len(np.unique(category_table)) == category_table.size
        lists = np.empty((count, 2, k)), np.empty((count, 2)), np.empty(count, dtype=np.int64)
        return cls(*lists, SortedScores.empty(capacities), apart)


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
def score_of(members: RatioMembers, slot: int) -> float:
    return strangeness(members.means[slot, SAME], members.means[slot, OTHER], members.nearest.shape[2])


@step
def score_with(members: RatioMembers, slot: int, side: int, square: float) -> float:
    """A member's score once a new object at this squared distance is offered to one side."""
    mean, k = mean_with(members.nearest[slot, side], square), members.nearest.shape[2]
    if side == SAME:
        return strangeness(mean, members.means[slot, OTHER], k)
    return strangeness(members.means[slot, SAME], mean, k)


@step
def may_overtake(members: RatioMembers, slot: int, least_square: float, mildest: float) -> bool:
    """Whether one of another label could change a member's score, and bring it as high as `mildest`."""
    last = members.nearest[slot, OTHER, -1]
    if last == np.inf:
        return True  # A list with room left takes any distance, and its mean may go either way.
    return least_square < last and score_with(members, slot, int64(OTHER), least_square) >= mildest


@step
def refresh_member(members: RatioMembers, slots: MemberSlots, slot: int) -> float:
    """Bring a member's means and reach up to date with its neighbours, and give its score."""
    for side in (SAME, OTHER):
        members.means[slot, side] = mean_with(members.nearest[slot, side], np.inf)
    farthest = max(members.nearest[slot, SAME, -1], members.nearest[slot, OTHER, -1])
    slots.reach[slot] = remoteness(farthest, 0.0, slots.scale) if farthest > 0 else -np.inf
    return score_of(members, slot)


@step
def add_neighbour(members: RatioMembers, slots: MemberSlots, slot: int, side: int, square: float) -> None:
    """Offer a joining example to one member."""
    if square < members.nearest[slot, side, -1]:
        before = score_of(members, slot)
        offer(members.nearest[slot, side], square)
        after = refresh_member(members, slots, slot)
        if after != before:
            remove(members.ranking, members.categories[slot], before)
            add(members.ranking, members.categories[slot], after)


@lean_kernel
def rank_members(members: RatioMembers, filled: Ints) -> None:
    """Add the scores in these slots to the ranking."""
    for slot in filled:
        add(members.ranking, members.categories[slot], score_of(members, slot))


@lean_kernel
def score_members(members: RatioMembers, sides: Ints, squares: Floats, before: Floats, after: Floats) -> None:
    """Every member's score without and with a new object, which is on the given side of each."""
    for slot in range(len(sides)):
        before[slot] = score_of(members, slot)
        after[slot] = score_with(members, slot, sides[slot], squares[slot])
