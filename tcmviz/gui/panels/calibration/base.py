"""What the Calibration tab's panels share."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.band import how_badly_missed
from tcmviz.analysis.calibration.checks import capital_text
from tcmviz.engine.online import ALARM, LOG10_ALARM
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel, TrialSelector
from tcmviz.gui.panels.pins import draw_overlay, identify, list_pins
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.labels import FROM_THE_END, spots_along
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.abbreviation import MANY_LABELS, ShownLabels, shortlist
from tcmviz.text.wording import counted, level, percent, round_up, shortened, typeset
from tcmviz.theory.promises import provided
from tcmviz.workbench.audit import Audit, Overlay, current_audit
from tcmviz.workbench.view import Comparison, View

CHECKING = "Checking…"

ROOM_FOR_A_LABEL = 1.16
"""An axis is this many times as long as its bars need, so that the name of a line across them covers none."""

_BADGE_SPOTS = np.linspace(0.92, 0.15, 12)


class AuditPanel(Panel):
    """A subclass draws in `draw_audit`, which is called only once there is a trial to show."""

    has_remark: ClassVar[bool] = False
    """Whether a line of words, `remark`, stands above the plot."""

    def build(self) -> None:
        self.add_remark()
        self.remark.setVisible(self.has_remark)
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
        self.remark.say("")
        self.legend.list_out([])
        self.plot.only_message(message)

    def read_out_bet(self, log10_capital: float) -> None:
        alarmed = log10_capital >= LOG10_ALARM
        side = "past" if alarmed else "below"
        evidence = f"the evidence against, {typeset(capital_text(log10_capital))}, is {side} {ALARM}."
        self.remark.say(f"{'Fails' if alarmed else 'Passes'}: {evidence}", "error" if alarmed else "muted")

    def overlay_curve(
        self, other: Overlay, x: Floats | Ints, y: Floats, colour: str, name: str, under: str = ""
    ) -> None:
        draw_overlay(self.plot, other.run, x, y, colour, name, under)
        self._overlaid.append((other.run, *spots_along(x, y, _BADGE_SPOTS), colour, under))

    def _identify_overlays(self) -> None:
        """Number the pins' curves. This comes last, so that no curve is drawn over a number."""
        for overlaid in self._overlaid:
            identify(self.plot, *overlaid)
        list_pins(self.plot, [other for other, *_ in self._overlaid])


def label_along(
    plot: Plot, text: str, x: ArrayLike, y: ArrayLike, colour: str, series: str, bold: bool = False
) -> None:
    """Write a name beside a curve, as near its end as there is room."""
    if text:
        plot.label(text, *spots_along(x, y), colour, bold, points_at=True, series=series)


def rate_axis(highest: float, title: str = "error rate") -> Axis:
    return Axis(0, min(round_up(1.15 * highest), 1.04), title, share)


def mark_promised_rate(plot: Plot, delta: float, *, lying: bool = False) -> None:
    """Draw δ across an axis of error rates, which is the x axis if the bars are `lying`."""
    colour, name = theme.current().error, f"level δ = {level(delta)}"
    if lying:
        plot.vertical(delta, colour, Stroke.THEORY, "theory")
        plot.label(name, delta, plot.y_axis.high, colour, series="theory")
    else:
        plot.horizontal(delta, colour, Stroke.THEORY, "theory")
        plot.label(name, plot.x_axis.at(FROM_THE_END), delta, colour, points_at=True, series="theory")


def draw_intervals(plot: Plot, places: ArrayLike, low: Floats, high: Floats, *, lying: bool = False) -> None:
    """Draw each interval as a thin box, so that an export of the plot's numbers holds both of its ends."""
    look, at, area = theme.current(), np.asarray(places), plot.frame.area
    axis, pixels = (plot.y_axis, area.height()) if lying else (plot.x_axis, area.width())
    half = look.px(1) * (axis.high - axis.low) / pixels
    sides = (at - half, at + half)
    x, y = ((low, high), sides) if lying else (sides, (low, high))
    plot.boxes(x, y, look.ink, 1, "≈95% interval")


def worst_missed(plot: Plot, errors: Ints, trials: Ints, spare_lines: float = 5) -> ShownLabels:
    """Choose the labels or groups that get a row of this plot: all if they are few, else the worst missed."""
    rows = int(plot.height() / plot.text_size("0")[1] - spare_lines)
    room = len(trials) if len(trials) <= MANY_LABELS else max(rows, 3)
    return shortlist(how_badly_missed(errors, trials), room)


def row_axis(plot: Plot, names: tuple[str, ...], rows: ShownLabels, title: str) -> Axis:
    """Return a y axis that names these rows: the first at 0, the next at −1, and so on."""
    short, count = plot.axis_names(names, 16), len(rows.labels)
    ticks = tuple((-row, short[label]) for row, label in enumerate(rows.labels))
    return Axis(0.4 - count, 0.5 + max(0.06 * count, 0.2), title, ticks)


def worst_in_words(rows: ShownLabels, noun: str) -> str:
    """Return a sentence on which of the labels or groups are shown, or nothing if all are."""
    return f"The {len(rows.labels)} worst missed; {rows.note(noun)}. " if rows.left_out else ""


def highest_worth_showing(rates: Floats, tops: Floats, delta: float) -> float:
    """Return how high an axis must reach. A rare group's wide interval must not flatten the other bars."""
    highest = max(float(np.nanmax(rates)), delta)
    return max(highest, min(float(np.nanmax(tops)), 2 * highest))


def outcomes_in_words(name: str, trials: int, errors: int, uncertain: int) -> str:
    """Return the read-out for the bar of a label or a group."""
    return (
        f"{shortened(name, 60)}: {counted(trials, 'trial')}\n"
        f"{counted(errors, 'error')} ({percent(errors / trials)})\n"
        f"{uncertain:,} uncertain ({percent(uncertain / trials)})"
    )


def draw_error_band(plot: Plot, view: View, x: ArrayLike, limits: ArrayLike, no_errors: ArrayLike = 0) -> str:
    """Draw the band, and return its name. For the deterministic TCM it goes down to no errors at all.

    The adaptive level steers the errors, so it has no band, and the name is empty.
    """
    if view.experiment.adapt:
        return ""
    low, high = np.asarray(limits)
    deterministic = view.experiment.predictor.deterministic
    plot.band(
        x, no_errors if deterministic else low, high, theme.current().error, name="95% band", series="theory"
    )
    name = "95% band" if view.run_counts.band.exact else "≈95% band"
    return name + provided(view.experiment)
