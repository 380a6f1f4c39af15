"""Scores kept in ascending order, so that the counts of Vovk's rule (6) take O(log n)."""

import numpy as np

from tcmviz.predictors.pairs.queries import Ranks
from tcmviz.support.arrays import Floats
from tcmviz.support.compiled import step


@step
def count_below(ranked: Floats, score: float) -> int:
    low, high = 0, len(ranked)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ranked[middle] < score else (low, middle)
    return low


@step
def count_up_to(ranked: Floats, score: float) -> int:
    return len(ranked) if score == np.inf else count_below(ranked, np.nextafter(score, np.inf))


@step
def move(ranked: Floats, place: int, score: float) -> None:
    """Replace the score at one place, and shift those between it and where the new score belongs."""
    if score > ranked[place]:
        run = ranked[place : place + 1 + count_below(ranked[place + 1 :], score)]
        for i in range(len(run) - 1):
            run[i] = run[i + 1]
        run[-1] = score
    else:
        run = ranked[count_up_to(ranked[:place], score) : place + 1]
        for i in range(len(run) - 1, 0, -1):
            run[np.uint64(i)] = run[np.uint64(i - 1)]
        run[0] = score


@step
def rank_among(ranks: Ranks, label: int, score: float, rivals: Floats) -> None:
    """The counts of Vovk's rule (6) if the new object changed nobody's score."""
    at_most = count_up_to(rivals, score)
    ranks.stranger[label] = len(rivals) - at_most
    ranks.tied[label] = at_most - count_below(rivals, score) + 1
    ranks.rivals[label] = len(rivals) + 1
