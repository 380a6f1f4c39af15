"""The neighbours of one trial's object, without rebuilding its bag."""

import numpy as np

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import distance_bounds_for
from tcmviz.predictors.pairs.bounds_cache import BoundsCache
from tcmviz.predictors.pairs.search import Shortlist, make_shortlist, squared_distances
from tcmviz.predictors.pairs.slots import groups_of, reserve_slots
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress


def candidates_near(
    examples: Examples, known: Ints, group_count: int, trial: int, k: int
) -> tuple[Ints, Floats]:
    """A few of the known, earlier examples, with the k nearest of each group, and their squared distances."""
    bounder, own = distance_bounds_for(examples, Progress()), slice(trial, trial + 1)
    groups = groups_of(examples, known, group_count)
    slots = reserve_slots(examples.objects, known, groups, group_count, bounder.scale)
    slots.taken[:] = np.diff(slots.starts)
    bounds_cache = examples.derived.get(BoundsCache)
    bounds = bounds_cache.bounds_from(trial, slots.example) if bounds_cache else None
    if bounds is None:  # Not by BLAS, whose threads would take longer to rein in than this takes.
        bounds = np.einsum("ij,j->i", bounder.vectors[:trial], bounder.query_vectors_at(own)[0])[
            slots.example
        ]
    shortlist = Shortlist.for_slots(slots)
    make_shortlist(shortlist, slots, bounds, bounder.slack_at(own)[0], k)
    candidates = slots.example[shortlist.slots[: shortlist.starts[-1]]]
    return candidates, squared_distances(examples.objects, candidates, examples.objects[trial])


def prepare_lookups(examples: Examples) -> None:
    """Compile or load the kernels now, so that the thread that draws never has to."""
    candidates_near(examples, np.empty(0, dtype=np.int64), 1, 0, 1)
