"""The schedule K_n in use, against condition (7) and Proposition 3."""

import math

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.gui import theme
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.axes import Axis, power_of_ten
from tcmviz.gui.plotting.marks import Stroke
from tcmviz.gui.text import Text
from tcmviz.predictors.schedules import Schedule
from tcmviz.sweep.growth import (
    on_speed,
    on_universality,
    ratio_to_limit,
    schedule_of,
    staircase,
    universality_limit,
)
from tcmviz.text.wording import number
from tcmviz.workbench.view import View

_SHORTEST_REACH = 100
_FAR_DECADES = 12


def _named(view: View) -> tuple[Schedule, str]:
    schedule, unused = schedule_of(view.experiment), view.experiment.predictor.k_schedule is None
    return schedule, f"Kₙ = {schedule}" + " (the vote's; not in use)" * unused


class SchedulePanel(Panel):
    key = "schedule"
    title = "Kₙ and its epochs"
    explanation = (
        "K is a function of the bag size n: the labels known, plus the new object. An epoch is a stretch "
        "of n with the same K, and all scores are worked out afresh when one starts. Condition (7) is "
        "about the long run, so a universal K may lie above √(n / ln n) for a long time. Both axes are "
        "logarithmic."
    )

    def draw(self, view: View) -> None:
        plot, look, (schedule, name) = self.plot, self.look, _named(view)
        reach = max(view.experiment.length, _SHORTEST_REACH)
        sizes, ks, epochs = staircase(schedule, reach)
        smooth = np.geomspace(2, reach, 60)
        top = 0.15 + math.log10(max(ks[-1], universality_limit(smooth)[-1]))
        ticks = tuple(
            (math.log10(k), number(k)) for p in range(14) for k in (10**p, 3 * 10**p) if k < 10**top
        )
        plot.begin(Axis(0, math.log10(reach), "bag size n", power_of_ten), Axis(-0.06 * top, top, "K", ticks))
        self.retitle(name)
        x, y, along = np.log10(sizes), np.log10(ks), np.log10(smooth)
        plot.boxes((x[: epochs - 1 : 2], x[1:epochs:2]), (plot.y_axis.low, top), look.muted, 0.08)
        plot.curve(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1], look.accent, name="log₁₀ of n and of K")
        plot.points(x[:epochs], y[:epochs], look.accent, 5, name="log₁₀ of n and of K as an epoch starts")
        self.legend.list_out([("●", look.accent, "an epoch starts")])
        self._mark_playhead(view, schedule)
        spots = [-1, -10, -20, -30]
        plot.label("Kₙ", along[spots], np.interp(along[spots], x, y), look.accent, bold=True)
        for text, limit in (
            ("√(n / ln n), condition (7)", universality_limit(smooth)),
            ("√ln n, Proposition 3", np.sqrt(np.log(smooth))),
        ):
            plot.curve(along, np.log10(limit), look.muted, Stroke.THEORY, f"log₁₀ of n and of {text}")
            plot.label(text, along[spots], np.log10(limit[spots]), look.muted)

    def _mark_playhead(self, view: View, schedule: Schedule) -> None:
        if view.trial and view.experiment.predictor.k_schedule:
            size = int(view.trace.timetable.known[view.trial - 1]) + 1
            x, k = math.log10(size), schedule.at(size)
            self.plot.points(x, math.log10(k), self.look.ink, 13, "ring")
            self.plot.label(f"now: K = {k:,} at n = {size:,}", x, math.log10(k), self.look.ink)


class LongRunPanel(Panel):
    key = "schedule-long-run"
    title = "Kₙ over √(n / ln n), far beyond the run"
    explanation = (
        "Condition (7) asks that this ratio tend to 0, while K itself grows without bound. It may rise "
        "first, and be above 1 in any run that you can make. Both axes are logarithmic."
    )

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        x, y = np.log10(ratio_to_limit(_named(view)[0], _FAR_DECADES))
        low, high = min(math.floor(y.min()), -1), max(math.ceil(y.max()), 1)
        plot.begin(Axis(0, _FAR_DECADES, "bag size n", power_of_ten), Axis(low, high, "ratio", power_of_ten))
        end = math.log10(view.experiment.length)
        plot.boxes((0, end), (low, high), look.muted, 0.08)
        plot.horizontal(0, look.muted)
        plot.curve(x, y, look.accent, name="log₁₀ of n and of the ratio")
        plot.label("this run", end / 2, [low, high], look.muted)


class ConditionsPanel(Panel):
    key = "schedule-conditions"
    title = "What the paper promises"
    explanation = (
        "Whether this experiment meets the sufficient conditions of Vovk (2004). Calibration needs neither."
    )

    def build(self) -> None:
        top = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop
        self._statements = [(Text(bold=True), Text(size=theme.SMALL, lines=3, align=top)) for _ in range(2)]
        for headline, reason in self._statements:
            self.body.addWidget(headline)
            self.body.addWidget(reason)
        self.body.addStretch(1)

    def draw(self, view: View) -> None:
        self.retitle(
            self.title if view.experiment.predictor.k_schedule else "For the vote, which is not in use"
        )
        for (headline, reason), judge in zip(self._statements, (on_universality, on_speed), strict=True):
            statement = judge(view.experiment)
            symbol, tone = ("✓", "good") if statement.holds else ("–", "muted")
            headline.say(f"{symbol} {statement.headline}", tone)
            reason.say(statement.reason)
