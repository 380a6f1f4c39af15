"""The verdict on a run: what the checks found, in words, and what could be done about it.

The window calls `verdict_of` with whatever its workers have finished. A command or a script can wait, and
uses `RunChecks`.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tcmviz.analysis.calibration.checks import Check, capital_text, flagged_at
from tcmviz.analysis.calibration.file_order import FileOrder, check_file_order
from tcmviz.analysis.calibration.model import ModelVerdict, model_verdict
from tcmviz.analysis.calibration.neglect import NeglectedGroup, neglected_group, neglected_label
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.suggestions import (
    CuredRun,
    Suggestion,
    calibrate_by_group,
    calibrate_by_label,
)
from tcmviz.analysis.counts import RunCounts
from tcmviz.data.groups import Groups
from tcmviz.engine.online import run
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, level, percent
from tcmviz.theory.promises import calibration, is_shuffled_table

_LABELS_TO_TELL = 30


@dataclass(frozen=True)
class Verdict:
    """What the checks say of a run, at one δ and up to one trial. Printing it gives all its sentences."""

    failed: tuple[Check, ...]
    neglected_group: NeglectedGroup | None
    """The worst missed of the groups that the user has asked about, if it is missed clearly more than δ."""
    reassuring: bool
    """Whether enough labels were checked, the errors are in their band, and there is nothing to warn of."""
    finding: str
    """The verdict in one sentence."""
    checked: str
    """A sentence on what was checked."""
    notes: tuple[str, ...]
    """The caveats, in sentences. They include the words of each suggestion."""
    suggestions: tuple[Suggestion, ...]
    model: ModelVerdict | None = None
    """The verdict on the model's own probabilities, if there is a model. All else is about the regions."""

    @property
    def flagged(self) -> bool:
        """Whether a check fails, or a group that the user has asked about is missed far too often."""
        return bool(self.failed or (self.neglected_group and self.neglected_group.alarming))

    def __str__(self) -> str:
        return " ".join([self.finding, *self.notes, *([str(self.model)] if self.model else [])])


class RunChecks:
    """The checks of a finished run, for a caller who can wait for the further runs that they need."""

    def __init__(self, trace: Trace, progress: Progress, groups: Groups | None = None) -> None:
        self._groups = groups
        self.stats, self.file_order = CalibrationStats(RunCounts(trace)), check_file_order(trace, progress)
        self._cured: dict[Experiment, CalibrationStats] = {}

    def verdict(self, delta: float, progress: Progress) -> Verdict:
        cured_run = partial(self._cured_run, progress=progress)
        return verdict_of(self.stats, delta, len(self.stats.trace), self.file_order, cured_run, self._groups)

    def alarms(self, verdict: Verdict) -> list[str]:
        """Return a sentence for each reason why `--check` should stop a pipeline."""
        found = [verdict.finding] if verdict.flagged else []
        # A shuffled run passes whatever the rows are like, so their own order has to speak for them.
        if is_shuffled_table(self.stats.trace.experiment) and self.file_order and self.file_order.drifts:
            found.append(f"The rows seem to drift: {self.file_order}.")
        return found

    def _cured_run(self, cured: Experiment, progress: Progress) -> CalibrationStats:
        if cured not in self._cured:
            self._cured[cured] = CalibrationStats(RunCounts(run(cured, progress, self.stats.trace.stream)))
        return self._cured[cured]

    @property
    def drift(self) -> str:
        """Where the martingale's alarm rings, in the run or in the table's own order; else nothing."""
        if self.file_order and self.file_order.drifts:
            return str(self.file_order)
        trial = self.stats.feedback.first_reached()
        return f"the alarm rings at trial {trial:,}" if trial else ""


def verdict_of(
    stats: CalibrationStats,
    delta: float,
    trial: int,
    file_order: FileOrder | None = None,
    cured_run: CuredRun = lambda experiment: None,
    groups: Groups | None = None,
) -> Verdict:
    """Judge a run up to this trial.

    `file_order` is None for a distribution, and for a table until its own order has been tested. `cured_run`
    is asked for a second run only when there is a cure whose price must be measured. `groups` are those that
    the user has asked about. By default they are the ones that the run calibrates, if any.
    """
    experiment, learned = _so_far(stats.trace.experiment, trial), int(stats.feedback.learned(trial))
    flags = flagged_at(stats, delta, np.array([trial]))
    failed, shuffled = tuple(check for check in Check if flags[check]), is_shuffled_table(experiment)
    errors, in_band = _errors_in_words(stats, delta, trial) if trial else ("", False)
    groups = groups or stats.trace.stream.calibrated_groups(experiment)
    group = neglected_group(stats, groups, delta, trial)
    if failed:
        faults = ", ".join(_fault(stats, check, delta, trial) for check in failed)
        finding = f"Evidence against i.i.d.: {faults}."
    elif group and group.alarming:
        finding = str(group)
    elif trial:
        opening = "No check fails" if learned >= _LABELS_TO_TELL else "Too few labels to tell"
        finding = f"{opening}{' on shuffled rows' if shuffled else ''}: {errors}."
    else:
        finding = "No trials yet, so nothing to check."

    promise, neglected = calibration(experiment), neglected_label(stats, delta, trial)
    cure = calibrate_by_label(neglected, stats, delta, trial, cured_run) if neglected else None
    notes = [] if promise.holds else [f"{promise.text}."]
    group_cure = (
        calibrate_by_group(str(group), groups, stats, delta, trial, cured_run) if group and groups else None
    )
    if group:
        opening = f"Over all trials: {errors}." if finding == str(group) else str(group)
        notes.append(str(replace(group_cure, reason=opening)) if group_cure else opening)
    if shuffled:
        notes.append(
            f"Shuffling makes passing automatic; {file_order or 'the order of the file is not tested yet'}."
        )
    elif file_order and file_order.drifts and file_order.time_name and not failed:
        notes.append(f"But {file_order}.")
    if neglected:
        notes.append(str(cure or neglected))
    if experiment.predictor.deterministic:
        notes.append("Too few errors are expected of the deterministic TCM.")

    may_drift = shuffled and (file_order is None or file_order.suspect)
    reassuring = (
        in_band
        and learned >= _LABELS_TO_TELL
        and promise.holds
        and not (failed or neglected or group or may_drift)
    )
    suggestions = tuple(each for each in (group_cure, cure) if each)
    if (model := model_verdict(stats, delta, trial)) and model.accused:
        reassuring = False  # A reader would take a tick for the model's.
    return Verdict(
        failed, group, reassuring, finding, _checked(trial, learned), tuple(notes), suggestions, model
    )


def _so_far(experiment: Experiment, trial: int) -> Experiment:
    """Leave out a shift that has not happened by this trial."""
    return experiment.but(shift=None) if experiment.shift and trial < experiment.shift.trial else experiment


def _checked(trial: int, learned: int) -> str:
    if not trial:
        return "To check: the error count, and the p-values' uniformity, independence and martingale."
    if not learned:
        return "Checked only the error count: no label has been revealed."
    p_values = counted(learned, "feedback p-value")
    return f"Checked the error count, and the uniformity, independence and martingale of {p_values}."


def _errors_in_words(stats: CalibrationStats, delta: float, trial: int) -> tuple[str, bool]:
    """Describe the number of errors, and say whether it is as promised."""
    errors = stats.run_counts.counts(delta).errors.at(trial)
    low, high = stats.run_counts.band.limits(delta, trial)
    band = "the 95% band" if stats.run_counts.band.exact else "this teacher's ≈95% band"
    as_promised = errors <= high and (errors >= low or stats.trace.experiment.predictor.deterministic)
    if as_promised:
        place = f"inside {band}" if errors >= low else "fewer than δ·n, as expected"
    else:
        place = f"{'below' if errors < low else 'above'} {band}, but short of an alarm"
    words = f"{counted(errors, 'error')} ({percent(errors / trial)}) at δ = {level(delta)}, {place}"
    return words, bool(as_promised)


def _fault(stats: CalibrationStats, check: Check, delta: float, trial: int) -> str:
    learned = stats.feedback.learned(trial)
    match check:
        case Check.ERROR_COUNT:
            rate = stats.run_counts.counts(delta).errors.at(trial) / trial
            return f"too {'many' if rate > delta else 'few'} errors ({percent(rate)})"
        case Check.MARTINGALE:
            return f"martingale peak {capital_text(float(stats.feedback.peaks[learned]))}"
        case Check.UNIFORMITY:
            return "uneven p-values"
        case Check.INDEPENDENCE:
            repeats, chances = stats.repeats(delta).upto(learned)
            return f"errors repeat too {'often' if repeats > delta * chances else 'seldom'}"
