"""Pinned runs, and the ideal teacher's run: their curves on any plot, and the table of their figures.

Each pin has a number and a shape, which are the same on every plot.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.counts import RunCounts
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.marks import TextMark
from tcmviz.gui.plotting.painting import GLYPHS, Symbol
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import level, percent, shortened
from tcmviz.workbench.view import Comparison, View, tag

_BADGE = 16
_PIN_SYMBOLS: tuple[Symbol, ...] = ("square", "up", "diamond", "dot", "plus", "down")
_SYMBOLS_A_CURVE = 5
_HEADINGS = ("trials", "errors", "uncertain", "empty", "mean size", "K", "labels")
_RIGHTS = (0.12, 0.26, 0.44, 0.57, 0.76, 0.86, 1)
_NAME_SHARE = 0.38


def symbol_of(other: Comparison) -> Symbol:
    return "hollow-down" if other.pin is None else _PIN_SYMBOLS[other.pin]


def series_of(other: Comparison) -> str:
    return other.name if other.pin is None else f"pin {other.pin + 1}"


def draw_overlay(
    plot: Plot, other: Comparison, x: Floats | Ints, y: Floats, colour: str, name: str, under: str = ""
) -> None:
    """Draw a paler curve with the pin's shape along it. It is hidden with the series that it is `under`."""
    series, pale = f"{under}/{series_of(other)}".lstrip("/"), theme.current().faded(colour, 0.6)
    plot.curve(x, y, pale, Stroke.PLAIN, f"{name}, {other.title}", series)
    if other.pin is not None and len(x) > 1:
        # Staggered, so that the shapes of curves that lie together can all be seen.
        stagger = (other.pin * 0.38 + 0.3) % 1
        across = plot.x_axis.at((np.arange(_SYMBOLS_A_CURVE) + stagger) / _SYMBOLS_A_CURVE)
        heights = np.interp(across, x, y, left=np.nan, right=np.nan)
        symbol = symbol_of(other)
        plot.points(across, heights, colour, 9 if symbol == "diamond" else 7, symbol, series=series)


def identify(plot: Plot, other: Comparison, x: ArrayLike, y: ArrayLike, colour: str, under: str = "") -> None:
    """Write a pin's number on its own curve, at the first of these points that is free."""
    if not (plot.shows(series_of(other)) and plot.shows(under)):
        return
    if other.pin is None:
        plot.label(f"─ {other.title}", x, y, colour, points_at=True, series=series_of(other))
        return
    look, frame = theme.current(), plot.frame
    taken = [mark.box(frame) for mark in plot.marks if isinstance(mark, TextMark)]
    for across, up in zip(np.ravel(x).tolist(), np.ravel(y).tolist(), strict=True):
        badge = TextMark(tag(other.pin), across, up, look.readable(colour), (0.5, 0.5), _BADGE, False)
        box = badge.box(frame)
        if frame.area.adjusted(-3, -3, 3, 3).contains(box) and not any(
            box.intersects(each) for each in taken
        ):
            plot.points(across, up, look.paper, _BADGE - 1)
            plot.marks.append(badge)
            return


def list_pins(plot: Plot, others: Sequence[Comparison]) -> None:
    """Write the names that the pins' shapes and numbers stand for, in a free corner."""
    if pins := [other for other in others if other.pin is not None and plot.shows(series_of(other))]:
        x, y = plot.x_axis, plot.y_axis
        text = "\n".join(f"{GLYPHS[symbol_of(pin)]} {shortened(pin.title, 36)}" for pin in pins)
        corners = [x.low, x.high, x.high], [y.high, y.high, y.low]
        plot.label(text, *corners, theme.current().muted, series=tuple(map(series_of, pins)))


class PinnedPanel(Panel):
    key = "pinned"
    title = "Pinned runs"
    explanation = (
        "Each run's figures up to the playhead. Pinned runs share the present seed, and on the same data its "
        "examples and random numbers, so what differs between them is only what their names say."
    )

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        self.retitle(f"Pinned runs, at δ = {level(view.delta)}")
        runs = [(f"now: {view.name}", view.run_counts)]
        for other in view.comparisons:
            glyph = "" if other.pin is None else f"{GLYPHS[symbol_of(other)]} "
            runs.append((glyph + other.title, other.run_counts))
        rows = max(plot.height() / (1.7 * plot.text_size("0")[1]), len(runs) + 1)
        plot.begin_table(rows)
        if not self.bench.pins:
            plot.message("Press “Pin this run” (P), then change a control, to compare the two.")
        colours = (look.ink, look.error, look.readable(look.uncertain), look.empty, *[look.ink] * 3)
        rights = [_NAME_SHARE + (0.99 - _NAME_SHARE) * share for share in _RIGHTS]
        plot.table_row(0, zip(_HEADINGS, colours, strict=True), rights, bold=True)
        letters = int(plot.width() * _NAME_SHARE / plot.text_size("n", theme.NORMAL, bold=True)[0])
        self.rows = [(name, *_figures(view, run_counts)) for name, run_counts in runs]
        for row, (name, *figures) in enumerate(self.rows, start=1):
            if row % 2:
                plot.boxes((0, 1), (-row - 0.5, -row + 0.5), look.surface)
            plot.table_row(
                row, [(shortened(name, letters), look.ink)], [0.01], theme.NORMAL, bold=row == 1, left=True
            )
            plot.table_row(row, [(text, look.ink) for text in figures], rights, theme.NORMAL)

    def as_table(self) -> tuple[tuple[str, ...], ...]:
        """Give each run a column, since there are usually fewer runs than figures."""
        return tuple(zip(("", *_HEADINGS), *self.rows, strict=True))


def _figures(view: View, run_counts: RunCounts) -> list[str]:
    trace, counts = run_counts.trace, run_counts.counts(view.delta)
    trials = min(view.scored, len(trace))
    if not trials:
        return ["0", "–", "–", "–", "–", "–", "0"]
    shares = [percent(each.at(trials) / trials) for each in (counts.errors, counts.uncertain, counts.empty)]
    k, known = trace.k_at(trials), trace.timetable.remembered[trials - 1]
    size = run_counts.mean_size(view.delta, trials)
    return [f"{trials:,}", *shares, f"{size:.2f}", f"{k:,}" if k else "–", f"{known:,}"]
