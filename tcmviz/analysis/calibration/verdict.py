"""What the checks found, in words."""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.calibration.checks import Check, flagged_at
from tcmviz.analysis.calibration.evidence import capital_text
from tcmviz.analysis.calibration.ledger import Ledger
from tcmviz.experiment import Experiment
from tcmviz.teachers.promises import promise
from tcmviz.wording import counted, level, percent

_LABELS_TO_TELL = 30


@dataclass(frozen=True)
class Verdict:
    failed: tuple[Check, ...]
    reassuring: bool
    """No check fails, there were enough labels for one to, and no assumption is known to be broken."""
    finding: str
    checked: str
    notes: tuple[str, ...]

    @property
    def flagged(self) -> bool:
        return bool(self.failed)


def verdict_of(ledger: Ledger, significance: float, trial: int) -> Verdict:
    experiment, learned = ledger.trace.experiment, int(ledger.feedback.learned(trial))
    flags = flagged_at(ledger, significance, np.array([trial]))
    failed = tuple(check for check in Check if flags[check])
    broken = _broken_by(experiment, trial)
    if failed:
        faults = ", ".join(_fault(ledger, check, significance, trial) for check in failed)
        finding = f"Evidence against i.i.d.: {faults}."
    elif trial:
        opening = "No check fails" if learned >= _LABELS_TO_TELL else "Too few labels to tell"
        finding = f"{opening}: {_errors_in_words(ledger, significance, trial)}."
    else:
        finding = "No trials yet, so nothing to check."
    notes = _notes(experiment)
    if broken:
        notes.insert(0, f"{'Likely cause' if failed else 'No guarantee, though'}: {broken}.")
    reassuring = not failed and not broken and learned >= _LABELS_TO_TELL
    return Verdict(failed, reassuring, finding, _checked(trial, learned), tuple(notes))


def _broken_by(experiment: Experiment, trial: int) -> str:
    if experiment.shift and trial < experiment.shift.trial:
        experiment = experiment.but(shift=None)
    return "" if experiment.cured_by_label else experiment.broken_assumption


def _checked(trial: int, learned: int) -> str:
    if not trial:
        return "To check: the error count, and the p-values' uniformity, independence and martingale."
    if not learned:
        return "Checked only the error count: no label has been revealed."
    p_values = counted(learned, "feedback p-value")
    return f"Checked the error count, and the uniformity, independence and martingale of {p_values}."


def _errors_in_words(ledger: Ledger, significance: float, trial: int) -> str:
    errors = ledger.tally.counts(significance).errors.at(trial)
    low, high = ledger.tally.band.limits(significance, trial)
    band = "the 95% band" if ledger.tally.band.exact else "this teacher's ≈95% band"
    if low <= errors <= high:
        place = f"inside {band}"
    elif errors < low and ledger.trace.experiment.predictor.deterministic:
        place = "fewer than δ·n, as expected"
    else:
        place = f"{'below' if errors < low else 'above'} {band}, but short of an alarm"
    return f"{counted(errors, 'error')} ({percent(errors / trial)}) at δ = {level(significance)}, {place}"


def _fault(ledger: Ledger, check: Check, significance: float, trial: int) -> str:
    learned = ledger.feedback.learned(trial)
    match check:
        case Check.ERROR_COUNT:
            rate = ledger.tally.counts(significance).errors.at(trial) / trial
            return f"too {'many' if rate > significance else 'few'} errors ({percent(rate)})"
        case Check.MARTINGALE:
            return f"martingale peak {capital_text(float(ledger.feedback.peaks[learned]))}"
        case Check.UNIFORMITY:
            return "uneven p-values"
        case Check.INDEPENDENCE:
            repeats, chances = ledger.repeats(significance).upto(learned)
            return f"errors repeat too {'often' if repeats > significance * chances else 'seldom'}"


def _notes(experiment: Experiment) -> list[str]:
    notes = []
    if experiment.predictor.deterministic:
        notes.append("Too few errors are expected of the deterministic TCM.")
    if not promise(experiment.teacher).calibrated:
        notes.append("Theorem 1 does not cover this teacher: the rate may stray from δ.")
    return notes
