"""The arithmetic that the vote on the line and the Euclidean vote share: Vovk's (9) to (11), and §5.1.

A *score* here is α times K, so it is a whole number and ties are exact. A label's *standing* is its number of
votes and its place in the order of labels, packed into one integer, so that the winner is found by a maximum.
The *leader* is the winner's standing. The *histogram* counts the members that have each score.

While K is at least the bag size, the paper gives every label the share 1/|Y|. The vote is then called *even*,
and its p-values come from the *census*, which counts the members by label.
"""

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.breakdowns import ScoreBreakdown, VoteBreakdown
from tcmviz.predictors.measure import NO_EXAMPLES, Bag, Categories, Examples, Probes
from tcmviz.predictors.ranking import p_value
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import at, lean_kernel, step
from tcmviz.support.progress import Progress

IntCounts = NDArray[np.integer]
Int32s = NDArray[np.int32]

_LABEL_BITS = 7
_LAST_LABEL = (1 << _LABEL_BITS) - 1
ONE_VOTE = 1 << _LABEL_BITS
"""What one more vote adds to a standing."""


@step
def standing(votes: int, label: int) -> int:
    """Pack a label and its votes into 32 bits. More votes stand higher, and then the earlier label (10)."""
    return votes * ONE_VOTE + (_LAST_LABEL - label)


@step
def leading_standing(counts: IntCounts) -> int:
    """Return the winner's standing, given each label's votes."""
    leader = 0
    for label in range(len(counts)):
        leader = max(leader, standing(counts[label], label))
    return leader


@step
def votes_of(leader: int) -> int:
    """Return the number of votes in a standing. For the leader, that is K times the predictability (9)."""
    return leader >> _LABEL_BITS


@step
def score_under(leader: int, label: int) -> int:
    """Return the score (11) of an example with this label, given the leader of its neighbours' vote."""
    votes = np.int32(votes_of(np.int32(leader)))  # type: ignore[arg-type]
    won = np.int32(leader & _LAST_LABEL) == np.int32(_LAST_LABEL - label)
    return np.int32(-votes) if won else votes  # type: ignore[return-value]


@step
def vote_score(counts: IntCounts, label: int) -> int:
    """Return the score of an example with this label, given its neighbours' votes for each label."""
    return score_under(leading_standing(counts), label)


def empty_histogram(largest_k: int, category_count: int) -> Int32s:
    """Make the array N(k) of §5.1: a row for each category, with score 0 in the middle column."""
    return np.zeros((category_count, 2 * max(largest_k, 1) + 1), dtype=np.int32)


@step
def tally(histogram: IntCounts, category: int, score: int, change: int) -> None:
    """Add a score to the histogram (+1), or take one out (−1)."""
    histogram[at(category), at((histogram.shape[1] >> 1) + score)] += change


@step
def stranger_and_tied(histogram: IntCounts, category: int, score: int, k: int) -> tuple[int, int]:
    """Count the scores of a category that lie above this one, and those that equal it. None exceeds `k`."""
    middle = histogram.shape[1] >> 1
    stranger = np.int32(0)
    for column in range(at(middle + score + 1), at(middle + k + 1)):
        stranger = np.int32(stranger + histogram[at(category), column])
    return int(stranger), histogram[category, middle + score]


def empty_census(category_count: int) -> Ints:
    """Make the table that counts each category's members with the first label, and with any other.

    While K is at least the bag size, every vote is a tie and the first label wins it. Those two counts then
    decide every p-value.
    """
    return np.zeros((category_count, 2), dtype=np.int64)


def census_of(examples: Examples, members: Ints, categories: Categories) -> Ints:
    """Return the census of a bag with these members."""
    cells = 2 * categories.of_members(examples, members) + (examples.labels[members] > 0)
    return np.bincount(cells, minlength=2 * categories.count).reshape(-1, 2)


@step
def enrol(census: Ints, category: int, label: int) -> None:
    """Count a new member in the census."""
    census[category, min(label, 1)] += 1


@step
def size_of(census: Ints, category: int) -> int:
    """Return the number of members in a category."""
    return int(census[category, 0] + census[category, 1])


@step
def even_p_value(census: Ints, category: int, label: int, tau: float) -> float:
    """Return the p-value of a label while K is at least the bag size."""
    stranger, tied = (0, census[category, 1]) if label else (census[category, 1], census[category, 0])
    return p_value(stranger, tied + 1, tau, size_of(census, category) + 1)


@lean_kernel
def fill_even_p_values(census: Ints, categories: Ints, tau: float, p_values: Floats) -> None:
    """Fill in each label's `even_p_value` for one object. `categories` has its category under each label."""
    for label, category in enumerate(categories):
        p_values[label] = even_p_value(census, category, label, tau)


@lean_kernel
def _fill_even_rows(census: Ints, categories: Ints, tau: Floats, p_values: Floats) -> None:
    for row in range(len(tau)):
        fill_even_p_values(census, categories[row], tau[row], p_values[row])


def even_strangeness(labels: Ints, label_count: int) -> Floats:
    """Return α for examples with these labels while K is at least the bag size."""
    return np.where(labels == 0, -1, 1) / label_count


class EvenBag(Bag):
    """The bag of any vote while K is at least its size, so that every label's share is 1/|Y|."""

    def __init__(self, examples: Examples, members: Ints, categories: Categories) -> None:
        self.members, self._labels = members, examples.labels[members]
        self._label_count = examples.label_count
        self._census, self._table = census_of(examples, members, categories), categories.table

    def p_values(self, probes: Probes, progress: Progress) -> Floats:
        p_values = np.empty((len(probes.tau), self._label_count))
        _fill_even_rows(self._census, self._table[probes.groups], probes.tau.astype(float), p_values)
        return p_values

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        return np.full(len(objects), 1 / self._label_count)

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        scores = even_strangeness(np.append(self._labels, label), self._label_count)
        shares = np.full(self._label_count, 1 / self._label_count)
        return VoteBreakdown(scores[:-1], scores[:-1], float(scores[-1]), NO_EXAMPLES, np.empty(0), shares)
