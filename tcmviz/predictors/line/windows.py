"""The votes (8) of a run of consecutive examples.

An example and its K nearest neighbours fill K + 1 consecutive slots, its *window*. The windows of
consecutive examples only move to the right, so a run is counted by sliding, and no vote need be stored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.line.order import Line, at, right_is_nearer
from tcmviz.predictors.voting import small_step, standing

Int32s = NDArray[np.int32]

LANES = 8
"""Loops over a run go on to a multiple of this, so that none ends in slow single steps."""


class Votes(NamedTuple):
    """Room for the votes of one run, indexed from its first example."""

    starts: Int32s
    """The first slot of each window."""
    labels: Int32s
    standings: Int32s
    """Shape (labels, examples)."""
    leaders: Int32s
    sliding: Int32s
    """One label's votes in each successive window."""


def room_for_votes(longest_run: int, k: int, label_count: int) -> Votes:
    length = longest_run + LANES
    starts, labels, leaders = np.zeros((3, length), dtype=np.int32)
    standings = np.zeros((label_count, length), dtype=np.int32)
    return Votes(starts, labels, standings, leaders, np.zeros(length + k, dtype=np.int32))


@small_step
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) & -LANES


@small_step
def _find_windows(line: Line, first: int, count: int, k: int, votes: Votes) -> None:
    """Merge the examples with the points at which a window gives way to the next. No step branches."""
    start, index = max(first - k, 1), 0
    while index < count:
        votes.starts[at(index)] = start
        slides = right_is_nearer(line, start, first + index, start + k + 1)
        start += slides
        index += 1 - slides


@small_step
def _slide(line: Line, label: int, lowest: int, highest: int, k: int, votes: Votes) -> None:
    total = np.int32(0)
    for slot in range(at(lowest), at(lowest + k + 1)):
        total = np.int32(total + (line.labels[slot] == np.int8(label)))
    running = int(total)
    for start in range(lowest, highest + 1):
        votes.sliding[at(start - lowest)] = running
        running += int(line.labels[at(start + k + 1)] == label) - int(line.labels[at(start)] == label)


@small_step
def count_votes(line: Line, first: int, count: int, k: int, votes: Votes) -> None:
    """Fill `votes` for the run of `count` examples from slot `first`. An unlabelled slot casts no vote."""
    _find_windows(line, first, count, k, votes)
    lowest, highest = votes.starts[0], votes.starts[at(count - 1)]
    for index in range(count):
        votes.labels[index] = line.labels[at(first + index)]
    for index in range(whole_lanes(count)):
        votes.leaders[index] = 0
    for label in range(len(votes.standings)):
        _slide(line, label, lowest, highest, k, votes)
        for index in range(count):
            others = votes.sliding[at(votes.starts[index] - lowest)] - (votes.labels[index] == label)
            position = np.int32(standing(others, label))
            votes.standings[label, index] = position
            votes.leaders[index] = max(votes.leaders[index], position)
