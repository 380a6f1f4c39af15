"""Pinned runs, and the ideal teacher's, on a plot. Each pin has a number and a shape."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.gui import theme
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.symbols import GLYPHS, Symbol
from tcmviz.gui.plotting.text import TextMark
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import shortened
from tcmviz.workbench.pins import tag
from tcmviz.workbench.view import Comparison

_BADGE = 16
_PIN_SYMBOLS: tuple[Symbol, ...] = ("square", "up", "diamond", "dot", "plus", "down")
_SYMBOLS_A_CURVE = 5


def symbol_of(other: Comparison) -> Symbol:
    return "hollow-down" if other.pin is None else _PIN_SYMBOLS[other.pin]


def series_of(other: Comparison) -> str:
    return other.name if other.pin is None else f"pin {other.pin + 1}"


def draw_overlay(
    plot: Plot, other: Comparison, x: Floats | Ints, y: Floats, colour: str, name: str, under: str = ""
) -> None:
    """A paler curve with the pin's shape along it. It is hidden with the series that it is `under`."""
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
    """A pin's number goes on its own curve, at the first of these points that is free."""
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
    """The names that the shapes and numbers stand for, in a free corner."""
    if pins := [other for other in others if other.pin is not None and plot.shows(series_of(other))]:
        x, y = plot.x_axis, plot.y_axis
        text = "\n".join(f"{GLYPHS[symbol_of(pin)]} {shortened(pin.title, 36)}" for pin in pins)
        corners = [x.low, x.high, x.high], [y.high, y.high, y.low]
        plot.label(text, *corners, theme.current().muted, series=tuple(map(series_of, pins)))
