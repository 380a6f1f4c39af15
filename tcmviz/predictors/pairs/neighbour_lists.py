"""Each member's nearest neighbours in order: by Euclidean distance, then by |σ − σ′|, then by slot."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.support.arrays import Floats
from tcmviz.support.compiled import int64, step

NOBODY = -1


class NeighbourLists(NamedTuple):
    """A row for each list. Places not yet filled hold `NOBODY` at a distance of ∞."""

    squares: Floats
    slots: NDArray[np.int32]

    @classmethod
    def empty(cls, rows: int, depth: int) -> Self:
        return cls(np.empty((rows, depth)), np.empty((rows, depth), dtype=np.int32))


@step
def clear(lists: NeighbourLists, row: int) -> None:
    lists.squares[row].fill(np.inf)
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
    listed: float = lists.squares[row, place]
    if square != listed:
        return square < listed
    return bool(abs(sigma - owner_sigma) < abs(sigmas[lists.slots[row, place]] - owner_sigma))


@step
def insert(
    lists: NeighbourLists, row: int, last: int, slot: int, square: float, owner_sigma: float, sigmas: Floats
) -> None:
    """List a slot at or before the place `last`, whose present holder is dropped."""
    squares, slots = lists.squares[row], lists.slots[row]
    place, one = np.uint64(last), np.uint64(1)  # Unsigned, so that no index is tested for wrapping round.
    while place and squares[place - one] >= square:
        tied = squares[place - one] == square
        if tied and not comes_before(lists, row, int64(place) - 1, square, sigmas[slot], owner_sigma, sigmas):
            break
        squares[place], slots[place] = squares[place - one], slots[place - one]
        place -= one
    squares[place], slots[place] = square, slot
