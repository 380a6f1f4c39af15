"""This trial: the p-values against δ, and the region in words."""

import math
from typing import ClassVar

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QPointF

from tcmviz.engine.explain import neighbours_at
from tcmviz.engine.regions import Region, in_region, region_of
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.panels.row_values import RowValues, has_rows
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.text import Text
from tcmviz.support.arrays import Floats
from tcmviz.text.abbreviation import short_names, shortlist
from tcmviz.text.wording import p_value_text, percent_short_of_ends
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

_MOST_LABELS_ON_A_LINEAR_SCALE = 5
_WIDTH_FOR_SYMBOL = 380
# A panel that is lower than this, in lines of small type, leaves out those words to make room for the bars.
_HEIGHT_FOR_FIGURES, _HEIGHT_FOR_REMARK = 10.3, 12


class TrialPanel(Panel):
    key = "trial"
    least_plot_size = (240, 110)
    title = "This trial"
    explanation = (
        "A label's p-value is the share of examples that look at least as strange as the new object would "
        "with that label. The region Γ, or conformal prediction set, holds the labels whose p-value is above "
        "δ. P-values are not probabilities of the labels, and do not sum to one. With many labels the scale "
        "is logarithmic.\nConfidence is 1 minus the second largest "
        "p-value; credibility is the largest. The paper calls a prediction certain if at most one label is "
        "left at 5%, and the object atypical if none is; highly so at 1%."
    )

    offers_row: ClassVar[bool] = True

    def build(self) -> None:
        self.verdict = Text(size=theme.LARGE, bold=True)
        self.figures, self.remark = Text(tone="muted", size=theme.SMALL), Text(tone="muted", size=theme.SMALL)
        self.why = flat_button("Why?", "Show the arithmetic behind this region", self.bench.ask_why, "link")
        about = "Turn between the p-values, and the row's own values beside its neighbours'"
        self.turn, self.values = flat_button("Its row", about, self._turn, "link"), RowValues()
        self.header.addWidget(self.turn)
        self.header.addWidget(self.why)
        for line in (self.verdict, self.figures, self.remark):
            self.body.addWidget(line)
        super().build()
        self.body.addWidget(self.values, 1)
        self.turn.hide()
        self.values.hide()

    def _turn(self) -> None:
        self.bench.display = replace(self.bench.display, row_values=not self.bench.display.row_values)

    def _arrange(self, view: View) -> None:
        has_row = self.offers_row and has_rows(view)
        shows_row = has_row and view.display.row_values and bool(view.trial)
        self.turn.setVisible(has_row)
        self.turn.setText("P-values" if view.display.row_values else "Its row")
        with theme.magnified(1):  # The plot's magnification follows from its room, which is decided here.
            lines = self.height() / self.plot.text_size("0")[1]
        self.figures.setVisible(not shows_row and lines >= _HEIGHT_FOR_FIGURES)
        self.remark.setVisible(not shows_row and lines >= _HEIGHT_FOR_REMARK)
        self.plot.setVisible(not shows_row)
        self.values.setVisible(shows_row)
        self.body.activate()
        if shows_row:
            self.values.show_row(view, neighbours_at(view.trace, view.trial))

    def draw(self, view: View) -> None:
        self.retitle(f"Trial {view.trial:,}" if view.trial else self.title)
        if not view.trial:
            self.present(view, None, None)
            return
        truth = int(view.trace.labels[view.trial - 1]) if view.phase >= Phase.TRUE_LABEL else None
        self.present(
            view, view.trace.p_values[view.trial - 1] if view.phase >= Phase.P_VALUES else None, truth
        )

    def present(self, view: View, p_values: Floats | None, truth: int | None) -> None:
        self._arrange(view)
        names = view.trace.label_names
        if p_values is None or view.phase < Phase.REGION:
            self.verdict.say("Region Γ = ?", "muted")
            self.figures.say(f"It holds the labels with p-values above {view.level}.")
            self.remark.say("A region is also called a prediction set.")
        else:
            region = region_of(p_values, view.level.value)
            words, tone = _verdict(region, truth)
            letters = max(self.width() // theme.of_widgets().px(9) - len(words) - 13, 12)
            written = region.written(names, letters)
            name = "Region Γ =" if self.width() >= theme.of_widgets().px(_WIDTH_FOR_SYMBOL) else "Region"
            self.verdict.say(f"{name} {written}  {words}", tone)
            if self.verdict.clipped:
                self.verdict.say(f"{written}  {words}", tone)
            confidence, credibility = map(percent_short_of_ends, (region.confidence, region.credibility))
            if region.labels:
                self.figures.say(f"confidence {confidence} · credibility {credibility}")
            else:
                self.figures.say(
                    f"No label fits: credibility {credibility} is not above {view.level.symbol}."
                )
            self.remark.say(_remark(region, names))
        if p_values is None:
            self.plot.only_message("Each label will get a p-value." if view.trial else BEFORE_FIRST_TRIAL)
            return
        members = in_region(p_values, view.level.value) & (view.phase >= Phase.REGION)
        look = self.look
        colours = [look.label(y) if inside else look.rule for y, inside in enumerate(members.tolist())]
        line = self.plot.text_size("0")[1]
        rows = max(int(self.plot.height() / line - 2.8), 2)
        if rows < len(names) <= (self.plot.width() - 4 * line) / (self.plot.widest(names) + 7):
            _upright_bars(self.plot, view, p_values, colours, truth)
        else:
            _horizontal_bars(self.plot, view, p_values, colours, truth, rows)


def _verdict(region: Region, truth: int | None) -> tuple[str, str]:
    if not region.labels:
        return "empty" if truth is None else "empty, so an error", "empty"
    kind = "one label" if len(region.labels) == 1 else "uncertain"
    if truth is not None and truth not in region.labels:
        return f"{kind}, and wrong", "error"
    if len(region.labels) > 1:
        return kind, "uncertain"
    return (kind, "ink") if truth is None else (f"{kind}, and right", "good")


def _remark(region: Region, names: tuple[str, ...]) -> str:
    best = region.likeliest
    tie = f" or {len(best) - 1} more" if len(best) > 2 else ""
    likeliest = " or ".join(short_names(names, 24)[y] for y in best[: 1 if tie else 2]) + tie
    return f"likeliest {likeliest} · {region.term}"


def _room_for_a_line(plot: Plot) -> float:
    """Return the height of a line of text above the bars, as a share of their height."""
    line = plot.text_size("0")[1]
    return line / max(plot.height() - 3.3 * line, 2 * line)


def _p_value_axis(view: View, p_values: Floats, title: str = "", headroom: float = 0) -> Axis:
    """Return a log axis if there are many labels, since most of their p-values are then tiny."""
    if len(view.trace.label_names) <= _MOST_LABELS_ON_A_LINEAR_SCALE:
        return Axis(0, 1 + headroom, title, highest_tick=1)
    low = 10.0 ** math.floor(math.log10(max(min(view.delta / 20, p_values.max() / 5, 0.001), 1e-12)))
    return Axis(low, low**-headroom, title, log=True, highest_tick=1)


def _horizontal_bars(
    plot: Plot, view: View, p_values: Floats, colours: list[str], truth: int | None, rows: int
) -> None:
    """Draw a bar for each label or, if they do not fit, for the largest p-values and the true label."""
    look, names = theme.current(), view.trace.label_names
    chosen = shortlist(p_values, rows, always=truth)
    shown = chosen.labels
    headroom = max(len(shown) * _room_for_a_line(plot), 0.3)
    titles = plot.axis_names(names)
    ticks = tuple((-row, titles[y]) for row, y in enumerate(shown))
    plot.begin(_p_value_axis(view, p_values), Axis(0.5 - len(shown) - 0.05, 0.5 + headroom, ticks=ticks))
    frame, half = plot.frame, 0.34 if len(shown) < rows / 2 else 0.47  # A bar must hold a line of text.
    for row, y in enumerate(shown):
        plot.boxes((0, p_values[y]), (-row - half, -row + half), colours[y], name=f"p-value of {names[y]}")
    _mark_level(plot, view, upright=False)
    line, (low, high) = frame.pixel(_level_on(plot.x_axis, view), 0)[0], plot.x_axis.ends
    title = "p-value, log scale" if plot.x_axis.log else "p-value"
    if chosen.left_out:
        # The words must fit beside the name of the δ line, or they would cover a bar.
        free = max(line - frame.area.left(), frame.area.right() - line - look.px(100)) - 12
        title = chosen.note("labels")
        title = title if plot.text_size(title)[0] < free else f"+{chosen.left_out:,} more"
    plot.label(title, plot.x_axis.ends[::-1], plot.y_axis.high, look.muted)
    truth_words = "  ← true label" if frame.area.width() > look.px(230) or not chosen.left_out else " ← true"
    for row, y in enumerate(shown):
        text = p_value_text(p_values[y], view.level.value) + (truth_words if y == truth else "")
        end, room = frame.pixel(min(max(p_values[y], low), high), 0)[0], plot.text_size(text)[0] + 12
        start = line if end < line < min(end + room, frame.area.right() - room) else end
        if start + room <= frame.area.right() or end - room < frame.area.left():
            start = min(start, frame.area.right() - room)
            plot.text(f" {text}", frame.value_at(QPointF(start + 2, 0))[0], -row, look.ink, (0, 0.5))
        else:
            ink = look.ink if colours[y] == look.rule else look.paper
            plot.text(f"{text.replace('←', '·')} ", min(p_values[y], high), -row, ink, (1, 0.5))


def _upright_bars(plot: Plot, view: View, p_values: Floats, colours: list[str], truth: int | None) -> None:
    look, names = theme.current(), view.trace.label_names
    y_axis = _p_value_axis(view, p_values, "p-value", _room_for_a_line(plot))
    plot.begin(Axis(-0.6, len(names) - 0.4, ticks=tuple(enumerate(names))), y_axis)
    if truth is not None:
        plot.boxes((truth - 0.5, truth + 0.5), (0, 1), look.muted, 0.1)
    for y, colour in enumerate(colours):
        plot.boxes((y - 0.36, y + 0.36), (0, p_values[y]), colour, name=f"p-value of {names[y]}")
    _mark_level(plot, view, upright=True)
    for y in dict.fromkeys([*([] if truth is None else [truth]), *np.argsort(-p_values)[:2].tolist()]):
        if y == truth or in_region(p_values, view.level.value)[y]:
            text = p_value_text(p_values[y], view.level.value) + (", true label" if y == truth else "")
            height = max(p_values[y], min(view.level.value, 0.2))
            plot.label(f"p({names[y]}) = {text}", [y, y - 0.4, y + 0.4], height, look.ink, points_at=True)


def _level_on(axis: Axis, view: View) -> float:
    """Return where to draw the level. An adaptive one that leaves the axis is drawn at its end."""
    return min(max(view.level.value, axis.unzoomed.low), 1)


def _mark_level(plot: Plot, view: View, *, upright: bool) -> None:
    ink, delta = theme.current().ink, _level_on(plot.y_axis if upright else plot.x_axis, view)
    if upright:
        plot.horizontal(delta, ink, Stroke.THEORY)
        plot.label(f"level {view.level.symbol}", [plot.x_axis.high, plot.x_axis.low], delta, ink, bold=True)
    else:
        plot.vertical(delta, ink, Stroke.THEORY)
        text = f" level {view.level} "
        across, area = plot.frame.pixel(delta, 0)[0], plot.frame.area
        after, before = area.right() - across, across - area.left()
        if plot.text_size(text, bold=True)[0] > max(after, before):
            text = f" {view.level} "
        anchor = (0 if plot.text_size(text, bold=True)[0] <= after or after > before else 1, 0)
        plot.text(text, delta, plot.y_axis.high, ink, anchor, bold=True)
