"""Each member's nearest neighbours in order: by Euclidean distance, then by |σ − σ′|, then by slot."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.pairs.search import remoteness
from tcmviz.support.arrays import Floats
from tcmviz.support.compiled import int64, step

NOBODY = -1


class NeighbourLists(NamedTuple):
    """A row for each list. Places not yet filled hold `NOBODY` at a distance of ∞."""

    keys: Floats
    """Ascending: see `_key`."""
    slots: NDArray[np.int32]

    @classmethod
    def empty(cls, rows: int, depth: int) -> Self:
        return cls(np.empty((rows, depth)), np.empty((rows, depth), dtype=np.int32))


@step
def _key(square: float, sigma_gap: float) -> float:
    """The squared distance or, for a copy of the object, a negative number, so that copies seldom tie."""
    return square if square else sigma_gap - 2


@step
def last_square(lists: NeighbourLists, row: int) -> float:
    return float(max(lists.keys[row, -1], 0.0))


@step
def clear(lists: NeighbourLists, row: int) -> None:
    lists.keys[row].fill(np.inf)
    lists.slots[row].fill(NOBODY)


@step
def comes_before(
    lists: NeighbourLists,
    row: int,
    place: int,
    square: float,
    sigma: float,
    owner_sigma: float,
    sigmas: Floats,
) -> bool:
    """Whether a later arrival with this squared distance and σ is nearer than the one listed at a place."""
    key, listed = _key(square, abs(sigma - owner_sigma)), float(lists.keys[row, place])
    if key != listed:
        return key < listed
    return bool(abs(sigma - owner_sigma) < abs(sigmas[lists.slots[row, place]] - owner_sigma))


@step
def reach_of(lists: NeighbourLists, owner: int, sigmas: Floats, scale: float) -> float:
    """How remote a member's last neighbour is."""
    square = last_square(lists, owner)
    return remoteness(
        square, abs(sigmas[lists.slots[owner, -1]] - sigmas[owner]) if square == 0 else 0.0, scale
    )


@step
def _shift(values: Floats | NDArray[np.int32]) -> None:
    for i in range(len(values) - 1, 0, -1):
        values[np.uint64(i)] = values[np.uint64(i - 1)]  # Unsigned, so that the compiler moves many at once.


@step
def insert(
    lists: NeighbourLists, row: int, filled: int, slot: int, square: float, owner_sigma: float, sigmas: Floats
) -> None:
    """List a slot among the first `filled` or just after them. A full list drops its last."""
    keys, slots = lists.keys[row, : filled + 1], lists.slots[row, : filled + 1]
    gap = abs(sigmas[slot] - owner_sigma)
    key, place, end = _key(square, gap), 0, 0
    for i in range(filled):  # Counting has no branch, which makes it quicker than a search.
        place += keys[i] < key
        end += keys[i] <= key
    while place < end and (abs(sigmas[slots[place]] - owner_sigma), int64(slots[place])) < (gap, slot):
        place += 1
    if place < len(keys):
        _shift(keys[place:])
        _shift(slots[place:])
        keys[place], slots[place] = key, slot
