"""The Euclidean neighbours of a new object."""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.compiled import int64, pasted_step, step
from tcmviz.predictors.pairs.euclidean_members import Members
from tcmviz.predictors.pairs.neighbour_lists import NeighbourLists, clear, comes_before, insert
from tcmviz.predictors.pairs.search import Shortlist, draw_up, measure_each
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.visits import Visits, bounds_of
from tcmviz.predictors.voting import Int32s


class Visitor(NamedTuple):
    """Room for what is known of one visitor."""

    neighbours: NeighbourLists
    squares: Floats
    """To each of the shortlist."""
    examples: Ints
    votes: Int32s
    member_votes: Int32s
    scores: Ints
    """By candidate label."""

    @classmethod
    def empty(cls, seat_count: int, depth: int, label_count: int) -> Self:
        votes, member_votes = np.empty((2, label_count), dtype=np.int32)
        squares, examples = np.empty(seat_count), np.empty(seat_count, dtype=np.int64)
        scores = np.empty(label_count, dtype=np.int64)
        return cls(NeighbourLists.empty(1, depth), squares, examples, votes, member_votes, scores)


@step
def _find_neighbours(members: Members, visitor: Visitor, listed: Ints, sigma: float, cutoff: float) -> None:
    lists, row, filled = visitor.neighbours, int64(0), 0
    last = lists.seats.shape[1] - 1
    clear(lists, row)
    for i, seat in enumerate(listed):
        square = visitor.squares[i]
        if square <= cutoff and comes_before(
            lists, row, last, square, members.sigma[seat], sigma, members.sigma
        ):
            insert(lists, row, min(filled, last), seat, square, sigma, members.sigma)
            filled += 1


@pasted_step
def search(
    members: Members, seats: Seats, shortlist: Shortlist, visitor: Visitor, visits: Visits, visit: int
) -> Ints:
    """The shortlist, with the visitor's exact distances to it and its neighbours among it."""
    bounds, new_object = bounds_of(visits, visit, seats), visits.objects[visits.example[visit]]
    draw_up(shortlist, seats, bounds, visits.slack[visit], members.neighbours.seats.shape[1])
    listed = shortlist.seats[: shortlist.starts[1]]
    for i, seat in enumerate(listed):
        visitor.examples[i] = seats.example[seat]
    measure_each(seats.objects, visitor.examples[: len(listed)], new_object, visitor.squares)
    _find_neighbours(members, visitor, listed, visits.sigma[visit], shortlist.cutoffs[0] / seats.scale**2)
    return listed
