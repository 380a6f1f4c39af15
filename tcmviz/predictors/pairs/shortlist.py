"""Where the members of a bag are kept."""

from typing import NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import UNDERFLOW, Singles
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.compiled import int64, kernel, lean_kernel, step


class MemberSlots(NamedTuple):
    """A slot for every example that will join a bag. Each shelf fills its own run of slots from the front.

    The ratio measure has a shelf for each label; the vote has one shelf.
    """

    objects: Floats
    """By example, not by slot."""
    example: Ints
    starts: Ints
    """Each shelf's first slot, and then the number of slots."""
    taken: Ints
    """How many slots each shelf has filled."""
    reach: Singles
    """By slot: an object whose bound exceeds this cannot change the member's score."""
    scale: float
    """That of the bounds."""


def shelves_of(examples: Examples, members: Ints, shelf_count: int) -> Ints:
    return examples.labels[members] if shelf_count > 1 else np.zeros_like(members)


def reserve_slots(objects: Floats, shelves: Ints, shelf_count: int, scale: float) -> MemberSlots:
    """Make an empty slot for each example that may join. `shelves` has the shelf of each."""
    starts = np.append(0, np.cumsum(np.bincount(shelves, minlength=shelf_count)))
    reach, taken = np.full(len(shelves), -np.inf, dtype=np.float32), np.zeros(shelf_count, dtype=np.int64)
    return MemberSlots(objects, np.zeros(len(shelves), dtype=np.int64), starts, taken, reach, scale)


@kernel
def seat(slots: MemberSlots, joining: Ints, shelves: Ints) -> tuple[Ints, Ints]:
    """Write examples that are about to join, in this order, into the next free slots of their shelves.

    Return the slot of each, and where each shelf's members will then end.
    """
    seats, ends = np.empty(len(joining), dtype=np.int64), np.empty(len(slots.taken), dtype=np.int64)
    for shelf in range(len(ends)):
        ends[shelf] = slots.starts[shelf] + slots.taken[shelf]
    for index, shelf in enumerate(shelves):
        seats[index], slots.example[ends[shelf]] = ends[shelf], joining[index]
        ends[shelf] += 1
    return seats, ends


# Covers the share of itself by which a bound can fall short: 0.5% in the product and 0.8% in the cache.
_SHORTFALL = 1.02
_LANES_PER_NEIGHBOUR = 4
_LANE_BLOCK = 64
_MARKS = 32


class Shortlist(NamedTuple):
    """Room for one search at a time. Shelf g's entries are `slots[starts[g]:starts[g + 1]]`."""

    slots: Ints
    starts: Ints
    cutoffs: Singles
    """By shelf: a member whose bound exceeds this is not among the k nearest."""
    minima: Singles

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
def measure_each(objects: Floats, indices: Ints, new_object: Floats, squares: Floats) -> None:
    """Squared distances to several objects: symmetric, and exactly 0 for duplicates.

    One running sum each keeps equal distances equal wherever the differing features lie, as in a one-hot
    table. Four sums at once hide each other's waits, so a short last batch repeats its last object.
    """
    last = len(indices) - 1
    for first in range(0, len(indices), 4):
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
    measure_each(objects, indices, read_only(np.array(new_object, dtype=np.float64)), squares)
    return squares


@step
def remoteness(square: float, sigma_gap: float, scale: float) -> float:
    """A squared distance on the scale of the bounds. Copies of the object come first, by |σ − σ′|."""
    return np.float32(square * scale**2 + UNDERFLOW * (sigma_gap if square == 0 else 1.0))  # type: ignore[return-value]


@step
def _fold_to_minima(bounds: Singles, minima: Singles) -> None:
    """Deal the bounds into lanes and keep the least of each."""
    lanes = len(minima)
    for lane in range(lanes):
        minima[lane] = bounds[lane]
    for start in range(lanes, len(bounds), lanes):
        hand = bounds[start : start + lanes]
        for lane in range(len(hand)):
            minima[lane] = hand[lane] if hand[lane] < minima[lane] else minima[lane]


@step
def _least(values: Singles) -> float:
    """Or 0 if that is greater. Bit patterns are ordered like positive numbers, and quicker to compare."""
    patterns, least = values.view(np.int32), np.int32(2**31 - 1)
    for i in range(len(patterns)):
        least = min(least, patterns[i])
    return np.int32(least if least > 0 else 0).view(np.float32)  # type: ignore[return-value]


@step
def _just_above_kth(values: Singles, k: int) -> float:
    """A positive number with at least k values at or below it, found from its top 16 bits downwards."""
    patterns = values.view(np.int32)
    found = np.int32(0)
    for bit in range(30, 14, -1):
        trial, below = np.int32(found | 1 << bit), np.int32(0)
        for i in range(len(patterns)):
            below = np.int32(below + (patterns[i] < trial))
        found = trial if below < k else found
    return np.int32(found + (1 << 15)).view(np.float32)  # type: ignore[return-value]


@step
def cutoff_for(bounds: Singles, k: int, slack: float, minima: Singles) -> float:
    """No less than the true k-th smallest of the squares that these numbers bound."""
    if len(bounds) <= k:
        return np.inf
    if k == 1:
        return (_least(bounds) + slack) * _SHORTFALL
    lanes = min((_LANES_PER_NEIGHBOUR * k // _LANE_BLOCK + 1) * _LANE_BLOCK, len(bounds))
    _fold_to_minima(bounds, minima[:lanes])
    return (_just_above_kth(minima[:lanes], k) + slack) * _SHORTFALL


@step
def _marks(bounds: Singles, reach: Singles, cutoff: np.float32, first: int, count: int) -> int:
    """A bit for each of up to 32 slots, set if it must be listed. The compiler tests many at once."""
    marks = np.uint32(0)
    for i in range(count):
        slot = np.uint64(first + i)
        marked = (bounds[slot] <= cutoff) | (bounds[slot] <= reach[slot])
        marks = np.uint32(marks | (np.uint32(1 << i) if marked else np.uint32(0)))
    return int64(marks)


@step
def _list_marked(marks: int, first: int, listed: Ints, length: int) -> int:
    while marks:
        listed[np.uint64(length)] = first + trailing_zeros(marks)
        length += 1
        marks &= marks - 1
    return length


@lean_kernel
def make_shortlist(shortlist: Shortlist, slots: MemberSlots, bounds: Singles, slack: float, k: int) -> None:
    """List all who may be among the k nearest of their shelf, or have the new object within their reach."""
    for shelf in range(len(slots.taken)):
        first, end = slots.starts[shelf], slots.starts[shelf] + slots.taken[shelf]
        shortlist.cutoffs[shelf] = cutoff_for(bounds[first:end], k, slack, shortlist.minima)
        cutoff, length = shortlist.cutoffs[shelf], shortlist.starts[shelf]
        while first + _MARKS <= end:
            marks = _marks(bounds, slots.reach, cutoff, first, int64(_MARKS))
            length = _list_marked(marks, first, shortlist.slots, length)
            first += _MARKS
        marks = _marks(bounds, slots.reach, cutoff, first, end - first)
        shortlist.starts[shelf + 1] = _list_marked(marks, first, shortlist.slots, length)
