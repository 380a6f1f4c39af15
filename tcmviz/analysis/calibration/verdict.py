"""The verdict on a run: what the checks found, in words, and which findings a cure might mend.

Start at `verdict_of`. It runs nothing, so the window can call it on every frame.
"""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.band import FEWEST_TO_TELL
from tcmviz.analysis.calibration.checks import Check, capital_text, flagged_at
from tcmviz.analysis.calibration.file_order import FileOrder
from tcmviz.analysis.calibration.model import ModelVerdict, model_verdict
from tcmviz.analysis.calibration.neglect import NeglectedGroup, neglected_group, neglected_label
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.suggestions import Findings, Suggestion
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.groups import Groups
from tcmviz.experiment import Experiment
from tcmviz.text.wording import counted, level, percent
from tcmviz.theory.promises import calibration, is_shuffled_table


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
    case = _Case(stats, delta, trial, file_order, groups)
    return Verdict(
        case.failed,
        case.group,
        case.is_reassuring(),
        case.finding(),
        _checked(trial, case.learned, case.experiment.adapt),
        tuple(case.notes()),
        case.to_mend(),
        case.model,
    )


class _Case:
    """All that is known of a run at one δ and trial. Each method gives one part of the `Verdict`."""

    def __init__(
        self,
        stats: CalibrationStats,
        delta: float,
        trial: int,
        file_order: FileOrder | None,
        groups: Groups | None,
    ) -> None:
        self.stats, self.delta, self.trial, self.file_order = stats, delta, trial, file_order
        self.experiment = experiment = _so_far(stats.trace.experiment, trial)
        self.promise, self.is_shuffled = calibration(experiment), is_shuffled_table(experiment)
        self.learned = int(stats.feedback.learned(trial))
        self.errors, self.is_in_band = _errors_in_words(stats, delta, trial) if trial else ("", False)

        flags = flagged_at(stats, delta, np.array([trial]))
        self.rung = tuple(check for check in Check if flags[check])
        # The adaptive level does not rest on i.i.d. data, so it fails only by errors that it cannot see.
        self.failed = tuple(each for each in self.rung if each is Check.ERROR_COUNT or not experiment.adapt)

        self.bias = teacher_bias(stats.trace)
        self.teacher_misleads = self.bias.misleads(experiment)
        groups = groups or stats.trace.stream.calibrated_groups(experiment)
        self.group = neglected_group(stats, groups, delta, trial)
        self.label = neglected_label(stats, delta, trial)
        self.model = model_verdict(stats, delta, trial)

    def finding(self) -> str:
        if self.failed and self.experiment.adapt:
            return f"The adaptive level cannot see the errors whose labels do not come: {self.errors}."
        if self.failed:
            return self._evidence()
        if self.group and self.group.alarming:
            return str(self.group)
        if not self.trial:
            return "No trials yet, so nothing to check."
        rows = " on shuffled rows" if self.is_shuffled else ""
        if self.experiment.adapt:
            return f"With the adaptive level{rows}, {self.errors}."
        if self.teacher_misleads:
            return f"The teacher looks at the data, though no alarm rings{rows}: {self.errors}."
        opening = "No check fails" if self.learned >= FEWEST_TO_TELL else "Too few labels to tell"
        return f"{opening}{rows}: {self.errors}."

    def _evidence(self) -> str:
        """Name each check whose alarm has rung, and what is to blame. Return "" if none has."""
        faults = ", ".join(_fault(self.stats, check, self.delta, self.trial) for check in self.rung)
        culprit = "Evidence against i.i.d."
        if self.teacher_misleads:
            culprit = _culprit(self.experiment, self.file_order)
        return f"{culprit}: {faults}." if faults else ""

    @property
    def _lacks_promise(self) -> bool:
        return self.promise.standing == "void" if self.experiment.adapt else not self.promise.holds

    @property
    def _bias_matters(self) -> bool:
        return self.teacher_misleads or self.bias.outside_the_run

    def notes(self) -> list[str]:
        notes = [f"{self.promise.text}."] if self._lacks_promise else []
        if self.experiment.adapt:
            has_drifted = self.rung != self.failed
            notes += _on_the_adaptive_level(self.stats, self.delta, self.trial, has_drifted)
        if self._bias_matters and not any(self.bias.how in note for note in notes):
            notes.insert(0, str(self.bias))
        if self.group:
            is_the_finding = self.group.alarming and not self.failed
            notes.append(f"Over all trials: {self.errors}." if is_the_finding else str(self.group))
        notes += [self._on_the_order(), self.label]
        if self.experiment.predictor.deterministic and not self.experiment.adapt:
            notes.append("Too few errors are expected of the deterministic TCM.")
        return [note for note in notes if note]

    def _on_the_order(self) -> str:
        """Say what the test of a table's own order adds to this run, if anything."""
        order = self.file_order
        if self.is_shuffled:
            # A shift, or a teacher who looks, can make even shuffled rows fail.
            can_fail = self.experiment.shift or self.teacher_misleads
            effect = "hides any drift in the rows" if can_fail else "makes passing automatic"
            return f"Shuffling {effect}; {order or 'the order of the file is not tested yet'}."
        if order and order.drifts and order.time_name and not self.rung:
            return f"But a separate test finds drift: {order}."
        return ""

    def is_reassuring(self) -> bool:
        may_drift = self.is_shuffled and (self.file_order is None or self.file_order.suspect)
        # The regions may be sound around an accused model, but a reader would take a tick for the model's.
        is_accused = self.model and self.model.accused
        has_fault = self.failed or self.label or self.group or is_accused
        has_doubt = may_drift or self._lacks_promise or self._bias_matters or self.learned < FEWEST_TO_TELL
        return self.is_in_band and not (has_fault or has_doubt)

    def to_mend(self) -> Findings:
        hides_drift = self.is_shuffled and self.file_order and self.file_order.drifts
        return Findings(
            drift=self._evidence(),
            teacher=str(self.bias) if self.teacher_misleads else "",
            label=self.label,
            group=self.group,
            hidden_drift=f"The rows seem to drift: {self.file_order}." if hides_drift else "",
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
        return words, adaptive.reassures(delta, errors, trial)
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
