"""Plays a run of the vote on the line. Start at `_take_steps`, near the end.

All the examples are sorted beforehand, and the bag is a bit for each slot that says whether it is present.
Learning an example sets its bit, and the members around a new object are the nearest bits that are set.
"""

from typing import Any, NamedTuple

import numba  # noqa: F401 (two threads can deadlock if a submodule is the first part of it to be imported)
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from tcmviz.predictors.line.order import Line, SortedExamples, copy_slot, empty_line
from tcmviz.predictors.line.scoring import (
    ScoringWorkspace,
    fill_p_values,
    learn,
    meet,
    new_workspace,
    score_members,
)
from tcmviz.predictors.measure import Learner, Output, RunInput, Steps
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote_arithmetic import Int32s, empty_census, enrol, fill_even_p_values
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.compiled import at, int64, lean_kernel, step
from tcmviz.support.progress import Progress

_BITS = 6  # A word of `_Presence` covers 2⁶ slots, and a page covers 2⁶ words.
_LAST = (1 << _BITS) - 1


class _Presence(NamedTuple):
    """Says which slots of a padded line hold members or blanks."""

    words: Ints
    """A bit for each slot, 64 to a word."""
    occupied: Bools
    """For each page of 64 words, whether any bit is set, so that a search can skip an empty page."""


def _only_blanks(length: int, blanks: int) -> _Presence:
    """Make an empty bag on a padded line of this length. Its blanks are present, so every search ends."""
    pages = length // 64**2 + 1
    present = np.zeros(pages * 64**2, dtype=np.bool_)
    present[:blanks] = present[length - blanks : length] = True
    words = np.packbits(present, bitorder="little").view("<i8")
    return _Presence(words, np.count_nonzero(words.reshape(pages, 64), axis=1) > 0)


@step
def _mark_present(presence: _Presence, slot: int) -> None:
    presence.words[at(slot >> _BITS)] |= 1 << (slot & _LAST)
    presence.occupied[at(slot >> 2 * _BITS)] = True


@step
def _next_word(presence: _Presence, word: int, side: int) -> int:
    """Return the next word to the left (−1) or the right (+1) that is not on an empty page."""
    word += side
    while not presence.occupied[at(word >> _BITS)]:
        word = (word | _LAST) + 1 if side > 0 else (word & ~_LAST) - 1
    return word


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_typing: Any, bits: Any) -> Any:
    """Count the bits that are set.

    The processor has an instruction for this, but numba has no name for it.
    """
    return bits(bits), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@step
def _copy_present(line: Line, presence: _Presence, slot: int, target: Line, first: int, count: int) -> None:
    """Copy the next `count` present slots, from `slot` on, into `target`, starting at its slot `first`."""
    word, end = slot >> _BITS, first + count
    bits = presence.words[at(word)] & (-1 << (slot & _LAST))
    while True:
        stop = min(first + _count_ones(bits), end)
        for target_slot in range(at(first), at(stop)):
            copy_slot(line, (word << _BITS) + trailing_zeros(bits), target, int64(target_slot))
            bits &= bits - 1
        if stop == end:
            return
        first, word = stop, _next_word(presence, word, int64(1))
        bits = presence.words[at(word)]


@step
def _present_before(presence: _Presence, slot: int, count: int) -> int:
    """Go back `count` present slots from this one, and return the slot that is reached."""
    word = slot >> _BITS
    bits = presence.words[at(word)] & ~(-1 << (slot & _LAST))
    while _count_ones(bits) < count:
        count -= _count_ones(bits)
        word = _next_word(presence, word, int64(-1))
        bits = presence.words[at(word)]
    for _ in range(_count_ones(bits) - count):
        bits &= bits - 1
    return int((word << _BITS) + trailing_zeros(bits))


class _LineInput(NamedTuple):
    """A run's input, with all its examples on a padded line."""

    line: Line
    blanks: int
    """The number of blanks at each end of the line. `slot_of` does not count them."""
    slot_of: Ints
    tau: Floats
    smoothed: bool
    groups: Ints
    category_table: Ints
    k_by_bag_size: Ints


class _Learned(NamedTuple):
    """What has been learned so far, and scratch space for learning more."""

    presence: _Presence
    census: Ints
    counters: Ints
    """The number of known examples, and the K for which the workspace's histogram holds."""
    packed: Line
    """Scratch space: the members without the gaps between them."""
    scores: Int32s
    """Scratch space: the scores of those members."""
    feedback_row: Floats
    """Scratch space: the p-values of an example that is learned late."""


@step
def _start_epoch(
    inputs: _LineInput,
    learned: _Learned,
    workspace: ScoringWorkspace,
    k: int,
    known: int,
    cancelled: NDArray[np.uint8],
) -> None:
    """Score every member with a new K, and make the histogram afresh."""
    _copy_present(
        inputs.line, learned.presence, inputs.blanks - k - 1, learned.packed, int64(0), known + 2 * k + 2
    )
    for category in range(len(workspace.histogram)):
        for column in range(workspace.histogram.shape[1]):
            workspace.histogram[category, column] = 0
    score_members(workspace, learned.packed, k, learned.scores[:known], cancelled)
    learned.counters[1] = k


@step
def _meet_example(
    inputs: _LineInput, presence: _Presence, workspace: ScoringWorkspace, k: int, example: int
) -> None:
    """Copy an example and the members around it into the vicinity, and count the votes there."""
    slot = inputs.blanks + inputs.slot_of[example]
    leftmost = _present_before(presence, slot, k + 1)
    _copy_present(inputs.line, presence, leftmost, workspace.vicinity, int64(0), k + 1)
    _copy_present(inputs.line, presence, slot, workspace.vicinity, k + 2, k + 1)
    copy_slot(inputs.line, slot, workspace.vicinity, k + 1)
    meet(workspace, k)


@step
def _fill_row(
    learned: _Learned, workspace: ScoringWorkspace, k: int, tau: float, categories: Ints, p_values: Floats
) -> None:
    """Fill in each label's p-value for the example last met, whether or not there are K members to vote."""
    if k <= learned.counters[0]:
        fill_p_values(workspace, k, tau, categories, learned.census, p_values)
    else:
        fill_even_p_values(learned.census, categories, tau, p_values)


@lean_kernel
def _take_steps(
    inputs: _LineInput,
    learned: _Learned,
    workspace: ScoringWorkspace,
    steps: Steps,
    output: Output,
    cancelled: NDArray[np.uint8],
) -> None:
    """Predict and learn as each step says, and fill in `output`. Stop early once `cancelled` is set."""
    for index, example in enumerate(steps.examples):
        predicts, learns, known = steps.predicts[index], steps.learns[index], learned.counters[0]
        if not (predicts or learns):
            continue
        k, categories = inputs.k_by_bag_size[known + 1], inputs.category_table[inputs.groups[example]]
        if k <= known and k != learned.counters[1]:
            _start_epoch(inputs, learned, workspace, k, known, cancelled)
        if cancelled[0]:
            return
        if k <= known:
            _meet_example(inputs, learned.presence, workspace, k, example)
        row = output.p_values[example]
        if predicts:
            _fill_row(learned, workspace, k, inputs.tau[example] * inputs.smoothed, categories, row)
        if not learns:
            continue
        if not (predicts and inputs.smoothed):
            row = learned.feedback_row
            _fill_row(learned, workspace, k, inputs.tau[example], categories, row)
        slot = inputs.blanks + inputs.slot_of[example]
        label = int64(inputs.line.labels[slot])
        output.feedback[example] = row[label]
        if k <= known:
            learn(workspace, k, label, categories[label], 2 * k + 3)
        _mark_present(learned.presence, slot)
        enrol(learned.census, categories[label], label)
        learned.counters[0] += 1


class LineLearner(Learner):
    """Holds the arrays of one run, and hands them to `_take_steps`."""

    def __init__(self, ordered: SortedExamples, schedule: Schedule, inputs: RunInput, output: Output) -> None:
        examples, categories = inputs.examples, inputs.categories
        ks = schedule.table(len(inputs.may_join) + 1)
        largest_k = int(ks.max(where=ks < np.arange(len(ks)), initial=1))
        blanks, smoothed, self._output = largest_k + 1, bool(inputs.smoothed), output
        line = ordered.line_for(examples, categories).padded(blanks)
        self._inputs = _LineInput(
            line, blanks, ordered.slot_of, inputs.tau, smoothed, categories.groups, categories.table, ks
        )
        self._no_members = _only_blanks(len(line.keys), blanks)
        self._learned = _Learned(
            presence=_only_blanks(len(line.keys), blanks),
            census=empty_census(categories.count),
            counters=np.zeros(2, dtype=np.int64),
            packed=empty_line(len(line.keys), line.crowded),
            scores=np.empty(len(examples), dtype=np.int32),
            feedback_row=np.empty(examples.label_count),
        )
        self._workspace = new_workspace(largest_k, examples.label_count, categories.count, line.crowded)

    def advance(self, steps: Steps, progress: Progress) -> None:
        _take_steps(self._inputs, self._learned, self._workspace, steps, self._output, progress.flag)
        progress.check()

    def reset(self, training: Ints, progress: Progress) -> None:
        learned = self._learned
        learned.presence.words[:], learned.presence.occupied[:] = self._no_members
        learned.census[:] = learned.counters[:] = 0
