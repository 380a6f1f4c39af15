"""The neighbour search by bounds: where the members are kept, and which of them need an exact distance.

`MemberSlots` lays the members out on shelves. `make_shortlist` passes over their bounds and lists the few
that can matter to a new object, and `fill_squares` takes the exact distances to those.
"""

from typing import NamedTuple, Self

import numba  # noqa: F401 (two threads can deadlock if a submodule is the first part of it to be imported)
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import UNDERFLOW, Singles
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.compiled import at, int64, kernel, lean_kernel, step
from tcmviz.support.processor import prefetch_all

# Besides its slack, a bound can fall short by a share of itself: 0.5% in the product and 0.8% in the cache.
_SHORTFALL = 1.02
# `cutoff_for` deals the bounds into more than this many lanes for each neighbour, in whole blocks of lanes.
_LANES_PER_NEIGHBOUR, _LANE_BLOCK = 4, 64
_SLOTS_AT_ONCE = 32
_FEATURES_PREFETCHED = 32  # The processor foresees the rest of a longer object by itself.


class MemberSlots(NamedTuple):
    """A slot for every example that may join a bag. Each shelf fills its own slots from the front.

    The ratio has a shelf for each label, and the vote has one shelf.
    """

    objects: Floats
    """The objects of all the examples. They are indexed by example, not by slot."""
    example: Ints
    """The example in each slot."""
    starts: Ints
    """The first slot of each shelf, followed by the total number of slots."""
    taken: Ints
    """How many slots each shelf has filled."""
    reach: Singles
    """The reach of each slot's member. An object whose bound exceeds it cannot change that member's score."""
    scale: float
    """Bounds and reaches are squares of distances that were multiplied by this."""


def shelves_of(examples: Examples, members: Ints, shelf_count: int) -> Ints:
    """Return the shelf of each of these examples: its label, or 0 if there is only one shelf."""
    return examples.labels[members] if shelf_count > 1 else np.zeros_like(members)


def reserve_slots(objects: Floats, shelves: Ints, shelf_count: int, scale: float) -> MemberSlots:
    """Make an empty slot for each example that may join. `shelves` has the shelf of each."""
    starts = np.append(0, np.cumsum(np.bincount(shelves, minlength=shelf_count)))
    reach, taken = np.full(len(shelves), -np.inf, dtype=np.float32), np.zeros(shelf_count, dtype=np.int64)
    return MemberSlots(objects, np.zeros(len(shelves), dtype=np.int64), starts, taken, reach, scale)


def filled_slots(slots: MemberSlots) -> Ints:
    """Return the slots that hold members, in order."""
    return np.concatenate([np.arange(taken) + slots.starts[shelf] for shelf, taken in enumerate(slots.taken)])


@kernel
def seat(slots: MemberSlots, joining: Ints, shelves: Ints) -> tuple[Ints, Ints]:
    """Write examples that are about to join, in this order, into the next free slots of their shelves.

    Return the slot of each, and where each shelf's members will then end. An example is not a member until a
    kernel counts it in `taken`.
    """
    seats, ends = np.empty(len(joining), dtype=np.int64), np.empty(len(slots.taken), dtype=np.int64)
    for shelf in range(len(ends)):
        ends[shelf] = slots.starts[shelf] + slots.taken[shelf]
    for index, shelf in enumerate(shelves):
        seats[index], slots.example[ends[shelf]] = ends[shelf], joining[index]
        ends[shelf] += 1
    return seats, ends


class Shortlist(NamedTuple):
    """The members that may matter to one new object. It is scratch space, which each search overwrites."""

    slots: Ints
    """The slots that are listed. Those of shelf s are `slots[starts[s]:starts[s + 1]]`."""
    starts: Ints
    cutoffs: Singles
    """The cutoff of each shelf. A member whose bound exceeds it is not among the k nearest on that shelf."""
    minima: Singles
    """Scratch space for `cutoff_for`."""

    @classmethod
    def for_slots(cls, slots: MemberSlots) -> Self:
        room, shelves = len(slots.example), len(slots.taken)
        return cls(
            np.empty(room, dtype=np.int64),
            np.zeros(shelves + 1, dtype=np.int64),
            np.empty(shelves, dtype=np.float32),
            np.empty(room, dtype=np.float32),
        )


@lean_kernel
def fill_squares(objects: Floats, indices: Ints, new_object: Floats, squares: Floats) -> None:
    """Write the exact squared distance from the new object to each of the objects at `indices`.

    The result is symmetric, and exactly 0 for a copy. Each distance is one running sum over the features, so
    equal distances stay equal wherever the differing features lie, as in a one-hot table. The processor works
    on four sums in about the time of one, so objects go four at a time, and a short last batch repeats its
    last object.
    """
    last = len(indices) - 1
    for first in range(0, len(indices), 4):
        for coming in indices[first + 8 : first + 12]:
            prefetch_all(objects[coming, :_FEATURES_PREFETCHED])
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b = objects[indices[first]], objects[indices[second]]
        c, d = objects[indices[third]], objects[indices[fourth]]
        to_a = to_b = to_c = to_d = 0.0
        for feature in range(len(new_object)):
            to_a += (a[feature] - new_object[feature]) ** 2
            to_b += (b[feature] - new_object[feature]) ** 2
            to_c += (c[feature] - new_object[feature]) ** 2
            to_d += (d[feature] - new_object[feature]) ** 2
        squares[first], squares[second], squares[third], squares[fourth] = to_a, to_b, to_c, to_d


def squared_distances(objects: Floats, indices: Ints, new_object: Floats) -> Floats:
    squares = np.empty(len(indices))
    fill_squares(objects, indices, read_only(np.array(new_object, dtype=np.float64)), squares)
    return squares


@step
def remoteness(square: float, sigma_gap: float, scale: float) -> float:
    """Put a squared distance on the scale of the bounds.

    Copies of the object get tiny values in the order of their |σ − σ′|, and so come before all other objects.
    """
    return np.float32(square * scale**2 + UNDERFLOW * (sigma_gap if square == 0 else 1.0))  # type: ignore[return-value]


@step
def _fold_to_minima(bounds: Singles, minima: Singles) -> None:
    """Deal the bounds into lanes, like cards to players, and keep the least bound of each lane."""
    lanes = len(minima)
    for lane in range(lanes):
        minima[lane] = bounds[lane]
    for start in range(lanes, len(bounds), lanes):
        hand = bounds[start : start + lanes]
        for lane in range(len(hand)):
            minima[lane] = hand[lane] if hand[lane] < minima[lane] else minima[lane]


@step
def _least(values: Singles) -> float:
    """Return the least of the values, or 0 if that is negative.

    Positive numbers are in the same order as their bit patterns, which are quicker to compare.
    """
    patterns, least = values.view(np.int32), np.int32(2**31 - 1)
    for i in range(len(patterns)):
        least = min(least, patterns[i])
    return np.int32(least if least > 0 else 0).view(np.float32)  # type: ignore[return-value]


@step
def _just_above_kth(values: Singles, k: int) -> float:
    """Return a positive number just above the k-th smallest value, by settling its top 16 bits one by one."""
    patterns = values.view(np.int32)
    found = np.int32(0)
    for bit in range(30, 14, -1):
        guess, below = np.int32(found | 1 << bit), np.int32(0)
        for i in range(len(patterns)):
            below = np.int32(below + (patterns[i] < guess))
        found = guess if below < k else found
    return np.int32(found + (1 << 15)).view(np.float32)  # type: ignore[return-value]


@step
def cutoff_for(bounds: Singles, k: int, slack: float, minima: Singles) -> float:
    """Return a number that is at least the k-th smallest of the true squares behind these bounds.

    The k-th smallest of the lanes' minima is at least the k-th smallest bound, and is much quicker to find.
    """
    if len(bounds) <= k:
        return np.inf
    if k == 1:
        return (_least(bounds) + slack) * _SHORTFALL
    lanes = min((_LANES_PER_NEIGHBOUR * k // _LANE_BLOCK + 1) * _LANE_BLOCK, len(bounds))
    _fold_to_minima(bounds, minima[:lanes])
    return (_just_above_kth(minima[:lanes], k) + slack) * _SHORTFALL


@step
def _marks(bounds: Singles, reach: Singles, cutoff: np.float32, first: int, count: int) -> int:
    """Return a bit for each of up to 32 slots, which is set if the slot belongs on the shortlist.

    The loop has no branch, so the compiled code tests many slots at once.
    """
    marks = np.uint32(0)
    for i in range(count):
        slot = at(first + i)
        marked = (bounds[slot] <= cutoff) | (bounds[slot] <= reach[slot])
        marks = np.uint32(marks | (np.uint32(1 << i) if marked else np.uint32(0)))
    return int64(marks)


@step
def _list_marked(marks: int, first: int, listed: Ints, length: int) -> int:
    """Append the slots whose bits are set to the list, and return its new length."""
    while marks:
        listed[at(length)] = first + trailing_zeros(marks)
        length += 1
        marks &= marks - 1
    return length


@lean_kernel
def make_shortlist(shortlist: Shortlist, slots: MemberSlots, bounds: Singles, slack: float, k: int) -> None:
    """List the members that may be among the k nearest on their shelf, or may have the object in reach."""
    for shelf in range(len(slots.taken)):
        first, end = slots.starts[shelf], slots.starts[shelf] + slots.taken[shelf]
        shortlist.cutoffs[shelf] = cutoff_for(bounds[first:end], k, slack, shortlist.minima)
        cutoff, length = shortlist.cutoffs[shelf], shortlist.starts[shelf]
        while first + _SLOTS_AT_ONCE <= end:
            marks = _marks(bounds, slots.reach, cutoff, first, int64(_SLOTS_AT_ONCE))
            length = _list_marked(marks, first, shortlist.slots, length)
            first += _SLOTS_AT_ONCE
        marks = _marks(bounds, slots.reach, cutoff, first, end - first)
        shortlist.starts[shelf + 1] = _list_marked(marks, first, shortlist.slots, length)
