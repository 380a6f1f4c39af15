"""Counts the votes (8) for a segment of consecutive examples. Start at `count_votes`, at the end.

An example and its K nearest neighbours fill K + 1 consecutive slots, its *window*. From one example to the
next the window can only move to the right. So one pass finds all the windows of a segment, and the votes in
each are the difference of two running sums.
"""

from typing import NamedTuple

import numpy as np

from tcmviz.predictors.line.order import NO_LABEL, Line, right_is_nearer
from tcmviz.predictors.vote_arithmetic import Int32s, standing
from tcmviz.support.arrays import Ints
from tcmviz.support.compiled import at, lean_kernel, step

LANES = 8
"""Loops over a segment go on to a multiple of this, since the processor takes that many entries at once."""

# The votes for three labels are added at once, as fields of one integer. A field holds any K up to MAX_ROWS.
_FIELDS = 3
_FIELD_BITS = 21

_SHORTEST_HALVED = 48  # `_find_windows` gains nothing by halving a shorter segment.


class Votes(NamedTuple):
    """Scratch space for the votes of one segment. Examples are indexed from the first of the segment."""

    starts: Int32s
    """The first slot of each window."""
    labels: Int32s
    categories: Int32s
    standings: Int32s
    """For each label and example, the label's `standing` in the vote of that example's neighbours."""
    leaders: Int32s
    """The highest standing in each example's vote."""
    ballots: Ints
    """For each triple of labels, what a vote for label y adds to its fields, in column y + 1.

    Column 0 is for a slot with no label, which adds nothing.
    """
    running: Ints
    """For one triple of labels, the sum of the ballots before each slot."""
    packed: Ints
    """For one triple of labels, the sum of the ballots in each example's window, its own included."""


def room_for_votes(longest_segment: int, k: int, label_count: int) -> Votes:
    length, each = longest_segment + LANES, np.arange(label_count)
    starts, labels, categories, leaders = np.zeros((4, length), dtype=np.int32)
    standings = np.zeros((label_count, length), dtype=np.int32)
    ballots = np.zeros((each[-1] // _FIELDS + 1, label_count + 1), dtype=np.int64)
    ballots[each // _FIELDS, each + 1] = 1 << each % _FIELDS * _FIELD_BITS
    running, packed = np.zeros((2, length + 2 * k), dtype=np.int64)
    return Votes(starts, labels, categories, standings, leaders, ballots, running, packed)


@step
def whole_lanes(count: int) -> int:
    """Round a count up to a multiple of `LANES`."""
    return (count + LANES - 1) & -LANES


class _Unmerged(NamedTuple):
    """The slots from `low` to `high`, whose windows are still to be found.

    None of those windows starts before `low_start` or after `high_start`.
    """

    low: int
    low_start: int
    high: int
    high_start: int


@step
def _merge_ends(line: Line, first: int, k: int, rest: _Unmerged, starts: Int32s) -> _Unmerged:
    """Take one step inwards from each end: either move the window on, or settle it and move to the next slot.

    This has no branch, because the processor could not predict one.
    """
    low, low_start, high, high_start = rest
    rises = right_is_nearer(line, low_start, low, low_start + k + 1)
    stays = right_is_nearer(line, high_start - 1, high, high_start + k)
    starts[at(low - first)], starts[at(high - first)] = low_start, high_start
    return _Unmerged(low + 1 - rises, low_start + rises, high - stays, high_start - 1 + stays)


@step
def _merge_rest(line: Line, first: int, k: int, rest: _Unmerged, starts: Int32s) -> None:
    """Find all the windows that are left."""
    while rest.low < rest.high:
        rest = _merge_ends(line, first, k, rest, starts)
    if rest.low == rest.high:
        start = rest.low_start
        while right_is_nearer(line, start, rest.low, start + k + 1):
            start += 1
        starts[at(rest.low - first)] = start


@step
def _window_start(line: Line, slot: int, k: int, highest: int) -> int:
    """Find the first slot of one example's window by bisection."""
    start = max(slot - k, 1)
    unsure = min(slot, highest) - start
    while unsure:
        stride = (unsure + 1) >> 1
        start += stride * right_is_nearer(line, start + stride - 1, slot, start + stride + k)
        unsure -= stride
    return start


@step
def _find_windows(line: Line, first: int, count: int, k: int, highest: int, starts: Int32s) -> None:
    """Write the first slot of each window of a segment into `starts`.

    This merges two sorted lists: the examples, and the points at which one window gives way to the next. Each
    step must wait for the one before, so a long segment is halved, and the processor works at four ends at
    once.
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
    """Fill `votes.packed` with the votes in each window for one triple of labels."""
    lowest, running, total = votes.starts[0], votes.running, 0
    for offset in range(votes.starts[at(count - 1)] + k + 1 - lowest):
        total += votes.ballots[at(triple), at(line.labels[at(lowest + offset)] + 1)]
        running[offset + 1] = total
    for index in range(count):
        start = votes.starts[index] - lowest
        votes.packed[index] = running[at(start + k + 1)] - running[at(start)]


@lean_kernel
def count_votes(line: Line, first: int, count: int, k: int, highest: int, votes: Votes) -> None:
    """Fill `votes` for the `count` examples from slot `first` on. No window may start after `highest`."""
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
