"""The votes (8) of a run of consecutive examples.

An example and its K nearest neighbours fill K + 1 consecutive slots, its *window*. The windows of
consecutive examples only move to the right, so a run is counted by sliding, and no vote need be stored.
"""

from typing import NamedTuple

import numpy as np

from tcmviz.predictors.line.order import NO_LABEL, Line, right_is_nearer
from tcmviz.predictors.vote_arithmetic import Int32s, standing
from tcmviz.support.arrays import Ints
from tcmviz.support.compiled import at, lean_kernel, step

LANES = 8
"""Loops over a run go on to a multiple of this, so that none ends in slow single steps."""

# The votes for three labels are added at once, as fields of one integer. A field holds any K up to MAX_ROWS.
_FIELDS = 3
_FIELD_BITS = 21

_SHORTEST_HALVED = 48


class Votes(NamedTuple):
    """Room for the votes of one run, indexed from its first example."""

    starts: Int32s
    """The first slot of each window."""
    labels: Int32s
    categories: Int32s
    standings: Int32s
    """Shape (labels, examples)."""
    leaders: Int32s
    ballots: Ints
    """For each three labels, what a vote for any label adds to their fields. Column 0 is for no label."""
    running: Ints
    """The sum of the ballots before each slot."""
    packed: Ints
    """The sum of the ballots of each example's neighbours."""


def room_for_votes(longest_run: int, k: int, label_count: int) -> Votes:
    length, each = longest_run + LANES, np.arange(label_count)
    starts, labels, categories, leaders = np.zeros((4, length), dtype=np.int32)
    standings = np.zeros((label_count, length), dtype=np.int32)
    ballots = np.zeros((each[-1] // _FIELDS + 1, label_count + 1), dtype=np.int64)
    ballots[each // _FIELDS, each + 1] = 1 << each % _FIELDS * _FIELD_BITS
    running, packed = np.zeros((2, length + 2 * k), dtype=np.int64)
    return Votes(starts, labels, categories, standings, leaders, ballots, running, packed)


@step
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) & -LANES


class _Unmerged(NamedTuple):
    """The slots whose windows are still to be found. None starts before `low_start` or after `high_start`."""

    low: int
    low_start: int
    high: int
    high_start: int


@step
def _merge_ends(line: Line, first: int, k: int, rest: _Unmerged, starts: Int32s) -> _Unmerged:
    """One step inwards from each end, without a branch: either the window moves on, or the example does."""
    low, low_start, high, high_start = rest
    rises = right_is_nearer(line, low_start, low, low_start + k + 1)
    stays = right_is_nearer(line, high_start - 1, high, high_start + k)
    starts[at(low - first)], starts[at(high - first)] = low_start, high_start
    return _Unmerged(low + 1 - rises, low_start + rises, high - stays, high_start - 1 + stays)


@step
def _merge_rest(line: Line, first: int, k: int, rest: _Unmerged, starts: Int32s) -> None:
    while rest.low < rest.high:
        rest = _merge_ends(line, first, k, rest, starts)
    if rest.low == rest.high:
        start = rest.low_start
        while right_is_nearer(line, start, rest.low, start + k + 1):
            start += 1
        starts[at(rest.low - first)] = start


@step
def _window_start(line: Line, slot: int, k: int, highest: int) -> int:
    """By bisection."""
    start = max(slot - k, 1)
    unsure = min(slot, highest) - start
    while unsure:
        stride = (unsure + 1) >> 1
        start += stride * right_is_nearer(line, start + stride - 1, slot, start + stride + k)
        unsure -= stride
    return start


@step
def _find_windows(line: Line, first: int, count: int, k: int, highest: int, starts: Int32s) -> None:
    """Merge the examples with the points at which one window gives way to the next.

    Each step waits for the last, so a long run is halved: the processor can then work at four ends at once.
    """
    last = first + count - 1
    rest = _Unmerged(first, max(first - k, 1), last, min(last, highest))
    if count >= _SHORTEST_HALVED:
        middle = (first + last) >> 1
        start = _window_start(line, middle, k, highest)
        lower = _Unmerged(first, rest.low_start, middle, start)
        rest = _Unmerged(middle + 1, start, last, rest.high_start)
        while lower.low < lower.high and rest.low < rest.high:
            lower = _merge_ends(line, first, k, lower, starts)
            rest = _merge_ends(line, first, k, rest, starts)
        _merge_rest(line, first, k, lower, starts)
    _merge_rest(line, first, k, rest, starts)


@step
def _add_ballots(line: Line, first: int, count: int, k: int, votes: Votes, triple: int) -> None:
    lowest, running, total = votes.starts[0], votes.running, 0
    for offset in range(votes.starts[at(count - 1)] + k + 1 - lowest):
        total += votes.ballots[at(triple), at(line.labels[at(lowest + offset)] + 1)]
        running[offset + 1] = total
    for index in range(count):
        start = votes.starts[index] - lowest
        votes.packed[index] = running[at(start + k + 1)] - running[at(start)]


@lean_kernel
def count_votes(line: Line, first: int, count: int, k: int, highest: int, votes: Votes) -> None:
    """Fill `votes` for the run of `count` examples from slot `first`, whose windows start by `highest`."""
    _find_windows(line, first, count, k, highest, votes.starts)
    for index in range(whole_lanes(count)):
        votes.labels[index], votes.categories[index], votes.leaders[index] = NO_LABEL, NO_LABEL, 0
    for index in range(count):
        votes.labels[index] = line.labels[at(first + index)]
        votes.categories[index] = line.categories[at(first + index)]
    for label in range(len(votes.standings)):
        if label % _FIELDS == 0:
            _add_ballots(line, first, count, k, votes, label // _FIELDS)
        shift = label % _FIELDS * _FIELD_BITS
        for index in range(whole_lanes(count)):
            in_window = np.int32((votes.packed[index] >> shift) & (2**_FIELD_BITS - 1))
            position = np.int32(standing(in_window - (votes.labels[index] == np.int32(label)), label))
            votes.standings[label, index] = position
            votes.leaders[index] = max(votes.leaders[index], position)
