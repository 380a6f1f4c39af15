"""Plots with one point for each value of K: the criterion, the error rate and the paired differences."""

import numpy as np

from tcmviz.gui import theme
from tcmviz.gui.panels.tuning.study_panel import (
    CLICK_HINT,
    StudyPanel,
    Target,
    axis_of_names,
    basis_of,
    capitalised,
    figures_of,
    tick_format,
)
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import Floats
from tcmviz.sweep.criteria import EMPTY, ERROR, UNCERTAIN, Criterion
from tcmviz.sweep.plan import Plan
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.statistics import Estimate
from tcmviz.text.wording import level, named, number, percent, round_up, typeset
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.promises import why_no_target

_CAPS = 0.09 * np.array([-1, 1, np.nan, -1, 1])
_FEW_SEEDS = 3


def colour_of(criterion: Criterion) -> str:
    look = theme.current()
    return {ERROR: look.error, UNCERTAIN: look.uncertain, EMPTY: look.empty}.get(criterion, look.ink)


def _varies_the_exponent(plan: Plan) -> bool:
    """Whether every setting is K = n^a for some a, so that the axis can show just the exponents."""
    growing = [each for each in plan.schedules if each.grows]
    return len(growing) > 1 and all(each == Schedule(1.0, each.power) for each in plan.schedules)


def setting_axis(plan: Plan, detail: str = "") -> Axis:
    """Return an axis with the settings at 0, 1, 2 and so on, named by their K or their exponent."""
    if _varies_the_exponent(plan):
        title, texts = "exponent a in K = n^a", [number(each.power) for each in plan.schedules]
    else:
        title = "K" if plan.schedules else f"the {plan.experiment.predictor.kind}'s {plan.subject}"
        texts = [typeset(setting.value) for setting in plan.settings]
    return axis_of_names(f"{title} · {detail}" if detail else title, texts)


class _BySetting(StudyPanel):
    def shown(self, result: SweepResult) -> tuple[Criterion, Estimate]:
        raise NotImplementedError

    def begin(self, result: SweepResult, title: str, at_least: float, low: float = 0) -> None:
        criterion, estimate = self.shown(result)
        # Two seeds give intervals so wide that fitting them would flatten the means.
        widest = 2 * estimate.mean.max() if result.study.seeds <= _FEW_SEEDS else np.inf
        reach = np.fmin(np.fmax(estimate.high, estimate.mean), widest).max()
        top = min(round_up(1.08 * max(reach, at_least)), criterion.ceiling)
        bottom = min(low * top, 1.08 * np.fmax(np.fmin(estimate.low, estimate.mean), -widest).min())
        y_axis = Axis(bottom, top, title, tick_format(criterion))
        self.plot.begin(setting_axis(result.plan, basis_of(result)), y_axis)

    def draw_estimate(self, result: SweepResult, colour: str, name: str) -> None:
        """Draw the means and intervals. Each setting is a mark of its own, so that an export names it."""
        estimate = self.shown(result)[1]
        for place, setting in enumerate(result.plan.settings):
            low, high, title = estimate.low[place], estimate.high[place], f"{name}, {setting.name}"
            self.plot.curve(place, [low, high], colour, Stroke.PLAIN, f"{title}, 95% interval", name)
            self.plot.curve(place + _CAPS, [low, low, np.nan, high, high], colour, Stroke.PLAIN, series=name)
            self.plot.points(place, estimate.mean[place], colour, 6, name=title, series=name)

    def mark_standings(self, result: SweepResult, heights: Floats) -> None:
        look, ranking = self.look, result.ranking
        self.plot.points(ranking.best, heights[ranking.best], look.good, 16, "ring")
        self.plot.points(ranking.rivals, heights[ranking.rivals], look.faint, 14, "ring")

    def target_at(self, result: SweepResult, x: float, y: float) -> Target:
        index = int(np.clip(round(x), 0, len(result.plan.settings) - 1))
        return Target(result.plan.settings[index], self.words(result, index))

    def words(self, result: SweepResult, index: int) -> str:
        return figures_of(result, index, self.shown(result)[0])


class CriterionPanel(_BySetting):
    key = "sweep"
    title = "Which K is best"
    explanation = (
        "Each point is the mean of whole runs over the seeds, with its 95% interval. Too few "
        "neighbours make the vote noisy, and too many blur it. In the long run no calibrated predictor is "
        "less uncertain than S(δ), and one that reaches it is at most C(δ) empty. For real data the dashed "
        f"line is an estimate, which a TCM may beat.\n{CLICK_HINT}"
    )

    def shown(self, result: SweepResult) -> tuple[Criterion, Estimate]:
        return result.criterion, result.estimate(result.criterion)

    def draw_result(self, result: SweepResult) -> None:
        plot, look, best = self.plot, self.look, result.ranking.best
        criterion, estimate = self.shown(result)
        colour, has_best = colour_of(criterion), not result.ranking.identical.all()
        other = {UNCERTAIN: EMPTY, EMPTY: UNCERTAIN}.get(criterion)
        beside = result.estimate(other).mean if other else np.zeros(1)
        title = "uncertain and empty" if other else criterion.title
        self.retitle(f"{capitalised(title)}, by {result.plan.subject}")
        highest = max(result.bound if criterion.bound_name else 0, beside.max(), 0.001)
        self.begin(result, "share of trials" if other else title, highest)
        joined, schedules = estimate.mean, result.plan.schedules
        if schedules and not _varies_the_exponent(result.plan):
            joined = np.where([each.is_constant for each in schedules], joined, np.nan)
        plot.curve(np.arange(len(joined)), joined, colour, Stroke.THIN)
        self.draw_estimate(result, colour, criterion.title)
        if has_best:
            self.mark_standings(result, estimate.mean)
            self.legend.list_out([("○", look.good, "best"), ("○", look.faint, "not told apart")])
            text = f"{typeset(result.best.name)}: {criterion.written(estimate.mean[best])}"
            plot.label(text, best, estimate.mean[best] + 0.03 * plot.y_axis.high, look.good, bold=True)
        if other:
            plot.points(np.arange(len(beside)), beside, colour_of(other), 8, "diamond", name=other.title)
            keys = [("●", colour, criterion.key), ("◆", colour_of(other), other.key)]
            rings = self.legend.entries  # The best is also named beside its point, so its key can go.
            self.legend.list_out([*keys, *rings], [*keys, *rings[1:]])
        if criterion.bound_name:
            self._draw_bound(result, colour)
        for place, setting in enumerate(result.plan.settings):
            if self.is_in_use(setting):
                plot.vertical(place, look.muted)
                plot.label("in use", place, plot.y_axis.at([0.98, 0.04]), look.muted)

    def _draw_bound(self, result: SweepResult, colour: str) -> None:
        plot, name, bound = self.plot, result.criterion.bound_name, result.bound
        text = f"{name} = {percent(bound)}, the long-run limit"
        if not result.study.theory.exact:
            basis = estimated_from(result.plan.experiment)
            name, text = f"{name} estimate", f"{name} ≈ {percent(bound)}, {basis}"
        if why_no_target(result.plan.experiment):
            text, colour = f"{name} is no target here", self.look.faded(colour, 0.6)
        plot.straight(bound, 0, colour, name=name, series="theory")
        plot.label(text, np.linspace(plot.x_axis.low, plot.x_axis.high, 4), bound, colour, series="theory")


class ErrorRatePanel(_BySetting):
    key = "sweep-errors"
    title = "Errors stay at δ whatever K is"
    explanation = (
        "Calibration does not depend on K: a bad K costs uncertain regions, not errors. The 95% intervals "
        "come from the spread between seeds, so they allow for a lazy teacher. About one in twenty misses δ, "
        "and as the values share their seeds they tend to miss together. Triangles show the label that "
        f"each value misses most, which K does change.\n{CLICK_HINT}"
    )

    def shown(self, result: SweepResult) -> tuple[Criterion, Estimate]:
        return ERROR, result.estimate(ERROR)

    def draw_result(self, result: SweepResult) -> None:
        plot, red, experiment = self.plot, self.look.error, result.plan.experiment
        relation = "at or below" if experiment.predictor.deterministic else "at"
        title = f"Errors stay {relation} δ whatever {result.plan.subject} is"
        title = "Errors: δ is not promised here" if experiment.broken_assumption else title
        self.retitle("Errors, as the adaptive level steers them" if experiment.adapt else title)
        names, worst = zip(*result.judged.worst_labels, strict=True)
        self.begin(result, ERROR.title, max(1.8 * result.delta, 1.4 * max(worst)))
        places = np.arange(len(worst))
        plot.points(
            places, worst, red, 9, "hollow-down", name="worst label's error rate", series="worst label"
        )
        which = f", {named(names[0], 12)}" if len(set(names)) == 1 else ""
        plot.label(f"▽ = worst label{which}", plot.x_axis.ends, plot.y_axis.high, red, series="worst label")
        plot.straight(result.delta, 0, red, name="δ", series="theory")
        self.draw_estimate(result, red, ERROR.title)
        text = f"δ = {level(result.delta)}"
        plot.label(text, plot.x_axis.ends[::-1], result.delta, red, series="theory")

    def words(self, result: SweepResult, index: int) -> str:
        name, rate = result.judged.worst_labels[index]
        return f"{super().words(result, index)}; worst label {named(name, 40)} {percent(rate)}"


class DifferencesPanel(_BySetting):
    key = "sweep-differences"
    title = "Worse than the best, seed by seed"
    explanation = (
        "Every value meets the same examples and random numbers, so a difference taken seed by seed "
        "cancels most of the luck. One whose interval reaches 0 cannot be told from the best. The "
        "intervals are widened to hold all at once in 95% of studies, as the best was picked from the same "
        f"runs. By empty regions, a value that is clearly more uncertain shows by how much.\n{CLICK_HINT}"
    )

    def shown(self, result: SweepResult) -> tuple[Criterion, Estimate]:
        return result.criterion, result.ranking.shortfall

    def draw_result(self, result: SweepResult) -> None:
        criterion, shortfall = self.shown(result)
        self.begin(result, "difference", 0.001, low=-0.15)
        self.plot.horizontal(0, self.look.muted)
        self.draw_estimate(result, colour_of(criterion), "paired difference")
        if not result.ranking.identical.all():
            self.mark_standings(result, shortfall.mean)

    def words(self, result: SweepResult, index: int) -> str:
        if index == result.ranking.best:
            return "the best"
        worse = "is worse than" if result.ranking.contenders[index] else "is more uncertain than"
        verdict = "cannot be told from" if index in result.ranking.rivals else worse
        difference = result.criterion.written(result.ranking.shortfall.mean[index])
        return f"{verdict} {typeset(result.best.name)}; they differ by {difference}"
