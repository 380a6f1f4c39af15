"""Cures for what the checks find, each with its price as measured by a second run on the same examples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.groups import can_calibrate
from tcmviz.data.groups import Groups
from tcmviz.experiment import Experiment
from tcmviz.text.wording import percent
from tcmviz.theory.promises import by_group_would_help, by_label_would_help

CuredRun = Callable[[Experiment], CalibrationStats | None]
"""Gives the finished run of an experiment on the same examples, or None if the caller cannot wait for it."""


@dataclass(frozen=True)
class Price:
    """The share of uncertain regions and the mean size of a region, without a cure and with it."""

    uncertain_before: float
    uncertain_after: float
    mean_size_before: float
    mean_size_after: float


@dataclass(frozen=True)
class Suggestion:
    reason: str
    """The finding that calls for this cure, as a sentence."""
    cure: str
    """What the cure would do, as a sentence without its full stop."""
    options: tuple[str, ...]
    """The words to add to the command line."""
    experiment: Experiment
    """The present experiment with the cure applied."""
    price: Price | None
    """None if the cured experiment has not been run, as while the window is still at work on it."""
    many_labels: bool = False
    """Whether there are more than two labels, so that the size of an uncertain region matters too."""

    def __str__(self) -> str:
        if (price := self.price) is None:
            return f"{self.reason} {self.cure}, usually at the price of larger regions."
        after, before = percent(price.uncertain_after), percent(price.uncertain_before)
        cost = f"uncertain regions would go from {before} to {after}"
        if self.many_labels:
            cost += f", and the mean size from {price.mean_size_before:.2f} to {price.mean_size_after:.2f}"
        return f"{self.reason} {self.cure}; {cost}."


def calibrate_by_label(
    reason: str, stats: CalibrationStats, delta: float, trial: int, cured_run: CuredRun
) -> Suggestion | None:
    """Suggest the cure for a label that is missed too often, unless it is in use or would promise nothing."""
    experiment = stats.trace.experiment
    if not by_label_would_help(experiment):
        return None
    cured = experiment.but(predictor=experiment.predictor.but(by_label=True))
    price = _price(stats, cured_run(cured), delta, trial)
    cure, many_labels = "Calibrating by label would even that out", len(stats.trace.label_names) > 2
    return Suggestion(reason, cure, ("--by-label",), cured, price, many_labels)


def calibrate_by_group(
    reason: str, groups: Groups, stats: CalibrationStats, delta: float, trial: int, cured_run: CuredRun
) -> Suggestion | None:
    """Suggest the cure for a group that is missed too often, unless it is in use or would promise nothing."""
    experiment, column = stats.trace.experiment, groups.column
    if not by_group_would_help(experiment, column) or not can_calibrate(stats.trace.stream, groups):
        return None
    cured = experiment.but(by_group=column)
    price = _price(stats, cured_run(cured), delta, trial)
    cure, many_labels = "Calibrating each group would even that out", len(stats.trace.label_names) > 2
    return Suggestion(reason, cure, ("--by-group", column), cured, price, many_labels)


def _price(
    present: CalibrationStats, cured: CalibrationStats | None, delta: float, trial: int
) -> Price | None:
    if cured is None:
        return None
    shares_by_size = np.array([each.errors_by_size(delta, trial)[1] for each in (present, cured)]) / trial
    uncertain, mean_size = (
        shares_by_size[:, 2:].sum(axis=1),
        shares_by_size @ np.arange(shares_by_size.shape[1]),
    )
    return Price(*uncertain.tolist(), *mean_size.tolist())
