"""Cures for what the verdict finds, each with its price as measured on the same examples.

Start at `suggestions_for`. Each finding has a few cures that might fit. A cure is tried, and offered only if
it mends what was found. The adaptive level needs no second run, and every other cure does.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tcmviz.analysis.calibration.neglect import NeglectedGroup, neglected_group, worst_label
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.groups import can_calibrate, groups_of
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.teachers.lags import FixedLag
from tcmviz.teachers.laziness import ByChance
from tcmviz.teachers.looking import LabelLag
from tcmviz.teachers.teacher import IDEAL, Laziness, Teacher, how_it_looks, is_recorded, looks_at_regions
from tcmviz.teachers.timetable import NEVER
from tcmviz.text.wording import counted, level, named, percent, shortened
from tcmviz.theory.promises import by_group_would_help, by_label_would_help, calibration

Cure = Literal["adapt", "restart", "by-label", "by-group", "blind", "order"]
CuredRun = Callable[[Experiment], CalibrationStats | None]
"""Gives the finished run of an experiment on the same examples, or None if the caller cannot wait for it."""

MOST_RESTARTS = 1
"""A restart suits one jump. If the alarm rings again the data drifts, and restarting is a clumsy cure."""

# A cure mends an error rate if it leaves at most this share of its distance from δ. No cure can act before
# a burst of errors has begun, so more of that may be left.
_LEFT_OVER, _LEFT_OF_A_BURST = 0.5, 2 / 3
# It mends the regions if it leaves at most this share of their labels beyond the first.
_SMALLER = 0.8
# A random sample should hold about this many errors, or its own luck would set the error rate.
_ERRORS_IN_A_SAMPLE = 25


@dataclass(frozen=True)
class Findings:
    """What the verdict has found that a cure might mend. Each is a sentence, and empty if all is well."""

    drift: str = ""
    teacher: str = ""
    """That the teacher looks at the data."""
    label: str = ""
    group: NeglectedGroup | None = None
    hidden_drift: str = ""
    """That the rows drift in their own order, which this run has shuffled."""

    def __bool__(self) -> bool:
        return any((self.drift, self.teacher, self.label, self.group, self.hidden_drift))


@dataclass(frozen=True)
class Price:
    """What a cure changes, over the same trials and at the same δ. All but the sizes are shares of trials."""

    errors_before: float
    errors_after: float
    uncertain_before: float
    uncertain_after: float
    mean_size_before: float
    mean_size_after: float
    worst: str
    """The trials that fare worst, in words: a label, a group, or each run's worst stretch."""
    worst_errors_before: float
    worst_errors_after: float

    def __str__(self) -> str:
        def change(before: float, after: float) -> str:
            return f"{percent(before)} → {percent(after)}"

        return (
            f"errors {change(self.errors_before, self.errors_after)}, "
            f"{self.worst} {change(self.worst_errors_before, self.worst_errors_after)}; "
            f"uncertain {change(self.uncertain_before, self.uncertain_after)}, "
            f"mean size {self.mean_size_before:.2f} → {self.mean_size_after:.2f}"
        )


@dataclass(frozen=True)
class Suggestion:
    """One cure for one finding. Printing it gives the finding, the cure and its price."""

    reason: str
    """The finding that calls for this cure, as a sentence."""
    kind: Cure
    cure: str
    """What to do, in a few words that suit a button."""
    options: tuple[str, ...]
    """The words to add to the command line."""
    experiment: Experiment
    """The present experiment with the cure applied."""
    price: Price | None = None
    """None if the second run was too slow to wait for. Only a cure that is proved to work is then offered.

    The suggestion to run the rows unshuffled has no price either: it shows the drift, and does not cure it.
    """

    @property
    def effect(self) -> str:
        """The price in words, without a full stop."""
        if self.kind == "order":
            return "that shows how many errors the drift causes, and which cure fits"
        return str(self.price or "the price needs a second, slow run, and is usually larger regions")

    def __str__(self) -> str:
        return f"{self.reason} {self.cure}: {self.effect}."


def suggestions_for(
    findings: Findings, stats: CalibrationStats, delta: float, trial: int, cured_run: CuredRun
) -> tuple[Suggestion, ...]:
    """Return the cures that mend these findings in the first `trial` trials, the most fitting first.

    `cured_run` is asked for a second run only when there is a finding that it might mend.
    """
    offered: dict[Cure, Suggestion] = {}
    for suggestion in _Trier(stats, delta, trial, cured_run).cures(findings) if trial else ():
        if suggestion:
            offered.setdefault(suggestion.kind, suggestion)
    return tuple(offered.values())


_Worst = tuple[str, Callable[[CalibrationStats], float]]
"""The words for the trials that fare worst, and a function that gives their error rate in a run."""


@dataclass(frozen=True)
class _Trier:
    """Tries cures on one run. Each method returns its cure if that helps, and otherwise None."""

    stats: CalibrationStats
    delta: float
    trial: int
    cured_run: CuredRun

    @property
    def _experiment(self) -> Experiment:
        return self.stats.trace.experiment

    @property
    def _stretch(self) -> int:
        """The number of trials in a stretch, which is all of them early in a run."""
        return min(self.stats.stretch, self.trial)

    def cures(self, findings: Findings) -> Iterator[Suggestion | None]:
        if findings.hidden_drift:
            order = "time" if self._experiment.source.facts.time_name else "file"
            words, unshuffled = f"Run in {order} order", self._experiment.but(order=order)
            yield Suggestion(findings.hidden_drift, "order", words, ("--order", order), unshuffled)
        if findings.teacher:
            # A level or an alarm that followed this teacher's labels would be misled by them too.
            yield self._blind_teacher(findings.teacher)
            if not looks_at_regions(self._experiment.teacher):
                yield self._by_label_for_all(findings.teacher, is_of_teacher=True)
            if how_it_looks(self._experiment.teacher):  # A log's teacher may be only one of its faults.
                return
        if findings.drift:
            if _labels_change_in_share(self.stats.trace, self.trial):
                yield self._by_label_for_all(findings.drift)
            yield self._restart(findings.drift)
            yield self._adapt(findings.drift)
        if findings.group:
            yield self._by_group(findings.group)
        if findings.label:
            yield self._by_label(findings.label)

    def _adapt(self, reason: str) -> Suggestion | None:
        if self._experiment.adapt:
            return None
        cured = CalibrationStats(RunCounts(self.stats.trace.adapted(), self.stats.run_counts.band))
        price = self._price(cured, self._worst_stretch())
        suggestion = Suggestion(
            reason, "adapt", "Adapt the level", ("--adapt",), cured.trace.experiment, price
        )
        return suggestion if self._mends_errors(price) else None

    def _restart(self, reason: str) -> Suggestion | None:
        experiment, alarm = self._experiment, self.stats.feedback.first_reached()
        if experiment.predictor.restart or not alarm or alarm >= self.trial:
            return None
        restarting = experiment.but(predictor=experiment.predictor.but(restart=True))
        cured = self.cured_run(restarting)
        if cured is None or sum(each < self.trial for each in cured.trace.restarts) > MOST_RESTARTS:
            return None
        price = self._price(cured, self._worst_stretch())
        is_smaller = price.mean_size_after - 1 < _SMALLER * (price.mean_size_before - 1)
        helps = self._mends_errors(price) or (is_smaller and not self._spoils_errors(price))
        return (
            Suggestion(reason, "restart", "Restart at the alarm", ("--restart",), restarting, price)
            if helps
            else None
        )

    def _by_label_for_all(self, reason: str, *, is_of_teacher: bool = False) -> Suggestion | None:
        """Try calibrating by label where only the labels' shares are at fault, in the data or in the bag."""
        if (suggestion := self._calibrating_by_label(reason)) is None:
            return None
        cured = self.cured_run(suggestion.experiment)
        if cured is None:
            is_proved = calibration(suggestion.experiment).standing != "void"
            return suggestion if is_proved and not is_recorded(self._experiment.teacher) else None
        # If anything else is at fault too, the ranks within each label still ring the alarm.
        alarm, price = cured.feedback.first_reached(), self._price(cured, self._worst_stretch())
        # A teacher who starves one label of examples makes that cure valid, but no better than the fault.
        is_better = self._mends_errors(price) if is_of_teacher else not self._spoils_errors(price)
        helps = is_better and not (alarm and alarm <= self.trial)
        return replace(suggestion, price=price) if helps else None

    def _by_label(self, reason: str) -> Suggestion | None:
        label = worst_label(self.stats, self.delta, self.trial)
        if label is None or (suggestion := self._calibrating_by_label(reason)) is None:
            return None
        if (cured := self.cured_run(suggestion.experiment)) is None:
            return suggestion if by_label_would_help(self._experiment) else None

        def rate(stats: CalibrationStats) -> float:
            table = stats.outcomes(self.delta, self.trial)
            return float(table.errors[label] / table.trials[label])

        price = self._price(cured, (f"for {named(self.stats.trace.label_names[label])}", rate))
        is_even = worst_label(cured, self.delta, self.trial) is None
        return replace(suggestion, price=price) if is_even and self._mends_worst(price) else None

    def _calibrating_by_label(self, reason: str) -> Suggestion | None:
        predictor = self._experiment.predictor
        if predictor.by_label:
            return None
        cured = self._experiment.but(predictor=predictor.but(by_label=True))
        return Suggestion(reason, "by-label", "Calibrate by label", ("--by-label",), cured)

    def _by_group(self, found: NeglectedGroup) -> Suggestion | None:
        stream, column = self.stats.trace.stream, found.column
        groups = groups_of(stream, column)
        if self._experiment.by_group == column or not can_calibrate(stream, groups):
            return None
        words, experiment = f"Calibrate by {shortened(column, 16)}", self._experiment.but(by_group=column)
        suggestion = Suggestion(str(found), "by-group", words, ("--by-group", column), experiment)
        if (cured := self.cured_run(experiment)) is None:
            return suggestion if by_group_would_help(self._experiment, column) else None

        def rate(stats: CalibrationStats) -> float:
            errors = stats.by_group(groups, self.delta, self.trial).errors
            return float(errors[groups.names.index(found.name)] / found.trials)

        price = self._price(cured, (f"for {named(found.name)}", rate))
        left = neglected_group(cured, groups, self.delta, self.trial)
        return (
            replace(suggestion, price=price)
            if self._mends_worst(price) and not (left and left.alarming)
            else None
        )

    def _blind_teacher(self, reason: str) -> Suggestion | None:
        for suggestion in _blind_stand_ins(reason, self.stats.trace, self.delta):
            if (cured := self.cured_run(suggestion.experiment)) is None:
                return suggestion if calibration(suggestion.experiment).holds else None
            price = self._price(cured, self._worst_stretch())
            del cured  # A large run must be freed before the next is made.
            # A biased teacher may hit δ by luck. A blind one who does so too still brings the guarantee back.
            is_near_delta = abs(price.errors_after - self.delta) <= self._noise(self.trial, 2)
            if is_near_delta or self._mends_errors(price):
                return replace(suggestion, price=price)
        return None

    def _worst_stretch(self) -> _Worst:
        words = f"in the worst {counted(self._stretch, 'trial')}"
        return words, lambda stats: stats.worst_stretch(self.delta, self.trial)

    def _price(self, cured: CalibrationStats, worst: _Worst) -> Price:
        def figures(stats: CalibrationStats) -> tuple[float, float, float]:
            counts = stats.run_counts.counts(self.delta)
            return (
                counts.errors.at(self.trial) / self.trial,
                counts.uncertain.at(self.trial) / self.trial,
                stats.run_counts.mean_size(self.delta, self.trial),
            )

        errors, uncertain, sizes = zip(figures(self.stats), figures(cured), strict=True)
        words, rate = worst
        return Price(*errors, *uncertain, *sizes, words, rate(self.stats), rate(cured))

    def _noise(self, trials: int, deviations: float) -> float:
        """Return how far from δ an error rate over this many trials can be by chance."""
        return deviations * math.sqrt(self.delta * (1 - self.delta) / trials)

    def _mends_worst(self, price: Price) -> bool:
        return price.worst_errors_after - self.delta <= _LEFT_OVER * (price.worst_errors_before - self.delta)

    def _mends_errors(self, price: Price) -> bool:
        """Say whether a clear fault, in the whole run or its worst stretch, is mended and none is made."""
        before, after = abs(price.errors_before - self.delta), abs(price.errors_after - self.delta)
        in_all = before > self._noise(self.trial, 2) and after <= _LEFT_OVER * before
        # Even on i.i.d. data the worst of many stretches lies about two deviations above δ.
        usual = self._noise(self._stretch, 2)
        burst, left = (
            each - self.delta - usual for each in (price.worst_errors_before, price.worst_errors_after)
        )
        at_worst = burst > usual and left <= _LEFT_OF_A_BURST * burst
        return (in_all or at_worst) and not self._spoils_errors(price)

    def _spoils_errors(self, price: Price) -> bool:
        in_all = max(price.errors_before, self.delta + self._noise(self.trial, 3))
        at_worst = max(price.worst_errors_before, self.delta + self._noise(self._stretch, 4))
        return price.errors_after > in_all or price.worst_errors_after > at_worst


def _labels_change_in_share(trace: Trace, trial: int) -> bool:
    """Say whether the labels' shares differ between the eighths of a run, by Pearson's χ² at five sigma."""
    cells = np.arange(trial) * 8 // trial * len(trace.label_names) + trace.labels[:trial]
    seen = np.bincount(cells, minlength=8 * len(trace.label_names)).reshape(8, -1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / trial
    freedom = 7 * (np.count_nonzero(seen.sum(axis=0)) - 1)
    return bool(
        ((seen - expected) ** 2 / np.maximum(expected, 1)).sum() > freedom + 5 * math.sqrt(2 * freedom)
    )


def _blind_stand_ins(reason: str, trace: Trace, delta: float) -> Iterator[Suggestion]:
    """Suggest a teacher who does not look, and is no quicker than this one.

    If this one withholds labels, the first reveals about as many at random, and a second twice as many.
    """
    teacher, learned_at = trace.experiment.teacher, trace.timetable.learned_at
    if not isinstance(teacher, Teacher):
        return
    lag, comes, delaying = teacher.lag, np.flatnonzero(learned_at != NEVER), tuple[str, ...]()
    if isinstance(lag, LabelLag) or is_recorded(teacher):
        longest = lag.trials if isinstance(lag, LabelLag) else (learned_at[comes] - comes).max(initial=0)
        lag, delaying = FixedLag(int(longest)), ("--lag", str(longest))

    def suggestion(words: str, laziness: Laziness, *options: str) -> Suggestion:
        cured = trace.experiment.but(teacher=Teacher(lag, laziness))
        return Suggestion(reason, "blind", words, ("--blind", *delaying, *options), cured)

    if teacher.laziness.bias or (teacher.laziness == IDEAL.laziness and len(comes) < len(trace)):
        labels = max(len(comes), _ERRORS_IN_A_SAMPLE / min(delta, 1 - delta))
        for share in sorted(
            {min(math.ceil(100 * each / len(trace)) / 100, 1) for each in (labels, 2 * labels)}
        ):
            words = f"Label a random {level(share)}" if share < 1 else "Reveal every label"
            yield suggestion(words, ByChance(share), "--probability", f"{share:g}")
    elif delaying:
        yield suggestion(f"Delay all labels by {int(longest):,}", teacher.laziness)
