"""What the checks found, in words."""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.band import joint_intervals
from tcmviz.analysis.calibration.checks import Check, flagged_at
from tcmviz.analysis.calibration.evidence import capital_text
from tcmviz.analysis.calibration.file_order import FileOrder
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.data.sources import Known
from tcmviz.experiment import Experiment
from tcmviz.text.wording import counted, level, percent, shortened
from tcmviz.theory.promises import calibration, cure_for_uneven_labels

_LABELS_TO_TELL = 30
# In a long run any difference is significant, so a label must also be this much of δ above δ to be named.
_WORTH_NAMING = 0.5


@dataclass(frozen=True)
class Verdict:
    failed: tuple[Check, ...]
    reassuring: bool
    """Enough labels were checked, the errors are in their band, and there is nothing to warn of."""
    finding: str
    checked: str
    notes: tuple[str, ...]

    @property
    def flagged(self) -> bool:
        return bool(self.failed)


def verdict_of(
    stats: CalibrationStats, significance: float, trial: int, file_order: FileOrder | None = None
) -> Verdict:
    """`file_order` is None for a distribution, and for a table while its own order is being tested."""
    experiment, learned = _so_far(stats.trace.experiment, trial), int(stats.feedback.learned(trial))
    flags = flagged_at(stats, significance, np.array([trial]))
    failed = tuple(check for check in Check if flags[check])
    shuffled = experiment.order == "shuffled" and not isinstance(experiment.source, Known)
    errors, in_band = _errors_in_words(stats, significance, trial) if trial else ("", False)
    if failed:
        faults = ", ".join(_fault(stats, check, significance, trial) for check in failed)
        finding = f"Evidence against i.i.d.: {faults}."
    elif trial:
        opening = "No check fails" if learned >= _LABELS_TO_TELL else "Too few labels to tell"
        finding = f"{opening}{' on shuffled rows' * shuffled}: {errors}."
    else:
        finding = "No trials yet, so nothing to check."
    promise, neglected = calibration(experiment), _neglected_label(stats, significance, trial)
    notes = [
        "" if promise.holds else f"{promise.text}.",
        f"Shuffling makes passing automatic; {file_order or 'the order of the file is being tested'}."
        * shuffled,
        neglected,
        "Too few errors are expected of the deterministic TCM." * experiment.predictor.deterministic,
    ]
    drifts = shuffled and (file_order is None or file_order.suspect)
    reassuring = (
        in_band and learned >= _LABELS_TO_TELL and promise.holds and not (failed or neglected or drifts)
    )
    return Verdict(failed, reassuring, finding, _checked(trial, learned), tuple(filter(None, notes)))


def _so_far(experiment: Experiment, trial: int) -> Experiment:
    return experiment.but(shift=None) if experiment.shift and trial < experiment.shift.trial else experiment


def _checked(trial: int, learned: int) -> str:
    if not trial:
        return "To check: the error count, and the p-values' uniformity, independence and martingale."
    if not learned:
        return "Checked only the error count: no label has been revealed."
    p_values = counted(learned, "feedback p-value")
    return f"Checked the error count, and the uniformity, independence and martingale of {p_values}."


def _errors_in_words(stats: CalibrationStats, significance: float, trial: int) -> tuple[str, bool]:
    """And whether their number is as promised."""
    errors = stats.run_counts.counts(significance).errors.at(trial)
    low, high = stats.run_counts.band.limits(significance, trial)
    band = "the 95% band" if stats.run_counts.band.exact else "this teacher's ≈95% band"
    as_promised = errors <= high and (errors >= low or stats.trace.experiment.predictor.deterministic)
    if as_promised:
        place = f"inside {band}" if errors >= low else "fewer than δ·n, as expected"
    else:
        place = f"{'below' if errors < low else 'above'} {band}, but short of an alarm"
    words = f"{counted(errors, 'error')} ({percent(errors / trial)}) at δ = {level(significance)}, {place}"
    return words, bool(as_promised)


def _neglected_label(stats: CalibrationStats, significance: float, trial: int) -> str:
    """A sentence on the label that is missed most, if that is clearly more often than δ."""
    if not trial:
        return ""
    table, trace = stats.outcomes(significance, trial), stats.trace
    low, _ = joint_intervals(
        table.errors, table.trials, float(stats.run_counts.band.inflation(significance, trial))
    )
    rates = table.errors / np.maximum(table.trials, 1)
    excess = _WORTH_NAMING * min(significance, 1 - significance)
    clear = (low > significance) & (rates > significance + excess)
    if not clear.any():
        return ""
    worst = int(np.argmax(rates * clear))
    name, cure = shortened(trace.label_names[worst], 24), cure_for_uneven_labels(trace.experiment)
    return f"“{name}” is missed on {percent(rates[worst])} of its trials{cure}."


def _fault(stats: CalibrationStats, check: Check, significance: float, trial: int) -> str:
    learned = stats.feedback.learned(trial)
    match check:
        case Check.ERROR_COUNT:
            rate = stats.run_counts.counts(significance).errors.at(trial) / trial
            return f"too {'many' if rate > significance else 'few'} errors ({percent(rate)})"
        case Check.MARTINGALE:
            return f"martingale peak {capital_text(float(stats.feedback.peaks[learned]))}"
        case Check.UNIFORMITY:
            return "uneven p-values"
        case Check.INDEPENDENCE:
            repeats, chances = stats.repeats(significance).upto(learned)
            return f"errors repeat too {'often' if repeats > significance * chances else 'seldom'}"
