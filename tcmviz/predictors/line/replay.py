"""The predict-and-learn loop over examples that are all at hand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.arrays import Floats, Ints, read_only
from tcmviz.compiled import int64, lean_kernel, step
from tcmviz.predictors.base import Course, Output
from tcmviz.predictors.line.layout import Layout
from tcmviz.predictors.line.order import NO_LABEL, Line, copy_slot, empty_line
from tcmviz.predictors.line.presence import Presence, admit, copy_present, only_blanks, present_before
from tcmviz.predictors.line.scoring import Desk, fill_p_values, learn, meet, new_desk, sweep
from tcmviz.predictors.voting import Int32s, even_p_value
from tcmviz.progress import Progress
from tcmviz.schedules import Schedule

_VOTES_IN_A_CHUNK = 5_000_000


class _Script(NamedTuple):
    """A course, with its examples on a padded line."""

    line: Line
    blanks: int
    slot_of: Ints
    tau: Floats
    taught: Ints
    smoothed: bool
    k_by_bag_size: Ints


class _Memory(NamedTuple):
    """What has been learned."""

    presence: Presence
    label_sizes: Ints
    tallied_k: Ints
    """One number: the K for which the desk's histogram holds."""
    packed: Line
    """Room for the members without the gaps between them."""
    scores: Int32s
    """Room for their scores."""
    feedback_row: Floats
    """Room for the p-values of an example that is learned late."""


@step
def _start_epoch(
    script: _Script, memory: _Memory, desk: Desk, k: int, known: int, cancelled: NDArray[np.uint8]
) -> None:
    copy_present(
        script.line, memory.presence, script.blanks - k - 1, memory.packed, int64(0), known + 2 * k + 2
    )
    for group in range(len(desk.histogram)):
        for column in range(desk.histogram.shape[1]):
            desk.histogram[group, column] = 0
    sweep(desk, memory.packed, k, memory.scores[:known], cancelled)
    memory.tallied_k[0] = k


@step
def _visit(script: _Script, presence: Presence, desk: Desk, k: int, example: int) -> None:
    slot = script.blanks + script.slot_of[example]
    leftmost = present_before(presence, slot, k + 1)
    copy_present(script.line, presence, leftmost, desk.vicinity, int64(0), k + 1)
    copy_present(script.line, presence, slot, desk.vicinity, k + 2, k + 1)
    copy_slot(script.line, slot, desk.vicinity, k + 1)
    desk.vicinity.labels[k + 1] = NO_LABEL
    meet(desk, k)


@step
def _judge(memory: _Memory, desk: Desk, k: int, known: int, tau: float, p_values: Floats) -> None:
    if k <= known:
        fill_p_values(desk, k, tau, memory.label_sizes, known, p_values)
    else:
        for label in range(len(p_values)):
            p_values[label] = even_p_value(memory.label_sizes, label, tau, desk.by_label)


@lean_kernel
def _run_trials(
    script: _Script,
    memory: _Memory,
    desk: Desk,
    trials: tuple[int, int],
    known: int,
    output: tuple[Floats, Floats],
    cancelled: NDArray[np.uint8],
) -> None:
    p_values, feedback = output
    for trial in range(trials[0], trials[1]):
        k, taught = script.k_by_bag_size[known + 1], script.taught[trial]
        if k <= known and k != memory.tallied_k[0]:
            _start_epoch(script, memory, desk, k, known, cancelled)
        if cancelled[0]:
            return
        if k <= known:
            _visit(script, memory.presence, desk, k, trial)
        row = p_values[trial]
        _judge(memory, desk, k, known, script.tau[trial] * script.smoothed, row)
        if taught < 0:
            continue
        if k <= known and taught != trial:
            _visit(script, memory.presence, desk, k, taught)
        if taught != trial or not script.smoothed:
            row = memory.feedback_row
            _judge(memory, desk, k, known, script.tau[taught], row)
        slot = script.blanks + script.slot_of[taught]
        label = int64(script.line.labels[slot])
        feedback[trial] = row[label]
        if k <= known:
            learn(desk, k, label, 2 * k + 3)
        admit(memory.presence, slot)
        memory.label_sizes[label] += 1
        known += 1


def replay_line(
    layout: Layout, schedule: Schedule, course: Course, output: Output, progress: Progress, chunk: int | None
) -> Iterator[int]:
    count, label_count = len(course.examples), course.examples.label_count
    largest_bag = int(np.count_nonzero(course.taught[:-1] >= 0)) + 1
    ks = schedule.table(largest_bag)
    largest_k = int(ks.max(where=ks < np.arange(len(ks)), initial=1))
    line = layout.line.padded(largest_k + 1)
    tau, taught = read_only(np.ascontiguousarray(course.tau)), read_only(np.ascontiguousarray(course.taught))
    script = _Script(line, largest_k + 1, layout.slot_of, tau, taught, bool(course.smoothed), ks)
    memory = _Memory(
        presence=only_blanks(len(line.keys), script.blanks),
        label_sizes=np.zeros(label_count, dtype=np.int64),
        tallied_k=np.zeros(1, dtype=np.int64),
        packed=empty_line(len(line.keys), line.crowded),
        scores=np.empty(count, dtype=np.int32),
        feedback_row=np.empty(label_count),
    )
    desk = new_desk(largest_k, label_count, course.by_label, line.crowded)
    chunk = chunk or max(_VOTES_IN_A_CHUNK // ((largest_k + 10) * (label_count + 2)), 1)
    for first in range(0, count, chunk):
        trials, known = (first, min(first + chunk, count)), int(memory.label_sizes.sum())
        _run_trials(script, memory, desk, trials, known, (output.p_values, output.feedback), progress.flag)
        progress.check()
        yield trials[1]
