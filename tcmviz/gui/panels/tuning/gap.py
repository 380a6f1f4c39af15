"""How far each schedule is from the best possible, as the run goes on."""

import math

import numpy as np

from tcmviz.gui.panels.tuning.study_panel import CLICK_HINT, StudyPanel, Target, basis_of
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import CurveEnd, write_in_margin
from tcmviz.support.arrays import Floats
from tcmviz.sweep.advice import slope_text
from tcmviz.sweep.results import SLOPE_CHECKPOINTS, SweepResult
from tcmviz.sweep.statistics import ROUNDING_ERROR
from tcmviz.text.wording import percent, round_up, typeset
from tcmviz.theory.promises import why_no_target

_ZERO_ROW_OFFSET = 0.12
"""The share of the axis that lies between its smallest power of ten and the row for gaps of 0 or less."""


def _gap_axis(gaps: Floats, title: str) -> tuple[Axis, Floats]:
    """Return a logarithmic axis and each gap's height on it. Gaps of 0 or less get a row of their own."""
    positive = gaps > ROUNDING_ERROR
    lowest = math.floor(math.log10(gaps.min(where=positive, initial=0.09)))
    top = math.log10(min(round_up(max(1.3 * gaps.max(), 0.1), (1, 2, 5, 10)), 1))
    zero_row = lowest - _ZERO_ROW_OFFSET * (top - lowest)
    steps = (1, 2, 5) if lowest > -4 else (1,)
    values = [1.0, *(step * 10.0**power for power in range(lowest, 0) for step in steps)]
    ticks = [(math.log10(value), share(value)) for value in values if math.log10(value) <= top]
    heights = np.log10(gaps, where=positive, out=np.full_like(gaps, zero_row))
    if positive.all():
        return Axis(lowest, top, title, tuple(ticks)), heights
    return Axis(zero_row - (lowest - zero_row) / 3, top, title, (*ticks, (zero_row, "≤ 0"))), heights


class GapPanel(StudyPanel):
    key = "gap"
    title = "The gap to the best possible, S(δ)"
    explanation = (
        "The share uncertain over the first n trials less S(δ), or once it is gone the amount by which the "
        "share empty falls short of C(δ). A universal schedule's gap tends to 0; a constant K's levels off. "
        "Under each name is the slope b of gap ∝ n^b, with its 95% interval, fitted where the dashes run. "
        "The band is the best value's 95% interval. A hollow point's interval reaches 0. Luck, or an "
        f"estimated curve, can make a gap negative: those stand in the row “≤ 0”.\n{CLICK_HINT}"
    )

    def draw_result(self, result: SweepResult) -> None:
        plot, gaps, criterion = self.plot, result.gaps, result.bounded_criterion
        name = criterion.bound_name + ("" if result.study.theory.exact else " estimate")
        applies = not why_no_target(result.plan.experiment)
        self.retitle(f"The gap to {name}" + ("" if applies else ", no target here"))
        title = f"{name} − share empty" if criterion.more_is_better else f"share uncertain − {name}"
        y_axis, heights = _gap_axis(gaps.mean, title)
        trials = np.array(result.plan.checkpoints, dtype=float)
        first, last = math.floor(math.log10(trials[0])), math.log10(trials[-1])
        span = max(last - first, 1)
        texts = self._texts(result)
        margin = max(plot.text_size(text, bold=True)[0] for text in texts) + self.look.px(20)
        right = last + 1.03 * span * margin / max(plot.width() - margin - self.look.px(75), margin)
        ends = 10 ** (first - 0.03 * span), 10**right
        plot.begin(
            Axis(*ends, f"trials n · {basis_of(result)}", whole, log=True, highest_tick=trials[-1]), y_axis
        )
        best = result.ranking.best
        low, high = (np.log10(np.maximum(end[best], 10**y_axis.low)) for end in (gaps.low, gaps.high))
        plot.band(trials, low, high, self.look.label(best), 0.2, series=result.plan.settings[best].name)
        for index in sorted(range(len(heights)), key=lambda each: each != best):
            self._draw_setting(result, index, trials, heights[index])
        names = [
            CurveEnd(texts[index], heights[index, -1], self.look.label(index), index == best, setting.name)
            for index, setting in enumerate(result.plan.settings)
        ]
        if plot.x_axis.high >= trials[-1]:
            write_in_margin(plot, trials[-1], names, gap=14)
        keys = {
            ("┄", "slope"): np.isfinite(result.slopes.mean).any(),
            ("○", "may be 0"): (gaps.low <= 0).any(),
        }
        self.legend.list_out(
            [(glyph, self.look.muted, words) for (glyph, words), shown in keys.items() if shown]
        )

    def _texts(self, result: SweepResult) -> list[str]:
        """Return each curve's label, with its slope under the name or, if room is short, beside it."""
        settings = result.plan.settings
        has_room = self.plot.height() > self.look.px(50 + 25 * len(settings))
        slopes = (slope_text(result, index) for index in range(len(settings)))
        joint = "\n slope " if has_room else ": "
        return [
            f" {typeset(each.name)}" + (joint + slope if slope else "")
            for each, slope in zip(settings, slopes, strict=True)
        ]

    def _draw_setting(self, result: SweepResult, index: int, trials: Floats, heights: Floats) -> None:
        plot, colour, name = self.plot, self.look.label(index), result.plan.settings[index].name
        is_best, positive = index == result.ranking.best, result.gaps.mean[index] > ROUNDING_ERROR
        line, stroke = np.where(positive, heights, np.nan), Stroke.OBSERVED if is_best else Stroke.PLAIN
        plot.curve(trials, line, colour, stroke, f"{name}, log₁₀ of the gap", name)
        fitted, slope = np.log10(trials[-SLOPE_CHECKPOINTS:]), result.slopes.mean[index]
        if np.isfinite(slope):
            straight = heights[-SLOPE_CHECKPOINTS:].mean() + slope * (fitted - fitted.mean())
            plot.curve(10**fitted, straight, self.look.muted, Stroke.THEORY, series=name)
        unsure = (result.gaps.low[index] <= 0) | ~positive
        plot.points(trials[~unsure], heights[~unsure], colour, 5, series=name)
        plot.points(trials[unsure], heights[unsure], colour, 7, "ring", series=name)

    def target_at(self, result: SweepResult, x: float, y: float) -> Target:
        frame, trials, gaps = self.plot.frame, result.plan.checkpoints, result.gaps.mean
        across = frame.across(trials) - frame.across(x)
        down = frame.down(_gap_axis(gaps, "")[1]) - frame.down(y)
        down[[not self.plot.shows(each.name) for each in result.plan.settings]] = np.inf
        index, column = divmod(int(np.hypot(across, down).argmin()), len(trials))
        words = f"a gap of {percent(gaps[index, column], 2)} at n = {trials[column]:,}"
        if slope := slope_text(result, index):
            words += f", slope {slope}"
        return Target(result.plan.settings[index], words, trials[column])
