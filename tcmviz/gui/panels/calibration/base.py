"""What the Calibration tab's panels share."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.calibration.evidence import capital_text
from tcmviz.engine.restarts import ALARM, LOG10_ALARM
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel, TrialSelector
from tcmviz.gui.panels.pins import draw_overlay, identify, list_pins
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.labels import FROM_THE_END, spots_along
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.text import Text
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, level, percent, round_up, shortened, typeset
from tcmviz.workbench.audit import Audit, Overlay, current_audit
from tcmviz.workbench.view import Comparison, View

CHECKING = "Checking…"

ROOM_FOR_A_LABEL = 1.16
"""Bars end this far short of an axis, so that the label of a line across them covers none."""

_MOST_BOLD_INTERVALS = 30
_BADGE_SPOTS = np.linspace(0.92, 0.15, 12)


class AuditPanel(Panel):
    """A subclass draws in `draw_audit`, which is called only once there is a trial to show."""

    has_reading: ClassVar[bool] = False
    """Whether a line of words, `reading`, stands above the plot."""

    def build(self) -> None:
        self.reading = Text(size=theme.SMALL)
        self.body.addWidget(self.reading)
        self.reading.setVisible(self.has_reading)
        super().build()
        self.selector = TrialSelector(self.plot, self.bench)

    def draw(self, view: View) -> None:
        audit = current_audit(self.bench, view)
        if audit and audit.view.scored:
            self._overlaid: list[tuple[Comparison, Floats, Floats, str, str]] = []
            self.draw_audit(audit)
            self._identify_overlays()
        else:
            self.say_instead(CHECKING if view.scored else BEFORE_FIRST_TRIAL)

    def draw_audit(self, audit: Audit) -> None:
        raise NotImplementedError

    def say_instead(self, message: str) -> None:
        self.retitle(self.title)
        self.reading.say("")
        self.legend.list_out([])
        self.plot.begin()
        self.plot.message(message)

    def read_out_bet(self, log10_capital: float) -> None:
        alarmed = log10_capital >= LOG10_ALARM
        side = "past" if alarmed else "below"
        evidence = f"the evidence against, {typeset(capital_text(log10_capital))}, is {side} {ALARM}."
        self.reading.say(f"{'Fails' if alarmed else 'Passes'}: {evidence}", "error" if alarmed else "muted")

    def overlay_curve(
        self, other: Overlay, x: Floats | Ints, y: Floats, colour: str, name: str, under: str = ""
    ) -> None:
        draw_overlay(self.plot, other.run, x, y, colour, name, under)
        self._overlaid.append((other.run, *spots_along(x, y, _BADGE_SPOTS), colour, under))

    def _identify_overlays(self) -> None:
        """Last, so that no curve is drawn over a pin's number."""
        for overlaid in self._overlaid:
            identify(self.plot, *overlaid)
        list_pins(self.plot, [other for other, *_ in self._overlaid])


def label_along(
    plot: Plot, text: str, x: ArrayLike, y: ArrayLike, colour: str, series: str, bold: bool = False
) -> None:
    """Beside a curve, as near its end as there is room."""
    plot.label(text, *spots_along(x, y), colour, bold, points_at=True, series=series)


def rate_axis(highest: float, title: str = "error rate") -> Axis:
    return Axis(0, min(round_up(1.15 * highest), 1.04), title, share)


def mark_promised_rate(plot: Plot, significance: float) -> None:
    colour = theme.current().error
    plot.horizontal(significance, colour, Stroke.THEORY, "theory")
    across = plot.x_axis.at(FROM_THE_END)
    plot.label(f"δ = {level(significance)}", across, significance, colour, points_at=True, series="theory")


def draw_intervals(plot: Plot, places: ArrayLike, low: Floats, high: Floats) -> None:
    """Upright lines, as boxes so that an export holds both ends of each."""
    look, x = theme.current(), np.asarray(places)
    half = look.px(1) * (plot.x_axis.high - plot.x_axis.low) / plot.frame.area.width()
    opacity = 1 if len(x) <= _MOST_BOLD_INTERVALS else 0.3
    plot.boxes((x - half, x + half), (low, high), look.ink, opacity, "≈95% interval")


def highest_worth_showing(rates: Floats, tops: Floats, significance: float) -> float:
    """A rare group's interval is nearly everything, and must not flatten the rest."""
    highest = max(float(np.nanmax(rates)), significance)
    return max(highest, min(float(np.nanmax(tops)), 2 * highest))


def outcomes_in_words(name: str, trials: int, errors: int, uncertain: int) -> str:
    """What is read out for the bar of a label or a group."""
    return (
        f"{shortened(name, 60)}: {counted(trials, 'trial')}\n"
        f"{counted(errors, 'error')} ({percent(errors / trials)})\n"
        f"{uncertain:,} uncertain ({percent(uncertain / trials)})"
    )


def draw_error_band(plot: Plot, view: View, x: ArrayLike, limits: ArrayLike, no_errors: ArrayLike = 0) -> str:
    """Returns its name. The deterministic TCM promises at most δ, so its band goes down to no errors."""
    low, high = np.asarray(limits)
    deterministic = view.experiment.predictor.deterministic
    plot.band(
        x, no_errors if deterministic else low, high, theme.current().error, name="95% band", series="theory"
    )
    name = "95% band" if view.run_counts.band.exact else "≈95% band"
    return f"{name} if i.i.d." if view.experiment.broken_assumption else name
