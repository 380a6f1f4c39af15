"""The scores that a study has gathered so far, and their ranking at one δ by one criterion."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA
from tcmviz.support.arrays import Floats, Ints
from tcmviz.sweep.criteria import (
    AUTOMATIC,
    EMPTY,
    MEASURED,
    SIZE,
    UNCERTAIN,
    Criterion,
    criterion_for,
    measured,
)
from tcmviz.sweep.plan import Plan, Setting
from tcmviz.sweep.statistics import (
    ROUNDING_ERROR,
    Estimate,
    Ranking,
    best_of,
    log_log_slope,
    mean_over_seeds,
    rank,
    student_interval,
)
from tcmviz.theory.promises import why_no_target
from tcmviz.theory.success import SuccessCurves

SLOPE_CHECKPOINTS = 4
"""A slope is fitted to this many of the last checkpoints, which span about a factor of ten in n."""
_BOUNDED = (UNCERTAIN, EMPTY)
_MAP_LEVELS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True, eq=False)
class SeedScores:
    """How every setting did at one seed. Nothing in it grows with the number of trials."""

    means: Floats
    """Each criterion's mean up to each checkpoint, with shape (settings, criteria, checkpoints, levels)."""
    label_names: tuple[str, ...]
    misses: Ints
    """How often each true label was missed, with shape (settings, labels, levels)."""
    trials: Ints
    """How often each label was the true one."""


@dataclass(frozen=True, eq=False)
class Figures:
    """How every setting did at one δ, either over whole runs or on held-out examples.

    A criterion may be given by its name, such as "uncertain". Settings are in the order of the plan.
    """

    scores: Floats
    """Each criterion's mean, with shape (seeds, settings, criteria)."""
    worst_labels: list[tuple[str, float]]
    """The label that each setting misses most, and its error rate over all the seeds."""
    overlap: float
    """What widens the intervals if seeds share their rows: see `student_interval`."""

    def by_seed(self, criterion: Criterion | str) -> Floats:
        """Return the criterion with shape (seeds, settings)."""
        return self.scores[..., measured(criterion).position]

    def estimate(self, criterion: Criterion | str) -> Estimate:
        """Return each setting's mean over the seeds, with its 95% interval."""
        return mean_over_seeds(self.by_seed(criterion), self.overlap).within(0, measured(criterion).ceiling)


@dataclass(frozen=True, eq=False)
class Tally:
    """The final scores of the seeds so far, at every level."""

    finals: tuple[Floats, ...] = ()
    """For each seed, an array with shape (settings, criteria, levels)."""
    label_names: tuple[str, ...] = ()
    misses: Ints | int = 0
    """The `misses` of the seeds, added up. `trials` is added up likewise."""
    trials: Ints | int = 0

    def with_seed(self, seed: SeedScores) -> "Tally":
        finals = (*self.finals, seed.means[:, :, -1].copy())
        return Tally(finals, seed.label_names, self.misses + seed.misses, self.trials + seed.trials)

    def figures(self, column: int, overlap: float = 0) -> Figures:
        """Return the figures at the level that has this place among the study's levels."""
        rates = np.asarray(self.misses)[..., column] / np.maximum(self.trials, 1)
        worst_labels = [(self.label_names[each.argmax()], float(each.max())) for each in rates]
        return Figures(np.array([final[..., column] for final in self.finals]), worst_labels, overlap)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The scores of a plan's first few seeds. They are added in order, so no executor can change a digit."""

    plan: Plan
    theory: SuccessCurves
    levels: Floats
    """The values of δ at which runs are scored, in rising order."""
    mean: Floats
    """The mean over the seeds of the whole runs' `SeedScores.means`."""
    squares: Floats
    """The sum of the squared deviations from `mean`."""
    whole_runs: Tally = Tally()
    held_out: Tally = Tally()
    """This stays empty unless the plan holds examples out."""
    tails: tuple[Floats, ...] = ()
    """For each seed, the shares uncertain and empty at the last checkpoints, to which slopes are fitted."""
    criterion: str = AUTOMATIC
    """What `at` ranks by, unless it is told otherwise."""
    seconds_a_seed: float = 0
    """How long a seed of whole runs should take, if a first seed has been timed: see `provisional.py`."""

    @classmethod
    def unstarted(cls, plan: Plan, theory: SuccessCurves, levels: Floats) -> Self:
        zeros = np.zeros((len(plan.settings), len(MEASURED), len(plan.checkpoints), len(levels)))
        return cls(plan, theory, levels, zeros, zeros)

    def with_seed(self, whole_runs: SeedScores, held_out: SeedScores | None) -> Self:
        """Return the study with one more seed. The mean and the squares follow Welford's update."""
        deviation = whole_runs.means - self.mean
        mean = self.mean + deviation / (self.seeds + 1)
        tail = whole_runs.means[:, [each.position for each in _BOUNDED], -SLOPE_CHECKPOINTS:]
        return replace(
            self,
            mean=mean,
            squares=self.squares + deviation * (whole_runs.means - mean),
            whole_runs=self.whole_runs.with_seed(whole_runs),
            held_out=self.held_out.with_seed(held_out) if held_out else self.held_out,
            tails=(*self.tails, tail),
        )

    def __repr__(self) -> str:
        return f"<Study of {len(self.plan.settings):,} settings over {self.seeds:,} seeds>"

    @property
    def seeds(self) -> int:
        return len(self.tails)

    @property
    def nbytes(self) -> int:
        by_seed = (*self.whole_runs.finals, *self.held_out.finals, *self.tails)
        return 2 * self.mean.nbytes + sum(each.nbytes for each in by_seed)

    def nearest_level(self, delta: float) -> float:
        return float(self.levels[np.abs(self.levels - delta).argmin()])

    def column(self, delta: float) -> int:
        """Return the place of δ among the levels."""
        if delta not in self.levels:
            raise Refusal(f"δ = {delta:g} was not counted: list it in the sweep's `significances`.")
        return int(np.searchsorted(self.levels, delta))

    def at(self, delta: float | None = None, criterion: str | None = None) -> "SweepResult":
        """Rank the settings at one significance level. This runs nothing.

        Parameters
        ----------
        delta
            One of the sweep's `significances`. By default it is the only one, or else 5%.
        criterion
            What to rank by: "uncertain", "empty", "size", "excess", "fuzziness", "second_p" or "auto". By
            default it is the sweep's own.
        """
        if delta is None:
            delta = float(self.levels[0]) if len(self.levels) == 1 else DEFAULT_DELTA
        column, key = self.column(delta), criterion or self.criterion
        whole_runs = self.whole_runs.figures(column)
        held_out = self.held_out.figures(column, self.plan.overlap) if self.plan.held_out else None
        if key == AUTOMATIC and held_out and len(self.held_out.label_names) > 2:
            # The share uncertain counts two labels and all of them alike, which flatters some predictors.
            key = SIZE.key
        uncertain = (held_out or whole_runs).by_seed(UNCERTAIN).mean(axis=0)
        return SweepResult(self, delta, criterion_for(key, uncertain), whole_runs, held_out)


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """A study at one δ, with its settings ranked by one criterion. Arrays follow the order of the plan."""

    study: Study
    delta: float
    criterion: Criterion
    whole_runs: Figures
    held_out: Figures | None
    """What `predict` would give on examples whose labels are withheld. Only predictors are scored so."""

    @property
    def plan(self) -> Plan:
        return self.study.plan

    @property
    def judged(self) -> Figures:
        """The figures that the settings are ranked by."""
        return self.held_out or self.whole_runs

    @property
    def whole_run_criterion(self) -> Criterion:
        """The criterion to show for whole runs beside the held-out one.

        Empty regions count only once uncertain ones are gone, and the start of a run is always uncertain.
        """
        return UNCERTAIN if self.criterion is EMPTY else self.criterion

    def by_seed(self, criterion: Criterion | str) -> Floats:
        """Return the criterion over whole runs, with shape (seeds, settings)."""
        return self.whole_runs.by_seed(criterion)

    def estimate(self, criterion: Criterion | str) -> Estimate:
        """Return each setting's criterion over whole runs: its mean over the seeds, with a 95% interval."""
        return self.whole_runs.estimate(criterion)

    def history(self, criterion: Criterion | str) -> Estimate:
        """Return the criterion over the trials up to each checkpoint, with shape (settings, checkpoints)."""
        study, criterion = self.study, measured(criterion)
        place = np.s_[:, criterion.position, :, study.column(self.delta)]
        estimate = student_interval(study.mean[place], study.squares[place], study.seeds)
        return estimate.within(0, criterion.ceiling)

    @property
    def bounded_criterion(self) -> Criterion:
        """The criterion if S(δ) or C(δ) bounds it, and otherwise the automatic one."""
        key = self.criterion.key if self.criterion.bound_name else AUTOMATIC
        return criterion_for(key, self.by_seed(UNCERTAIN).mean(axis=0))

    @property
    def bound(self) -> float:
        """S(δ) or C(δ), whichever bounds `bounded_criterion`."""
        return float(self.bounded_criterion.bound(self.study.theory, self.delta))

    @cached_property
    def gaps(self) -> Estimate:
        """The share uncertain less S(δ), or C(δ) less the share empty, for each setting and checkpoint."""
        shares, sign = self.history(self.bounded_criterion), self.bounded_criterion.sign
        mean, *ends = (sign * (each - self.bound) for each in (shares.mean, shares.low, shares.high))
        return Estimate(mean, *ends[::sign])

    @cached_property
    def slopes(self) -> Estimate:
        """The b of gap ∝ n^b at the last checkpoints. It is NaN if a gap may be 0 or S(δ) is no target."""
        criterion, column = self.bounded_criterion, self.study.column(self.delta)
        shares = np.array([tail[:, _BOUNDED.index(criterion), :, column] for tail in self.study.tails])
        gaps = criterion.sign * (shares - self.bound)
        if why_no_target(self.plan.experiment):
            gaps[:] = 0
        return log_log_slope(np.array(self.plan.checkpoints[-SLOPE_CHECKPOINTS:], dtype=float), gaps)

    @cached_property
    def ranking(self) -> Ranking:
        """The best setting, and which others cannot be told from it."""
        judged, criterion = self.judged, self.criterion
        losses, uncertain = criterion.sign * judged.by_seed(criterion), judged.by_seed(UNCERTAIN)
        trials = self.plan.held_out or self.plan.length
        return rank(
            losses, uncertain, criterion.contenders(uncertain.mean(axis=0)), 1 / trials, judged.overlap
        )

    @property
    def best(self) -> Setting:
        """The recommended setting. Pass its `experiment` to `tcmviz.run`."""
        return self.plan.settings[self.ranking.best]

    @property
    def rivals(self) -> list[Setting]:
        """The other settings that cannot be told from the best."""
        return [self.plan.settings[index] for index in self.ranking.rivals]

    def __repr__(self) -> str:
        return f"<Study at δ = {self.delta:g}: {self.best.name} leads by {self.criterion.title}>"


@dataclass(frozen=True)
class MapColumn:
    trial: int
    delta: float
    criterion: Criterion


@dataclass(frozen=True, eq=False)
class Map:
    """A result as a grid, with a row for each setting and a column for each n or each δ."""

    columns: list[MapColumn]
    scores: Floats
    """Each cell's mean over the seeds."""
    shortfall: Floats
    """How much worse each cell is than the best of its column."""
    best: Ints
    """The best setting of each column, or −1 where all are equal."""


def map_by_trial(result: SweepResult) -> Map:
    trials = result.plan.checkpoints
    return _map(result, [MapColumn(trial, result.delta, result.criterion) for trial in trials])


def map_by_delta(result: SweepResult, key: str = AUTOMATIC) -> Map:
    """Score whole runs at several δ. A criterion that ignores δ is replaced by the automatic one."""
    study, key = result.study, key if result.criterion.depends_on_delta else AUTOMATIC
    levels = sorted({result.delta, *(each for each in _MAP_LEVELS if each in study.levels)})
    length = study.plan.length
    return _map(result, [MapColumn(length, each, study.at(each, key).criterion) for each in levels])


def _map(result: SweepResult, columns: list[MapColumn]) -> Map:
    study = result.study
    trials = [study.plan.checkpoints.index(column.trial) for column in columns]
    levels = [study.column(column.delta) for column in columns]
    scores = study.mean[:, [column.criterion.position for column in columns], trials, levels]
    uncertain = study.mean[:, UNCERTAIN.position, trials, levels]
    judged = [
        best_of(column.criterion.sign * own[None], doubt[None], column.criterion.contenders(doubt))
        for column, own, doubt in zip(columns, scores.T, uncertain.T, strict=True)
    ]
    best, shortfall = np.array([each for each, _ in judged]), np.vstack([each for _, each in judged]).T
    return Map(columns, scores, shortfall, np.where((shortfall < ROUNDING_ERROR).all(axis=0), -1, best))
