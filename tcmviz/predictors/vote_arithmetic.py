"""The arithmetic that every vote shares: Vovk's (9) to (11), the array of §5.1, and rule (6).

A score is α times the number of voters, so it is a whole number and ties are exact.
"""

import numpy as np
from numpy.typing import NDArray

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import lean_kernel, step

IntCounts = NDArray[np.integer]
Int32s = NDArray[np.int32]

_LABEL_BITS = 7
_LAST_LABEL = (1 << _LABEL_BITS) - 1
ONE_VOTE = 1 << _LABEL_BITS
"""What one more vote adds to a standing."""


@step
def standing(votes: int, label: int) -> int:
    """A label's votes as one number, which fits 32 bits. The largest wins; a tie goes to the first (10)."""
    return votes * ONE_VOTE + (_LAST_LABEL - label)


@step
def leading_standing(counts: IntCounts) -> int:
    """The winner's standing, from each label's votes."""
    leader = 0
    for label in range(len(counts)):
        leader = max(leader, standing(counts[label], label))
    return leader


@step
def votes_of(leader: int) -> int:
    """Equation (9), times the number of voters."""
    return leader >> _LABEL_BITS


@step
def score_under(leader: int, label: int) -> int:
    """Equation (11) for an example with this label, given the winner's standing."""
    votes = np.int32(votes_of(np.int32(leader)))  # type: ignore[arg-type]
    won = np.int32(leader & _LAST_LABEL) == np.int32(_LAST_LABEL - label)
    return np.int32(-votes) if won else votes  # type: ignore[return-value]


@step
def vote_score(counts: IntCounts, label: int) -> int:
    """Equations (9) to (11), from each label's votes."""
    return score_under(leading_standing(counts), label)


@lean_kernel
def even_score(label: int) -> int:
    """The score where K ≥ bag size: every label has one vote of |Y|, so the first wins."""
    return score_under(standing(1, 0), label)


@step
def group_of(label: int, by_label: bool) -> int:
    """The row of the histogram in which an example is counted and compared."""
    return label if by_label else 0


def empty_histogram(largest_k: int, label_count: int, by_label: bool) -> Int32s:
    """N(k) of §5.1: a row for each group, with score 0 in the middle column."""
    return np.zeros((label_count if by_label else 1, 2 * max(largest_k, 1) + 1), dtype=np.int32)


@step
def tally(histogram: IntCounts, group: int, score: int, change: int) -> None:
    histogram[np.uint64(group), np.uint64((histogram.shape[1] >> 1) + score)] += change


@step
def stranger_and_tied(histogram: IntCounts, group: int, score: int, k: int) -> tuple[int, int]:
    """How many of a group's tallied scores, none of which exceeds `k`, lie above this one and equal it."""
    middle = histogram.shape[1] >> 1
    stranger = np.int32(0)
    for column in range(np.uint64(middle + score + 1), np.uint64(middle + k + 1)):
        stranger = np.int32(stranger + histogram[np.uint64(group), column])
    return int(stranger), histogram[group, middle + score]


@step
def p_value(stranger: int, tied: int, tau: float, size: int) -> float:
    """Vovk's rule (6), solved for δ. `tied` and `size` include the new example."""
    return (stranger + (1 - tau) * tied) / size


@lean_kernel
def even_p_value(label_sizes: Ints, label: int, tau: float, by_label: bool) -> float:
    """The p-value where K ≥ bag size, from the number of known examples with each label."""
    stranger, tied, size = 0, 1, 1
    for other in range(len(label_sizes)):
        if group_of(other, by_label) == group_of(label, by_label):
            size += label_sizes[other]
            stranger += label_sizes[other] * (even_score(other) > even_score(label))
            tied += label_sizes[other] * (even_score(other) == even_score(label))
    return p_value(stranger, tied, tau, size)


def even_strangeness(labels: Ints, label_count: int) -> Floats:
    """α for examples with these labels where K ≥ bag size."""
    scores: Floats = np.array([even_score(label) for label in range(label_count)]) / label_count
    return scores[labels]
