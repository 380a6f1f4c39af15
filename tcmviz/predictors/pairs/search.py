"""Exact distances, and the shortlist of members that need one."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import inner_step, lean_kernel
from tcmviz.predictors.pairs.screen import Singles
from tcmviz.predictors.pairs.seats import Seats

# Covers the share of itself by which a bound can fall short: 0.5% in the product and 0.8% in the archive.
_SHORTFALL = 1.02
_LANES_PER_NEIGHBOUR = 4
_LANE_BLOCK = 64


class Shortlist(NamedTuple):
    """Room for one search at a time. Group g's entries are `seats[starts[g]:starts[g + 1]]`, ascending."""

    seats: Ints
    starts: Ints
    cutoffs: Singles
    """By group: a member whose bound exceeds this is not among the k nearest."""
    minima: Singles
    marks: NDArray[np.uint8]

    @classmethod
    def for_seats(cls, seats: Seats) -> Self:
        room, groups = len(seats.example) + 8, len(seats.taken)
        return cls(
            np.empty(room, dtype=np.int64),
            np.zeros(groups + 1, dtype=np.int64),
            np.empty(groups, dtype=np.float32),
            np.empty(room, dtype=np.float32),
            np.empty(room, dtype=np.uint8),
        )


@inner_step
def squared_distance(a: Floats, b: Floats) -> float:
    """Symmetric, and exactly 0 for duplicates.

    One running sum keeps equal distances equal wherever the differing features lie, as in a one-hot table.
    """
    total = 0.0
    for i in range(len(a)):
        total += (a[i] - b[i]) ** 2
    return total


@lean_kernel
def measure_each(objects: Floats, indices: Ints, new_object: Floats, squares: Floats) -> None:
    """`squared_distance` to each of several objects. Four sums at once hide each other's waits."""
    whole = len(indices) // 4 * 4
    for i in range(0, whole, 4):
        a, b, c, d = (
            objects[indices[i]],
            objects[indices[i + 1]],
            objects[indices[i + 2]],
            objects[indices[i + 3]],
        )
        to_a = to_b = to_c = to_d = 0.0
        for feature in range(len(new_object)):
            to_a += (a[feature] - new_object[feature]) ** 2
            to_b += (b[feature] - new_object[feature]) ** 2
            to_c += (c[feature] - new_object[feature]) ** 2
            to_d += (d[feature] - new_object[feature]) ** 2
        squares[i], squares[i + 1], squares[i + 2], squares[i + 3] = to_a, to_b, to_c, to_d
    for i in range(whole, len(indices)):
        squares[i] = squared_distance(objects[indices[i]], new_object)


def squared_distances(objects: Floats, indices: Ints, new_object: Floats) -> Floats:
    squares = np.empty(len(indices))
    measure_each(objects, indices, np.array(new_object, dtype=np.float64), squares)
    return squares


@inner_step
def _fold_to_minima(bounds: Singles, minima: Singles) -> None:
    """Deal the bounds into lanes and keep the least of each."""
    lanes = len(minima)
    for lane in range(lanes):
        minima[lane] = bounds[lane]
    for start in range(lanes, len(bounds), lanes):
        hand = bounds[start : start + lanes]
        for lane in range(len(hand)):
            minima[lane] = hand[lane] if hand[lane] < minima[lane] else minima[lane]


@inner_step
def _least(values: Singles) -> float:
    """Or 0 if that is greater. Bit patterns are ordered like positive numbers, and quicker to compare."""
    patterns, least = values.view(np.int32), np.int32(2**31 - 1)
    for i in range(len(patterns)):
        least = min(least, patterns[i])
    return np.int32(least if least > 0 else 0).view(np.float32)  # type: ignore[return-value]


@inner_step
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


@inner_step
def _cutoff(bounds: Singles, k: int, slack: float, minima: Singles) -> float:
    """No less than the true k-th smallest of the squares that these numbers bound."""
    if len(bounds) <= k:
        return np.inf
    if k == 1:
        return (_least(bounds) + slack) * _SHORTFALL
    lanes = min((_LANES_PER_NEIGHBOUR * k // _LANE_BLOCK + 1) * _LANE_BLOCK, len(bounds))
    _fold_to_minima(bounds, minima[:lanes])
    return (_just_above_kth(minima[:lanes], k) + slack) * _SHORTFALL


@inner_step
def _mark(bounds: Singles, reach: Singles, cutoff: np.float32, marks: NDArray[np.uint8]) -> None:
    for i in range(len(bounds)):
        marks[i] = (bounds[i] <= cutoff) | (bounds[i] <= reach[i])
    for i in range(8):
        marks[len(bounds) + i] = 0


@inner_step
def _list_marked(marks: NDArray[np.uint8], first_seat: int, listed: Ints, length: int) -> int:
    """Few are marked, so look at eight at a time."""
    words = marks.view(np.uint64)
    for word in range(len(words)):
        if words[word]:
            for i in range(8 * word, 8 * word + 8):
                listed[length] = first_seat + i
                length += marks[i]
    return length


@lean_kernel
def draw_up(shortlist: Shortlist, seats: Seats, bounds: Singles, slack: float, k: int) -> None:
    """List all who may be among the k nearest of their group, or have the new object within their reach."""
    for group in range(len(seats.taken)):
        first, taken = seats.starts[group], seats.taken[group]
        own = bounds[first : first + taken]
        shortlist.cutoffs[group] = _cutoff(own, k, slack, shortlist.minima)
        _mark(own, seats.reach[first:], shortlist.cutoffs[group], shortlist.marks)
        marks = shortlist.marks[: (taken + 7) // 8 * 8]
        shortlist.starts[group + 1] = _list_marked(marks, first, shortlist.seats, shortlist.starts[group])
