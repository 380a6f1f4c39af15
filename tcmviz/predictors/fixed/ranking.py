"""The ranks of fixed scores in a growing bag: after one sort, each takes O(log n)."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.vote_arithmetic import Int32s, group_of, p_value
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import lean_kernel, step

_DIGIT_BITS, _DIGITS = 6, 4
_LAST_DIGIT = 2**_DIGIT_BITS - 1


class SortedScores(NamedTuple):
    """All that will ever join the bag, and which of them have. Equal scores share the first one's place."""

    scores: Floats
    """Each group's in ascending order, followed by ∞."""
    starts: Ints
    joined: Int32s
    """A row for each digit of a place in base 64: how many first differ from it there, by being lower."""

    @classmethod
    def empty(cls, scores: Floats, labels: Ints, label_count: int, by_label: bool) -> Self:
        groups = [scores[labels == label] for label in range(label_count)] if by_label else [scores]
        ordered = np.concatenate([np.append(np.sort(group), np.inf) for group in groups])
        starts = np.cumsum([0, *(len(group) + 1 for group in groups)])
        return cls(ordered, starts, np.zeros((_DIGITS, len(ordered) + _LAST_DIGIT + 1), dtype=np.int32))


@step
def _joined_before(bag: SortedScores, place: int) -> int:
    count = 0
    for digit in range(_DIGITS):
        count += bag.joined[digit, np.uint64(place >> _DIGIT_BITS * digit)]
    return count


@step
def _join(bag: SortedScores, place: int) -> None:
    for digit in range(_DIGITS):
        own = place >> _DIGIT_BITS * digit
        for higher in range(np.uint64(own + 1), np.uint64((own | _LAST_DIGIT) + 1)):
            bag.joined[digit, higher] += 1


@step
def _p_value(bag: SortedScores, group: int, place: int, score: float, tau: float) -> float:
    first, end = _joined_before(bag, bag.starts[group]), _joined_before(bag, bag.starts[group + 1])
    below, up_to = _joined_before(bag, place), _joined_before(bag, place + (bag.scores[place] == score))
    return p_value(end - up_to, up_to - below + 1, tau, end - first + 1)


@lean_kernel
def _bisect(ascending: Floats, scores: Floats, places: Ints) -> None:
    """`searchsorted`, but all the searches take each step together, which is several times faster."""
    left = len(ascending)
    while left > 1:
        half = left >> 1
        for each in range(len(scores)):
            places[each] += half * (ascending[np.uint64(places[each] + half - 1)] < scores[each])
        left -= half


def _places(bag: SortedScores, groups: Ints, scores: Floats) -> Ints:
    places = np.zeros(scores.shape, dtype=np.int64)
    for group, (start, end) in enumerate(pairwise(bag.starts)):
        chosen = np.broadcast_to(groups == group, scores.shape) if len(bag.starts) > 2 else ...
        found = places[chosen]
        _bisect(bag.scores[start:end], scores[chosen].ravel(), found.reshape(-1))
        places[chosen] = found + start
    return places


def run_trials(
    bag: SortedScores, values: Floats, tau: Floats, taught: tuple[Ints, Floats, Floats], feedback: Floats
) -> None:
    """`values` has each label's score at each trial, which its p-value replaces.

    `taught` is the label, score and τ of the example that is learned at each trial; the label is −1 for none.
    """
    places = _places(bag, np.arange(values.shape[1]), values), _places(bag, *taught[:2])
    _run_trials(bag, values, tau, taught, places, feedback)


@lean_kernel
def _run_trials(
    bag: SortedScores,
    values: Floats,
    tau: Floats,
    taught: tuple[Ints, Floats, Floats],
    found: tuple[Ints, Ints],
    feedback: Floats,
) -> None:
    (labels, scores, own_tau), (places, own_places), by_label = taught, found, len(bag.starts) > 2
    for trial in range(len(values)):
        for label in range(values.shape[1]):
            cell = trial, label
            values[cell] = _p_value(bag, group_of(label, by_label), places[cell], values[cell], tau[trial])
        if labels[trial] >= 0:
            group = group_of(labels[trial], by_label)
            feedback[trial] = _p_value(bag, group, own_places[trial], scores[trial], own_tau[trial])
            _join(bag, own_places[trial])
