"""What the Labels and Groups pages share: a run beside its *twin*, which has one switch the other way."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QHideEvent

from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.experiment import Experiment
from tcmviz.gui.panels.calibration.base import AuditPanel
from tcmviz.gui.panels.pins import symbol_of
from tcmviz.gui.plotting.painting import GLYPHS, Symbol
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import percent, shortened
from tcmviz.workbench.audit import Audit, give_up_twin, twin_of

Measurement = Callable[[CalibrationStats, int], Floats | None]
"""Gives a run's value for each label or group up to a trial, or None if it has other labels or groups."""


class Twin(NamedTuple):
    experiment: Experiment
    is_on: bool
    """Whether the switch is on in the run on screen, and so off in the twin."""
    own_name: str
    """What the legend calls the run on screen. `name` is what it calls the twin."""
    name: str


def by_label_twin(experiment: Experiment) -> Twin:
    predictor, names = experiment.predictor, ("ordinary", "by label")
    if experiment.by_group:
        names = ("by group", "by both")
    switched = experiment.but(predictor=predictor.but(by_label=not predictor.by_label))
    return Twin(switched, predictor.by_label, names[predictor.by_label], names[not predictor.by_label])


def by_group_twin(experiment: Experiment, column: str) -> Twin:
    """Return the twin with calibration by `column` switched the other way.

    If the run is calibrated by some other column, the twin is calibrated by `column` instead.
    """

    def name(by_group: str) -> str:
        if by_group:
            return f"by {shortened(by_group, 13)}"
        return "by label only" if experiment.predictor.by_label else "ordinary"

    is_on = experiment.by_group == column
    switched = experiment.but(by_group="" if is_on else column)
    return Twin(switched, is_on, name(experiment.by_group), name(switched.by_group))


class OtherRun(NamedTuple):
    title: str
    symbol: Symbol
    values: Floats


class TwinPanel(AuditPanel):
    """Bars for the run on screen, with a ring on each for its twin, and a mark for each pinned run."""

    has_remark = True

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            give_up_twin(self.bench)

    def other_runs(self, audit: Audit, twin: Twin | None, measure: Measurement) -> list[OtherRun]:
        """Return the values of the twin, once it is ready, and of the pinned runs that can be compared."""
        runs: list[tuple[str, Symbol, CalibrationStats, int]] = []
        if twin and (stats := twin_of(self.bench, audit, twin.experiment)):
            runs.append((twin.name, "ring", stats, audit.view.scored))
        runs += [(other.title, symbol_of(other.run), other.stats, other.scored) for other in audit.overlays]
        measured = ((title, symbol, measure(stats, trial)) for title, symbol, stats, trial in runs)
        return [OtherRun(title, symbol, values) for title, symbol, values in measured if values is not None]

    def mark_other_runs(
        self, others: list[OtherRun], shown: list[int], places: Ints, measured: str, *, lying: bool
    ) -> list[tuple[str, str, str]]:
        """Mark the values of the `shown` labels or groups at `places`, and return the legend's entries."""
        size = 9 if len(shown) <= 12 else 6
        for index, (title, symbol, values) in enumerate(others):
            beside = places + 0.2 - 0.4 * index / max(len(others) - 1, 1)
            x, y = (values[shown], beside) if lying else (beside, values[shown])
            self.plot.points(x, y, self.look.ink, size, symbol, name=f"{measured}, {title}")
        return [(GLYPHS[symbol], self.look.ink, shortened(title, 16)) for title, symbol, _ in others]

    def before_and_after(self, audit: Audit, twin: Twin, figure: Callable[[CalibrationStats], str]) -> str:
        """Write a figure without the switch and with it, as in "15.8% ordinary, 20.9% by job"."""
        parts = [f"{figure(audit.stats)} {twin.own_name}"]
        if not audit.view.trace.is_large:
            stats = twin_of(self.bench, audit, twin.experiment)
            parts.insert(int(not twin.is_on), f"{figure(stats) if stats else '…'} {twin.name}")
        return ", ".join(parts)

    def price_in_uncertainty(self, audit: Audit, twin: Twin) -> str:
        delta, trial = audit.view.delta, audit.view.scored
        return self.before_and_after(
            audit, twin, lambda stats: percent(stats.run_counts.counts(delta).uncertain.at(trial) / trial)
        )


def highest_of(others: list[OtherRun], shown: list[int], least: float) -> float:
    """Return how far an axis must reach to show the other runs, which is at least `least`."""
    return float(np.fmax.reduce(np.concatenate([[least], *(other.values[shown] for other in others)])))
