"""The schedule K_n in use, against condition (7) and Proposition 3."""

import math

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.gui import theme
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.text import Text
from tcmviz.predictors.schedules import Schedule
from tcmviz.text.wording import typeset
from tcmviz.theory.growth import (
    on_speed,
    on_universality,
    ratio_to_limit,
    schedule_of,
    staircase,
    universality_limit,
)
from tcmviz.workbench.view import View

_SHORTEST_REACH = 100
_FAR_DECADES = 12
_TOO_FAST = Schedule.of((1, 0.5))


def _named(view: View) -> tuple[Schedule, str]:
    schedule, unused = schedule_of(view.experiment), view.experiment.predictor.k_schedule is None
    return schedule, typeset(f"Kₙ = {schedule}") + (" (the vote's; not in use)" if unused else "")


class SchedulePanel(Panel):
    key = "schedule"
    title = "Neighbours Kₙ, and their epochs"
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
        top = 1.4 * max(ks[-1], universality_limit(smooth)[-1])
        plot.begin(Axis(1, reach, "bag size n", whole, log=True), Axis(top**-0.06, top, "K", whole, log=True))
        self.retitle(name)
        plot.boxes((sizes[: epochs - 1 : 2], sizes[1:epochs:2]), plot.y_axis.ends, look.muted, 0.08)
        plot.curve(np.repeat(sizes, 2)[1:], np.repeat(ks, 2)[:-1], look.accent, name="K")
        plot.points(sizes[:epochs], ks[:epochs], look.accent, 5, name="K as an epoch starts", series="K")
        self.legend.list_out([("●", look.accent, "an epoch starts")])
        self._mark_playhead(view, schedule)
        along = np.maximum(plot.x_axis.at(np.linspace(0, 1, 60)), 2)
        spots = along[[-1, -10, -20, -30]]
        plot.label("Kₙ", spots, np.interp(spots, sizes, ks), look.accent, bold=True, series="K")
        for limit, source, values in (
            ("√(n / ln n)", "condition (7)", universality_limit(along)),
            ("√ln n", "Proposition 3", np.sqrt(np.log(along))),
        ):
            text, series = f"{limit}, {source}", f"{source}/theory"
            plot.curve(along, values, look.muted, Stroke.THEORY, text, series)
            plot.label(text, spots, np.interp(spots, along, values), look.muted, series=series)

    def _mark_playhead(self, view: View, schedule: Schedule) -> None:
        if view.trial and view.experiment.predictor.k_schedule:
            size = int(view.trace.timetable.remembered[view.trial - 1]) + 1
            k = schedule.at(size)
            self.plot.points(size, k, self.look.ink, 13, "ring")
            self.plot.label(f"now: K = {k:,} at n = {size:,}", size, k, self.look.ink)


class LongRunPanel(Panel):
    key = "schedule-long-run"
    title = "Growth of Kₙ against √(n / ln n), far beyond the run"
    explanation = (
        "Condition (7) asks that this ratio tend to 0, while K itself grows without bound. It may rise "
        "first, and be above 1 in any run that you can make. Both axes are logarithmic."
    )

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        schedule = _named(view)[0]
        sizes, ratios = ratio_to_limit(schedule, _FAR_DECADES)
        too_fast = ratio_to_limit(_TOO_FAST, _FAR_DECADES)[1]
        low = 10.0 ** min(math.floor(math.log10(ratios.min())), -1)
        high = 10.0 ** max(math.ceil(math.log10(ratios.max())), 1)
        plot.begin(
            Axis(1, 10**_FAR_DECADES, "bag size n", log=True), Axis(low, high, "K ÷ √(n / ln n)", log=True)
        )
        plot.boxes((1, view.experiment.length), (low, high), look.muted, 0.08)
        plot.curve(sizes, too_fast, look.muted, Stroke.THEORY, "ratio for K = √n", "too fast/theory")
        plot.curve(sizes, ratios, look.accent, name="ratio")
        falls = schedule.meets_condition_7 or not schedule.grows
        text = typeset(f"K = {schedule}: {'sinks towards 0' if falls else 'grows too fast'}")
        spots = [-30, -60, -90]
        plot.label(text, sizes[spots], ratios[spots], look.accent, bold=True, series="ratio")
        plot.label(
            "K = √n: grows too fast", sizes[spots], too_fast[spots], look.muted, series="too fast/theory"
        )
        plot.label("this run", math.sqrt(view.experiment.length), [low, high], look.muted)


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
