"""Finds a label, or a group that the user has asked about, that is missed far more often than δ.

The ordinary TCM promises δ only over all trials, so such a label or group is no evidence against i.i.d. But a
user who names a column wants δ for each of its groups, and so a group can raise an alarm.
"""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.calibration.checks import discount_at, rate_evidence
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.data.groups import Groups
from tcmviz.engine.online import LOG10_ALARM
from tcmviz.support.arrays import Bools, Ints
from tcmviz.text.wording import counted, named, percent

# In a long run any difference is significant, so a rate must also be this much of δ above δ to be named.
_WORTH_NAMING = 0.5


@dataclass(frozen=True)
class NeglectedGroup:
    """The worst of the groups whose joint ≈95% interval lies above δ. Printing it gives a sentence."""

    column: str
    name: str
    errors: int
    trials: int
    alarming: bool
    """Whether it rings the alarm. If every group errs at δ, that happens in about 1% of runs at most."""
    others: int
    """How many more groups are missed as clearly."""

    def __str__(self) -> str:
        how = "far too often" if self.alarming else "more often than δ"
        more = f" So {'is' if self.others == 1 else 'are'} {counted(self.others, 'other group')}."
        return (
            f"The group {named(self.name)} of {named(self.column)} is missed {how}: on "
            f"{self.errors:,} of its {counted(self.trials, 'trial')} ({percent(self.errors / self.trials)})."
            f"{more if self.others else ''}"
        )


def worst_label(stats: CalibrationStats, delta: float, trial: int) -> int | None:
    """Return the label that is missed most, if that is clearly more often than δ."""
    if not trial:
        return None
    table = stats.outcomes(delta, trial)
    clear = _clearly_above(stats, table.errors, table.trials, delta)
    return int(np.argmax(clear * table.errors / np.maximum(table.trials, 1))) if clear.any() else None


def neglected_label(stats: CalibrationStats, delta: float, trial: int) -> str:
    """Return a sentence on the `worst_label`, or nothing if there is none."""
    if (worst := worst_label(stats, delta, trial)) is None:
        return ""
    table, name = stats.outcomes(delta, trial), named(stats.trace.label_names[worst])
    return f"{name} is missed on {percent(table.errors[worst] / table.trials[worst])} of its trials."


def neglected_group(
    stats: CalibrationStats, groups: Groups | None, delta: float, trial: int
) -> NeglectedGroup | None:
    """Return the group that is missed most, if that is clearly more often than δ.

    The alarm is the bet on the error count, placed on each group with an equal share of one stake. So it can
    follow a playhead, as the four checks can.
    """
    if not (groups and trial):
        return None
    trials, errors, *_ = stats.by_group(groups, delta, trial)
    if not (clear := _clearly_above(stats, errors, trials, delta)).any():
        return None
    discount = discount_at(stats, delta, np.array([trial]))
    evidence = rate_evidence(errors / discount, trials / discount, delta, too_many_only=True)
    alarming = clear & (evidence >= LOG10_ALARM + np.log10(len(groups.names)))
    suspects = alarming if alarming.any() else clear
    worst = int(np.argmax(suspects * errors / np.maximum(trials, 1)))
    counts = int(errors[worst]), int(trials[worst])
    return NeglectedGroup(
        groups.column, groups.names[worst], *counts, bool(alarming.any()), int(suspects.sum()) - 1
    )


def _clearly_above(stats: CalibrationStats, errors: Ints, trials: Ints, delta: float) -> Bools:
    """Mark the labels or groups whose rate is well above δ, with a joint interval that lies above it too."""
    low, _ = stats.joint_intervals(errors, trials, delta)
    return (low > delta) & (errors > (delta + _WORTH_NAMING * min(delta, 1 - delta)) * trials)
