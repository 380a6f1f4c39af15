"""The predict-and-learn loop over examples that are all at hand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.line.order import NO_LABEL, Line, copy_slot, empty_line
from tcmviz.predictors.line.presence import Presence, admit, copy_present, only_blanks, present_before
from tcmviz.predictors.line.scoring import ScoringWorkspace, fill_p_values, learn, meet, new_workspace, sweep
from tcmviz.predictors.line.sorting import SortedExamples
from tcmviz.predictors.measure import Output, ReplayInput
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote_arithmetic import Int32s, even_p_value
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.compiled import int64, lean_kernel, step
from tcmviz.support.progress import Progress

_VOTES_IN_A_CHUNK = 5_000_000


class _LineInput(NamedTuple):
    """A replay's input, with its examples on a padded line."""

    line: Line
    blanks: int
    slot_of: Ints
    tau: Floats
    taught: Ints
    smoothed: bool
    k_by_bag_size: Ints


class _Learned(NamedTuple):
    """What has been learned."""

    presence: Presence
    label_sizes: Ints
    tallied_k: Ints
    """One number: the K for which the workspace's histogram holds."""
    packed: Line
    """Room for the members without the gaps between them."""
    scores: Int32s
    """Room for their scores."""
    feedback_row: Floats
    """Room for the p-values of an example that is learned late."""


@step
def _start_epoch(
    inputs: _LineInput,
    learned: _Learned,
    workspace: ScoringWorkspace,
    k: int,
    known: int,
    cancelled: NDArray[np.uint8],
) -> None:
    copy_present(
        inputs.line, learned.presence, inputs.blanks - k - 1, learned.packed, int64(0), known + 2 * k + 2
    )
    for group in range(len(workspace.histogram)):
        for column in range(workspace.histogram.shape[1]):
            workspace.histogram[group, column] = 0
    sweep(workspace, learned.packed, k, learned.scores[:known], cancelled)
    learned.tallied_k[0] = k


@step
def _visit(inputs: _LineInput, presence: Presence, workspace: ScoringWorkspace, k: int, example: int) -> None:
    slot = inputs.blanks + inputs.slot_of[example]
    leftmost = present_before(presence, slot, k + 1)
    copy_present(inputs.line, presence, leftmost, workspace.vicinity, int64(0), k + 1)
    copy_present(inputs.line, presence, slot, workspace.vicinity, k + 2, k + 1)
    copy_slot(inputs.line, slot, workspace.vicinity, k + 1)
    workspace.vicinity.labels[k + 1] = NO_LABEL
    meet(workspace, k)


@step
def _judge(
    learned: _Learned, workspace: ScoringWorkspace, k: int, known: int, tau: float, p_values: Floats
) -> None:
    if k <= known:
        fill_p_values(workspace, k, tau, learned.label_sizes, known, p_values)
    else:
        for label in range(len(p_values)):
            p_values[label] = even_p_value(learned.label_sizes, label, tau, workspace.by_label)


@lean_kernel
def _run_trials(
    inputs: _LineInput,
    learned: _Learned,
    workspace: ScoringWorkspace,
    trials: tuple[int, int],
    known: int,
    output: tuple[Floats, Floats],
    cancelled: NDArray[np.uint8],
) -> None:
    p_values, feedback = output
    for trial in range(trials[0], trials[1]):
        k, taught = inputs.k_by_bag_size[known + 1], inputs.taught[trial]
        if k <= known and k != learned.tallied_k[0]:
            _start_epoch(inputs, learned, workspace, k, known, cancelled)
        if cancelled[0]:
            return
        if k <= known:
            _visit(inputs, learned.presence, workspace, k, trial)
        row = p_values[trial]
        _judge(learned, workspace, k, known, inputs.tau[trial] * inputs.smoothed, row)
        if taught < 0:
            continue
        if k <= known and taught != trial:
            _visit(inputs, learned.presence, workspace, k, taught)
        if taught != trial or not inputs.smoothed:
            row = learned.feedback_row
            _judge(learned, workspace, k, known, inputs.tau[taught], row)
        slot = inputs.blanks + inputs.slot_of[taught]
        label = int64(inputs.line.labels[slot])
        feedback[trial] = row[label]
        if k <= known:
            learn(workspace, k, label, 2 * k + 3)
        admit(learned.presence, slot)
        learned.label_sizes[label] += 1
        known += 1


def replay_line(
    ordered: SortedExamples,
    schedule: Schedule,
    inputs: ReplayInput,
    output: Output,
    progress: Progress,
    chunk: int | None,
) -> Iterator[int]:
    count, label_count = len(inputs.examples), inputs.examples.label_count
    largest_bag = int(np.count_nonzero(inputs.taught[:-1] >= 0)) + 1
    ks = schedule.table(largest_bag)
    largest_k = int(ks.max(where=ks < np.arange(len(ks)), initial=1))
    line = ordered.line.padded(largest_k + 1)
    tau, taught = read_only(np.ascontiguousarray(inputs.tau)), read_only(np.ascontiguousarray(inputs.taught))
    on_line = _LineInput(line, largest_k + 1, ordered.slot_of, tau, taught, bool(inputs.smoothed), ks)
    learned = _Learned(
        presence=only_blanks(len(line.keys), on_line.blanks),
        label_sizes=np.zeros(label_count, dtype=np.int64),
        tallied_k=np.zeros(1, dtype=np.int64),
        packed=empty_line(len(line.keys), line.crowded),
        scores=np.empty(count, dtype=np.int32),
        feedback_row=np.empty(label_count),
    )
    workspace = new_workspace(largest_k, label_count, inputs.by_label, line.crowded)
    chunk = chunk or max(_VOTES_IN_A_CHUNK // ((largest_k + 10) * (label_count + 2)), 1)
    for first in range(0, count, chunk):
        trials, known = (first, min(first + chunk, count)), int(learned.label_sizes.sum())
        _run_trials(
            on_line, learned, workspace, trials, known, (output.p_values, output.feedback), progress.flag
        )
        progress.check()
        yield trials[1]
