"""The neighbours of one trial's object, without rebuilding its bag."""

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.predictors.base import Examples
from tcmviz.predictors.pairs.archive import archive_at_hand
from tcmviz.predictors.pairs.screen import screen_for
from tcmviz.predictors.pairs.search import Shortlist, draw_up, squared_distances
from tcmviz.predictors.pairs.seats import groups_of, reserve_seats
from tcmviz.progress import Progress


def candidates_near(
    examples: Examples, known: Ints, group_count: int, trial: int, k: int
) -> tuple[Ints, Floats]:
    """A few of the known, earlier examples, with the k nearest of each group, and their squared distances."""
    screen, own = screen_for(examples, Progress()), slice(trial, trial + 1)
    groups = groups_of(examples, known, group_count)
    seats = reserve_seats(examples.objects, known, groups, group_count, screen.scale)
    seats.taken[:] = np.diff(seats.starts)
    archive = archive_at_hand(examples)
    bounds = archive.bounds_from(trial, seats.example) if archive else None
    if bounds is None:  # Not by BLAS, whose threads would take longer to rein in than this takes.
        bounds = np.einsum("ij,j->i", screen.vectors[:trial], screen.queries_at(own)[0])[seats.example]
    shortlist = Shortlist.for_seats(seats)
    draw_up(shortlist, seats, bounds, screen.slack_at(own)[0], k)
    candidates = seats.example[shortlist.seats[: shortlist.starts[-1]]]
    return candidates, squared_distances(examples.objects, candidates, examples.objects[trial])


def prepare_lookups(examples: Examples) -> None:
    """Compile or load the kernels now, so that the thread that draws never has to."""
    candidates_near(examples, np.empty(0, dtype=np.int64), 1, 0, 1)
