"""What a study has found so far, and its reading at one δ by one criterion."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_SIGNIFICANCE
from tcmviz.support.arrays import Floats, Ints
from tcmviz.sweep.criteria import AUTOMATIC, EMPTY, MEASURED, UNCERTAIN, Criterion, criterion_for, measured
from tcmviz.sweep.plan import Plan, Setting
from tcmviz.sweep.statistics import Estimate, Ranking, log_log_slope, mean_over_seeds, rank, student_interval
from tcmviz.theory.promises import why_no_target
from tcmviz.theory.success import SuccessCurves

SLOPE_CHECKPOINTS = 4
"""The last so many, which span about a factor of ten in n."""
_BOUNDED = (UNCERTAIN, EMPTY)


@dataclass(frozen=True, eq=False)
class LabelMisses:
    names: tuple[str, ...]
    misses: Ints
    """Shape (settings, labels, levels)."""
    trials: Ints
    """By label."""


@dataclass(frozen=True, eq=False)
class SeedResult:
    """Nothing in it grows with the trials."""

    scores: Floats
    """Shape (settings, criteria, checkpoints, levels)."""
    by_label: LabelMisses


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The first few seeds of a plan, always taken in order so that no executor can change a digit."""

    plan: Plan
    theory: SuccessCurves
    levels: Floats
    """The values of δ that are counted, rising."""
    finals: tuple[Floats, ...]
    """For each seed, the whole runs' scores: shape (settings, criteria, levels)."""
    tails: tuple[Floats, ...]
    """For each seed, the shares uncertain and empty that slopes are fitted to, in the shape of `mean`."""
    mean: Floats
    """Over the seeds: shape (settings, criteria, checkpoints, levels)."""
    squares: Floats
    """The sum of the squared deviations from `mean`."""
    by_label: LabelMisses | None = None
    """Summed over the seeds, once there is one."""
    criterion: str = AUTOMATIC
    """What `at` ranks by, unless it is told otherwise."""

    @classmethod
    def unstarted(cls, plan: Plan, theory: SuccessCurves, levels: Floats) -> Self:
        zeros = np.zeros((len(plan.settings), len(MEASURED), len(plan.checkpoints), len(levels)))
        return cls(plan, theory, levels, (), (), zeros, zeros)

    def with_seed(self, result: SeedResult) -> Self:
        """Welford's update."""
        scores, by_label = result.scores, result.by_label
        deviation = scores - self.mean
        mean = self.mean + deviation / (self.seeds + 1)
        finals, squares = (*self.finals, scores[:, :, -1].copy()), self.squares + deviation * (scores - mean)
        if before := self.by_label:
            by_label = LabelMisses(
                before.names, before.misses + by_label.misses, before.trials + by_label.trials
            )
        tails = (*self.tails, scores[:, [each.position for each in _BOUNDED], -SLOPE_CHECKPOINTS:])
        return replace(self, finals=finals, tails=tails, mean=mean, squares=squares, by_label=by_label)

    def __repr__(self) -> str:
        return f"<Study of {len(self.plan.settings):,} settings over {self.seeds:,} seeds>"

    @property
    def seeds(self) -> int:
        return len(self.finals)

    @property
    def nbytes(self) -> int:
        return 2 * self.mean.nbytes + sum(each.nbytes for each in (*self.finals, *self.tails))

    def nearest_level(self, significance: float) -> float:
        return float(self.levels[np.abs(self.levels - significance).argmin()])

    def column(self, significance: float) -> int:
        """The place of δ among the levels."""
        if significance not in self.levels:
            raise Refusal(f"δ = {significance:g} was not counted: list it in the sweep's `significances`.")
        return int(np.searchsorted(self.levels, significance))

    def at(self, delta: float | None = None, criterion: str | None = None) -> "SweepResult":
        """The settings ranked at one of the levels that were counted: by default the only one, or else 5%."""
        if delta is None:
            delta = float(self.levels[0]) if len(self.levels) == 1 else DEFAULT_SIGNIFICANCE
        column = self.column(delta)
        scores = np.array([final[..., column] for final in self.finals])
        uncertain = self.mean[:, UNCERTAIN.position, -1, column]
        return SweepResult(self, delta, criterion_for(criterion or self.criterion, uncertain), scores)


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """Arrays have one entry for each setting, in the plan's order."""

    study: Study
    significance: float
    criterion: Criterion
    scores: Floats
    """Shape (seeds, settings, criteria)."""

    @property
    def plan(self) -> Plan:
        return self.study.plan

    def by_seed(self, criterion: Criterion | str) -> Floats:
        """Shape (seeds, settings)."""
        return self.scores[..., measured(criterion).position]

    def estimate(self, criterion: Criterion | str) -> Estimate:
        return mean_over_seeds(self.by_seed(criterion)).within(0, measured(criterion).ceiling)

    def history(self, criterion: Criterion | str) -> Estimate:
        """Shape (settings, checkpoints): the score of the trials up to each checkpoint."""
        study, criterion = self.study, measured(criterion)
        place = np.s_[:, criterion.position, :, study.column(self.significance)]
        return student_interval(study.mean[place], study.squares[place], study.seeds).within(
            0, criterion.ceiling
        )

    @property
    def late_scores(self) -> tuple[int, Floats]:
        """The checkpoint nearest half way, and the criterion's means over the trials after it."""
        ends = np.array([0, *self.plan.checkpoints])
        totals = np.pad(self.history(self.criterion).mean, ((0, 0), (1, 0))) * ends
        middle = int(np.abs(ends[:-1] - ends[-1] / 2).argmin())
        return int(ends[middle]), np.maximum(totals[:, -1] - totals[:, middle], 0) / (ends[-1] - ends[middle])

    @property
    def bounded_criterion(self) -> Criterion:
        """The criterion if theory bounds it, else the automatic one."""
        key = self.criterion.key if self.criterion.bound_name else AUTOMATIC
        return criterion_for(key, self.by_seed(UNCERTAIN).mean(axis=0))

    @property
    def bound(self) -> float:
        """S(δ) or C(δ), whichever bounds `bounded_criterion`."""
        return float(self.bounded_criterion.bound(self.study.theory, self.significance))

    @cached_property
    def gaps(self) -> Estimate:
        """Shape (settings, checkpoints): the share uncertain less S(δ), or C(δ) less the share empty."""
        shares, sign = self.history(self.bounded_criterion), self.bounded_criterion.sign
        mean, *ends = (sign * (each - self.bound) for each in (shares.mean, shares.low, shares.high))
        return Estimate(mean, *ends[::sign])

    @cached_property
    def slopes(self) -> Estimate:
        """The b of gap ∝ n^b over the last checkpoints. NaN where a gap may be 0, or S(δ) is no target."""
        criterion, column = self.bounded_criterion, self.study.column(self.significance)
        shares = np.array([tail[:, _BOUNDED.index(criterion), :, column] for tail in self.study.tails])
        gaps = criterion.sign * (shares - self.bound) * (not why_no_target(self.plan.experiment))
        return log_log_slope(np.array(self.plan.checkpoints[-SLOPE_CHECKPOINTS:], dtype=float), gaps)

    @cached_property
    def ranking(self) -> Ranking:
        """Of settings that tie, the one with the fewest uncertain regions is best, and then the first."""
        losses, uncertain = self.criterion.sign * self.by_seed(self.criterion), self.by_seed(UNCERTAIN)
        contenders = self.criterion.contenders(uncertain.mean(axis=0))
        return rank(losses, uncertain, contenders, 1 / self.plan.experiment.length)

    @cached_property
    def worst_labels(self) -> list[tuple[str, float]]:
        """The label that each setting misses most, and its error rate over all the seeds."""
        counts = self.study.by_label
        assert counts is not None
        rates = counts.misses[..., self.study.column(self.significance)] / np.maximum(counts.trials, 1)
        return [(counts.names[each.argmax()], float(each.max())) for each in rates]

    @property
    def best(self) -> Setting:
        return self.plan.settings[self.ranking.best]

    @property
    def rivals(self) -> list[Setting]:
        return [self.plan.settings[index] for index in self.ranking.rivals]

    def __repr__(self) -> str:
        return f"<Study at δ = {self.significance:g}: {self.best.name} leads by {self.criterion.title}>"
