"""The steps of §5.1, which a run, a fixed bag and the open-ended predictor all share.

`score_members` puts the scores of a whole bag into a histogram. To try a new object, the caller fills the
workspace's vicinity and calls `meet`. After that, `fill_p_values`, `fill_scores` and `learn` all apply to
that object.

The vicinity has 2K + 3 slots, with the new object in the middle. The *affected segment* is the new object and
the members around it that count it among their K nearest. Functions here index it from 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.line.order import NO_LABEL, Line, empty_line, right_is_nearer
from tcmviz.predictors.line.windows import Votes, count_votes, room_for_votes, whole_lanes
from tcmviz.predictors.ranking import p_value
from tcmviz.predictors.vote_arithmetic import (
    ONE_VOTE,
    Int32s,
    empty_histogram,
    score_under,
    size_of,
    stranger_and_tied,
    tally,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import at, int64, lean_kernel, step

_SHORTEST_SEGMENT = 512  # `score_members` counts the votes of at least this many members at once.


class ScoringWorkspace(NamedTuple):
    """The histogram of a bag's scores, and scratch space to try one new object against it."""

    histogram: Int32s
    vicinity: Line
    votes: Votes
    """The votes of the affected segment. The new object has its place in the windows, but no vote yet."""
    displaced: Int32s
    """For each affected member, the label of the neighbour that the new object displaces."""
    before: Int32s
    """The score of each affected member without the new object."""
    after: Int32s
    """The score of each affected member once the new object is learned."""
    changed: Int32s
    """The indices of the members whose two scores differ."""
    affected: Ints
    """The first slot of the affected segment in the vicinity, and its length."""


def new_workspace(largest_k: int, label_count: int, category_count: int, crowded: bool) -> ScoringWorkspace:
    width = 2 * largest_k + 3
    votes = room_for_votes(max(width, _SHORTEST_SEGMENT), largest_k, label_count)
    histogram = empty_histogram(largest_k, category_count)
    displaced, before, after, changed = np.zeros((4, len(votes.leaders)), dtype=np.int32)
    vicinity, affected = empty_line(width, crowded), np.zeros(2, dtype=np.int64)
    return ScoringWorkspace(histogram, vicinity, votes, displaced, before, after, changed, affected)


@lean_kernel
def score_members(
    workspace: ScoringWorkspace, line: Line, k: int, scores: Int32s, cancelled: NDArray[np.uint8]
) -> None:
    """Score the members that follow the first K + 1 slots of a line, and add them to the histogram.

    As many are scored as `scores` has room for. At least K + 1 more slots must follow them.
    """
    votes, done = workspace.votes, 0
    while done < len(scores) and not cancelled[0]:
        count = min(max(2 * k, _SHORTEST_SEGMENT), len(scores) - done)
        count_votes(line, k + 1 + done, count, k, len(line.keys), votes)
        for index in range(count):
            score = score_under(votes.leaders[index], votes.labels[index])
            scores[at(done + index)] = score
            tally(workspace.histogram, votes.categories[index], score, int64(1))
        done += count


@step
def _affected_on_side(vicinity: Line, k: int, side: int) -> int:
    """Count the members on the left (−1) or the right (+1) that have the new object in their windows."""
    middle, reached, unsure = k + 1, 0, k
    left, right = min(middle, middle + side * middle), max(middle, middle + side * middle)
    while unsure:
        stride = (unsure + 1) >> 1
        slot = middle + side * (reached + stride)
        prefers_new = right_is_nearer(vicinity, left, slot, right) == (side < 0)
        reached += stride * (prefers_new & (vicinity.labels[at(slot)] != NO_LABEL))
        unsure -= stride
    return reached


@step
def _score_with(votes: Votes, index: int, voter: int) -> int:
    """Return an affected member's score if the new object votes for the label `voter`."""
    raised = np.int32(votes.standings[at(voter), at(index)] + ONE_VOTE)
    leader: int = np.maximum(votes.leaders[at(index)], raised)
    return score_under(leader, votes.labels[at(index)])


@step
def _find_displaced(workspace: ScoringWorkspace, first: int, count: int, k: int) -> None:
    """Find whom the new object displaces from each window: the nearer of the two members just outside it."""
    vicinity, starts, displaced = workspace.vicinity, workspace.votes.starts, workspace.displaced
    # As one loop, this would be compiled to a branch that is mispredicted half of the time.
    for index in range(count):
        displaced[index] = right_is_nearer(vicinity, starts[index] - 1, first + index, starts[index] + k + 1)
    for index in range(count):
        displaced[index] = vicinity.labels[at(starts[index] - 1 + displaced[index] * (k + 2))]


@step
def _score_without(workspace: ScoringWorkspace, count: int) -> None:
    """Find each affected member's score without the new object, by giving the displaced vote back."""
    votes, before = workspace.votes, workspace.before
    for index in range(whole_lanes(count)):
        before[index] = 0
    for label in range(len(votes.standings)):
        for index in range(whole_lanes(count)):
            returned = ONE_VOTE * (workspace.displaced[index] == np.int32(label))
            before[index] = max(before[index], np.int32(votes.standings[label, index] + returned))
    for index in range(whole_lanes(count)):
        before[index] = score_under(before[index], votes.labels[index])


@lean_kernel
def meet(workspace: ScoringWorkspace, k: int) -> None:
    """Count the votes around the new object in the workspace's vicinity, whatever its label may be."""
    vicinity, votes = workspace.vicinity, workspace.votes
    vicinity.labels[k + 1] = vicinity.categories[k + 1] = NO_LABEL
    first = k + 1 - _affected_on_side(vicinity, k, int64(-1))
    count = k + 2 + _affected_on_side(vicinity, k, int64(1)) - first
    workspace.affected[0], workspace.affected[1] = first, count
    count_votes(vicinity, first, count, k, k + 1, votes)
    _find_displaced(workspace, first, count, k)
    _score_without(workspace, count)


@step
def new_index(workspace: ScoringWorkspace, k: int) -> int:
    """Return the index of the new object in the affected segment."""
    return int(k + 1 - workspace.affected[0])


@step
def _new_score(workspace: ScoringWorkspace, k: int, label: int) -> int:
    return score_under(workspace.votes.leaders[at(new_index(workspace, k))], label)


@step
def _crossings(workspace: ScoringWorkspace, label: int, category: int, score: int) -> tuple[int, int]:
    """Return how the affected members change the counts of stranger and of tied scores.

    The new object has this label, category and score, and the histogram still has the members' old scores.
    """
    votes, threshold = workspace.votes, np.int32(score)
    stranger, tied = np.int32(0), np.int32(0)
    for index in range(whole_lanes(workspace.affected[1])):
        rival = votes.categories[index] == np.int32(category)
        before, after = workspace.before[index], _score_with(votes, index, label)
        stranger = np.int32(stranger + (rival & (after > threshold)) - (rival & (before > threshold)))
        tied = np.int32(tied + (rival & (after == threshold)) - (rival & (before == threshold)))
    return int(stranger), int(tied)


@lean_kernel
def fill_p_values(
    workspace: ScoringWorkspace, k: int, tau: float, categories: Ints, census: Ints, p_values: Floats
) -> None:
    """Fill in each label's p-value for the object last met. `categories` has its category under each."""
    for label, category in enumerate(categories):
        score = _new_score(workspace, k, label)
        stranger, tied = stranger_and_tied(workspace.histogram, category, score, k)
        more_stranger, more_tied = _crossings(workspace, label, category, score)
        size = size_of(census, category) + 1
        p_values[label] = p_value(stranger + more_stranger, tied + more_tied + 1, tau, size)


@step
def _list_changes(workspace: ScoringWorkspace, label: int, count: int) -> int:
    """List those of the first `count` affected members whose scores change, and return their number.

    Making the list first spares `learn` a branch for each member.
    """
    for index in range(whole_lanes(count)):
        workspace.after[index] = _score_with(workspace.votes, index, label)
    changes = 0
    for index in range(count):
        workspace.changed[at(changes)] = index
        changes += (workspace.after[index] != workspace.before[index]) & (
            workspace.votes.labels[index] != NO_LABEL
        )
    return changes


@lean_kernel
def learn(workspace: ScoringWorkspace, k: int, label: int, category: int, end: int) -> None:
    """Update the histogram for the object last met, now that its label is known.

    Only the vicinity's slots before `end` are updated, for a histogram that does not yet cover the whole bag.
    """
    count = min(workspace.affected[1], end - workspace.affected[0])
    for index in workspace.changed[: _list_changes(workspace, label, count)]:
        theirs = workspace.votes.categories[at(index)]
        tally(workspace.histogram, theirs, workspace.before[at(index)], int64(-1))
        tally(workspace.histogram, theirs, workspace.after[at(index)], int64(1))
    if new_index(workspace, k) < count:
        tally(workspace.histogram, category, _new_score(workspace, k, label), int64(1))


@lean_kernel
def fill_scores(workspace: ScoringWorkspace, k: int, label: int, scores: Int32s) -> None:
    """Fill in the scores of the affected segment, the new object's included, if it has this label."""
    for index in range(len(scores)):
        scores[index] = _score_with(workspace.votes, index, label)
    scores[new_index(workspace, k)] = _new_score(workspace, k, label)
