"""The votes (8) of a run of consecutive examples.

An example and its K nearest neighbours fill K + 1 consecutive slots, its *window*. The windows of
consecutive examples only move to the right, so a run is counted by sliding, and no vote need be stored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Ints
from tcmviz.compiled import inner_step, lean_kernel
from tcmviz.predictors.line.order import NO_LABEL, Line, at, right_is_nearer
from tcmviz.predictors.voting import standing

Int32s = NDArray[np.int32]

LANES = 8
"""Loops over a run go on to a multiple of this, so that none ends in slow single steps."""

# The votes for three labels are added at once, as fields of one integer. A field holds any K up to MAX_ROWS.
_FIELDS = 3
_FIELD_BITS = 21


class Votes(NamedTuple):
    """Room for the votes of one run, indexed from its first example."""

    starts: Int32s
    """The first slot of each window."""
    labels: Int32s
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
    starts, labels, leaders = np.zeros((3, length), dtype=np.int32)
    standings = np.zeros((label_count, length), dtype=np.int32)
    ballots = np.zeros((each[-1] // _FIELDS + 1, label_count + 1), dtype=np.int64)
    ballots[each // _FIELDS, each + 1] = 1 << each % _FIELDS * _FIELD_BITS
    running, packed = np.zeros((2, length + 2 * k), dtype=np.int64)
    return Votes(starts, labels, standings, leaders, ballots, running, packed)


@inner_step
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) & -LANES


@inner_step
def _find_windows(line: Line, first: int, count: int, k: int, highest: int, starts: Int32s) -> None:
    """Merge the examples with the points at which one window gives way to the next.

    No step branches, and working inwards from both ends lets the processor take two steps at once.
    """
    low, high = first, first + count - 1
    low_start, high_start = max(low - k, 1), min(high, highest)
    while low < high:
        rises = right_is_nearer(line, low_start, low, low_start + k + 1)
        stays = right_is_nearer(line, high_start - 1, high, high_start + k)
        starts[at(low - first)], starts[at(high - first)] = low_start, high_start
        low_start, low = low_start + rises, low + 1 - rises
        high_start, high = high_start - 1 + stays, high - stays
    if low == high:
        while right_is_nearer(line, low_start, low, low_start + k + 1):
            low_start += 1
        starts[at(low - first)] = low_start


@inner_step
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
        votes.labels[index], votes.leaders[index] = NO_LABEL, 0
    for index in range(count):
        votes.labels[index] = line.labels[at(first + index)]
    for label in range(len(votes.standings)):
        if label % _FIELDS == 0:
            _add_ballots(line, first, count, k, votes, label // _FIELDS)
        shift = label % _FIELDS * _FIELD_BITS
        for index in range(whole_lanes(count)):
            in_window = np.int32((votes.packed[index] >> shift) & (2**_FIELD_BITS - 1))
            position = np.int32(standing(in_window - (votes.labels[index] == np.int32(label)), label))
            votes.standings[label, index] = position
            votes.leaders[index] = max(votes.leaders[index], position)
