"""Each member's nearest neighbours in order: by Euclidean distance, then by |σ − σ′|, then by seat."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Floats
from tcmviz.compiled import int64, step

NOBODY = -1


class NeighbourLists(NamedTuple):
    """A row for each list. Places not yet filled hold `NOBODY` at a distance of ∞."""

    squares: Floats
    seats: NDArray[np.int32]

    @classmethod
    def empty(cls, rows: int, depth: int) -> Self:
        return cls(np.empty((rows, depth)), np.empty((rows, depth), dtype=np.int32))


@step
def clear(lists: NeighbourLists, row: int) -> None:
    lists.squares[row].fill(np.inf)
    lists.seats[row].fill(NOBODY)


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
    return bool(abs(sigma - owner_sigma) < abs(sigmas[lists.seats[row, place]] - owner_sigma))


@step
def insert(
    lists: NeighbourLists, row: int, last: int, seat: int, square: float, owner_sigma: float, sigmas: Floats
) -> None:
    """List a seat at or before the place `last`, whose present holder is dropped."""
    squares, seats = lists.squares[row], lists.seats[row]
    place, one = np.uint64(last), np.uint64(1)  # Unsigned, so that no index is tested for wrapping round.
    while place and squares[place - one] >= square:
        tied = squares[place - one] == square
        if tied and not comes_before(lists, row, int64(place) - 1, square, sigmas[seat], owner_sigma, sigmas):
            break
        squares[place], seats[place] = squares[place - one], seats[place - one]
        place -= one
    squares[place], seats[place] = square, seat
