"""The verdict on a run: what the checks found, in words, and what could be done about it.

The window calls `verdict_of` with whatever its workers have finished, and tries the cures in the background.
A command or a script can wait, and uses `RunChecks`.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tcmviz.analysis.calibration.checks import Check, capital_text, flagged_at
from tcmviz.analysis.calibration.file_order import FileOrder, check_file_order
from tcmviz.analysis.calibration.model import ModelVerdict, model_verdict
from tcmviz.analysis.calibration.neglect import NeglectedGroup, neglected_group, neglected_label
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.suggestions import MOST_RESTARTS, Findings, Suggestion, suggestions_for
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.groups import Groups
from tcmviz.engine.cost import seconds_a_seed
from tcmviz.engine.online import run_in_steps
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, level, percent
from tcmviz.theory.promises import calibration, is_shuffled_table

LABELS_TO_TELL = 30
SECONDS_FOR_CURES = 2.0
"""The time that a command may spend on second runs. Theirs is guessed, so that load changes no output."""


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
    """The caveats, in sentences."""
    to_mend: Findings
    """The findings for which `suggestions_for` may have a cure."""
    model: ModelVerdict | None = None
    """The verdict on the model's own probabilities, if there is a model. All else is about the regions."""
    suggestions: tuple[Suggestion, ...] = ()
    """The cures that help, with their prices. `RunChecks` fills them in."""

    @property
    def flagged(self) -> bool:
        """Whether a check fails, or a group that the user has asked about is missed far too often."""
        return bool(self.failed or (self.neglected_group and self.neglected_group.alarming))

    def __str__(self) -> str:
        cures = (f"{each.cure}: {each.effect}." for each in self.suggestions)
        return " ".join([self.finding, *self.notes, *cures, *([str(self.model)] if self.model else [])])


class RunChecks:
    """The checks of a finished run, for a caller who can wait for the further runs that they need."""

    def __init__(
        self,
        trace: Trace,
        progress: Progress,
        groups: Groups | None = None,
        seconds: float = SECONDS_FOR_CURES,
    ) -> None:
        """`seconds` is roughly how long all the second runs together, which price the cures, may take."""
        self._groups, self._seconds_left = groups, seconds
        self.stats, self.file_order = CalibrationStats(RunCounts(trace)), check_file_order(trace, progress)
        self._cured: dict[Experiment, CalibrationStats | None] = {}

    def verdict(self, delta: float, progress: Progress) -> Verdict:
        stats, trials = self.stats, len(self.stats.trace)
        verdict = verdict_of(stats, delta, trials, self.file_order, self._groups)
        cured_run = partial(self._cured_run, progress=progress)
        return replace(verdict, suggestions=suggestions_for(verdict.to_mend, stats, delta, trials, cured_run))

    def alarms(self, verdict: Verdict) -> list[str]:
        """Return a sentence for each reason why `--check` should stop a pipeline."""
        found = [verdict.finding] if verdict.flagged else []
        bias = teacher_bias(self.stats.trace)
        if bias.outside_the_run or (bias.tests and verdict.to_mend.teacher):
            found.append(str(bias))
        # A shuffled run passes whatever the rows are like, so their own order has to speak for them.
        return [*found, verdict.to_mend.hidden_drift] if verdict.to_mend.hidden_drift else found

    def _cured_run(self, cured: Experiment, progress: Progress) -> CalibrationStats | None:
        if cured not in self._cured:
            if (seconds := seconds_a_seed([cured])) > self._seconds_left:
                return None
            self._seconds_left -= seconds
            self._cured[cured] = self._run(cured, progress)
        return self._cured[cured]

    def _run(self, cured: Experiment, progress: Progress) -> CalibrationStats | None:
        """Make a second run. One that tries restarting is given up as soon as that is seen not to fit."""
        tries_restart = cured.predictor.restart and not self.stats.trace.experiment.predictor.restart
        for trace in run_in_steps(cured, progress, self.stats.trace.stream):
            if tries_restart and len(trace.restarts) > MOST_RESTARTS:
                return None
        return CalibrationStats(RunCounts(trace))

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
    groups: Groups | None = None,
) -> Verdict:
    """Judge a run up to this trial.

    `file_order` is None for a distribution, and for a table until its own order has been tested. `groups`
    are those that the user has asked about. By default they are the ones that the run calibrates, if any.
    """
    experiment, learned = _so_far(stats.trace.experiment, trial), int(stats.feedback.learned(trial))
    flags = flagged_at(stats, delta, np.array([trial]))
    rung, shuffled = tuple(check for check in Check if flags[check]), is_shuffled_table(experiment)
    faults = ", ".join(_fault(stats, check, delta, trial) for check in rung)
    bias = teacher_bias(stats.trace)
    misleads = bias.misleads(experiment)
    culprit = _culprit(experiment, file_order) if misleads else "Evidence against i.i.d."
    evidence = f"{culprit}: {faults}." if rung else ""
    # The adaptive level does not rest on i.i.d. data, so it fails only by errors that it cannot see.
    failed = tuple(check for check in rung if check is Check.ERROR_COUNT or not experiment.adapt)
    errors, in_band = _errors_in_words(stats, delta, trial) if trial else ("", False)
    groups = groups or stats.trace.stream.calibrated_groups(experiment)
    group = neglected_group(stats, groups, delta, trial)
    if failed:
        unseen = f"The adaptive level cannot see the errors whose labels do not come: {errors}."
        finding = unseen if experiment.adapt else evidence
    elif group and group.alarming:
        finding = str(group)
    elif trial:
        opening = "No check fails" if learned >= LABELS_TO_TELL else "Too few labels to tell"
        opening = "The teacher looks at the data, though no alarm rings" if misleads else opening
        rows = " on shuffled rows" if shuffled else ""
        finding = (
            f"With the adaptive level{rows}, {errors}." if experiment.adapt else f"{opening}{rows}: {errors}."
        )
    else:
        finding = "No trials yet, so nothing to check."

    promise, neglected = calibration(experiment), neglected_label(stats, delta, trial)
    if experiment.adapt:
        notes = [f"{promise.text}."] if promise.standing == "void" else []
        notes += _on_the_adaptive_level(stats, delta, trial, has_drifted=bool(set(rung) - set(failed)))
    else:
        notes = [] if promise.holds else [f"{promise.text}."]
    if (misleads or bias.outside_the_run) and not any(bias.how in note for note in notes):
        notes.insert(0, str(bias))
    if group:
        notes.append(f"Over all trials: {errors}." if finding == str(group) else str(group))
    if shuffled:
        # A shift, or a teacher who looks, can make even shuffled rows fail.
        effect = "hides any drift in the rows" if experiment.shift or misleads else "makes passing automatic"
        notes.append(f"Shuffling {effect}; {file_order or 'the order of the file is not tested yet'}.")
    elif file_order and file_order.drifts and file_order.time_name and not rung:
        notes.append(f"But a separate test finds drift: {file_order}.")
    if neglected:
        notes.append(neglected)
    if experiment.predictor.deterministic and not experiment.adapt:
        notes.append("Too few errors are expected of the deterministic TCM.")

    may_drift = shuffled and (file_order is None or file_order.suspect)
    reassuring = (
        in_band
        and learned >= LABELS_TO_TELL
        and (promise.standing != "void" if experiment.adapt else promise.holds)
        and not (failed or neglected or group or may_drift or misleads or bias.outside_the_run)
    )
    hidden = f"The rows seem to drift: {file_order}." if shuffled and file_order and file_order.drifts else ""
    to_mend = Findings(evidence, str(bias) if misleads else "", neglected, group, hidden)
    if (model := model_verdict(stats, delta, trial)) and model.accused:
        reassuring = False  # A reader would take a tick for the model's.
    return Verdict(
        failed,
        group,
        reassuring,
        finding,
        _checked(trial, learned, experiment.adapt),
        tuple(notes),
        to_mend,
        model,
    )


def _culprit(experiment: Experiment, file_order: FileOrder | None) -> str:
    """Say what to blame for a failed check under a teacher who looks, who can make i.i.d. data fail any."""
    if not experiment.broken_assumption:
        return "The teacher is at fault, not the data"
    if file_order is None or experiment.shift or not experiment.keeps_own_order:
        return "The teacher or the data is at fault"
    # The table's own order is tested under the ideal teacher, which tells the two causes apart.
    if file_order.suspect:
        return "The teacher looks, and the data drifts too"
    return "The teacher seems at fault, not the data"


def _so_far(experiment: Experiment, trial: int) -> Experiment:
    """Leave out a shift that has not happened by this trial."""
    return experiment.but(shift=None) if experiment.shift and trial < experiment.shift.trial else experiment


def _on_the_adaptive_level(stats: CalibrationStats, delta: float, trial: int, has_drifted: bool) -> list[str]:
    """Say exactly what the adaptive level promises, and how far one stretch has strayed from that average."""
    adaptive = stats.trace.adaptive
    if not (trial and adaptive and adaptive.known[trial]):
        return ["The level moves only when a label is revealed."]
    low, high = map(percent, adaptive.promised_range(delta, trial))
    labels = counted(int(adaptive.known[trial]), "revealed label")
    notes = [f"On any data it misses {low} to {high} of the {labels}. It promises only that average."]
    if has_drifted:
        stretch, worst = counted(min(stats.stretch, trial), "trial"), stats.worst_stretch(delta, trial)
        notes.append(f"The p-values are not i.i.d., and the worst {stretch} had {percent(worst)} errors.")
    return notes


def _checked(trial: int, learned: int, adapts: bool) -> str:
    if adapts:
        return "The level steers the error count, so the band and the check on that count do not apply."
    if not trial:
        return "To check: the error count, and the p-values' uniformity, independence and martingale."
    if not learned:
        return "Checked only the error count: no label has been revealed."
    p_values = counted(learned, "feedback p-value")
    return f"Checked the error count, and the uniformity, independence and martingale of {p_values}."


def _errors_in_words(stats: CalibrationStats, delta: float, trial: int) -> tuple[str, bool]:
    """Describe the number of errors, and say whether it is as promised."""
    errors = stats.run_counts.counts(delta).errors.at(trial)
    words = f"{counted(errors, 'error')} ({percent(errors / trial)}) at δ = {level(delta)}"
    if adaptive := stats.trace.adaptive:
        # While the bound is wider than δ itself, it promises too little to reassure.
        reach = float(adaptive.bound(delta, trial))
        return words, abs(errors / trial - delta) <= reach <= min(delta, 1 - delta)
    low, high = stats.run_counts.band.limits(delta, trial)
    band = "the 95% band" if stats.run_counts.band.exact else "this teacher's ≈95% band"
    as_promised = errors <= high and (errors >= low or stats.trace.experiment.predictor.deterministic)
    if as_promised:
        place = f"inside {band}" if errors >= low else "fewer than δ·n, as expected"
    else:
        place = f"{'below' if errors < low else 'above'} {band}, but short of an alarm"
    return f"{words}, {place}", bool(as_promised)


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
