"""The two x axes that many panels share: the trial number, and δ with a line that the mouse can drag."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.analysis.counts import LEVELS
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.calendar import Calendar
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.surface import DRAG_HINT
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.text.wording import level, percent, round_up
from tcmviz.theory.promises import why_no_target
from tcmviz.workbench.view import View

_SHORTEST_REACH = 100
_MOST_MARKS = 100
_REACHES = (0.1, 0.2, 0.4, 0.6, 1.0)
_MOST_POINTS = 100
_FINE_SPAN = 0.05


def time_axis(plot: Plot, view: View, *, whole_run: bool = False, log: bool = False) -> Axis:
    """Return the axis of trials. Unless zoomed it grows with the playhead, to show the early trials."""
    log = log or view.display.log_n
    length = max(view.experiment.length, 1 + log)
    reach = max(round_up(view.trial * 1.1, (1, 2, 5, 10)), _SHORTEST_REACH)
    high = length if whole_run or reach > 0.7 * length else int(reach)
    calendar = calendar_of(view) if view.display.dates and not log else None
    axis = Axis(int(log), high, "trial n", whole, log, (int(log), length), against_n=True, calendar=calendar)
    return plot.zoom.x_axis(axis)


def calendar_of(view: View) -> Calendar | None:
    """Return the dates of the trials, if the run follows a column of dates."""
    stream, times = view.trace.stream, view.trace.stream.dataset.times
    if times is None or view.experiment.order != "time" or not stream.dataset.calendar_times:
        return None
    return stream.examples.derive(Calendar, lambda: Calendar(times[stream.places]))


@lru_cache(maxsize=4)  # A frame asks once for each of its curves.
def trials_on(axis: Axis, last: int, most: int = 240, first: int = 0) -> Ints:
    """Choose the trials at which to sample a curve that ends at `last`: those in view, or else its end.

    All but the first and the last of them stay put as the curve grows, or as the axis is panned.
    """
    stop = min(last, int(axis.high))
    start = min(max(first, int(axis.low)), stop)
    if stop < first:
        return np.zeros(0, dtype=np.int64)
    if axis.log and stop - start > most:
        between = np.unique(axis.at(np.linspace(0, 1, most)).round().astype(np.int64))
    else:
        stride = int(round_up(max((stop - start) / most, 1), (1, 2, 3, 4, 5, 7, 10)))
        between = np.arange(start - start % stride, stop, stride)
    trials = np.concatenate([[start], between[(between > start) & (between < stop)], [stop]])
    return read_only(trials if start < stop else trials[:1])


def mark_events(plot: Plot, view: View) -> None:
    """Show on a time axis where the assumption is broken on purpose, and where the bag has been emptied."""
    _mark_emptying(plot, view)
    shift, look = view.experiment.shift, theme.current()
    if shift and shift.trial <= plot.x_axis.high:
        plot.boxes((shift.trial, plot.x_axis.high), plot.y_axis.ends, look.muted, 0.08)
        plot.vertical(shift.trial, look.ink)
        if shift.over > 1:
            plot.vertical(shift.trial + shift.over - 1, look.muted)
        start = max(shift.trial, plot.x_axis.low)
        plot.label(shift.name, start, plot.y_axis.at([0.97, 0.8, 0.6]), look.ink)


def _mark_emptying(plot: Plot, view: View) -> None:
    timetable, look, axis = view.trace.timetable, theme.current(), plot.x_axis
    restarts, fits = ([t for t in each if t < view.trial] for each in (timetable.restarts, timetable.fits))
    if timetable.fit_sizes:
        starts = np.array([0, *restarts])
        ends = np.array([*fits, max(view.trial, 1)])[np.searchsorted(fits, starts, side="right")]
        plot.boxes((np.maximum(starts, axis.low), ends), plot.y_axis.ends, look.accent, 0.08, series="fits")
        if ends[0] > axis.at(0.2):
            plot.label("no model yet", axis.low, plot.y_axis.at([0.97, 0.8]), look.accent, series="fits")
    for trials, name, colour in ((restarts, "restart", look.error), (fits, "fit", look.accent)):
        if shown := [t for t in trials if axis.low <= t <= axis.high][-_MOST_MARKS:]:
            heights = np.tile([*plot.y_axis.ends, np.nan], len(shown))
            plot.curve(np.repeat(shown, 3), heights, look.faded(colour, 0.7), Stroke.GUIDE, series=f"{name}s")
            text = f"{name}s" if len(shown) > 1 else name
            plot.label(text, shown[-1], plot.y_axis.at([0.97, 0.8, 0.6]), colour, series=f"{name}s")


def make_draggable(plot: Plot, bridge: Bridge) -> None:
    """Let a press or a drag anywhere in the plot set δ."""

    def move(x: float, y: float) -> None:
        low, high = plot.x_axis.ends
        digits = 4 if high - low < _FINE_SPAN else 3
        inside = round(min(max(x, low), high), digits)
        bridge.bench.set_delta(min(max(inside, 10**-digits), 0.999))

    plot.takes_drags = True
    plot.pressed.connect(move)
    plot.dragged.connect(move)
    plot.released.connect(bridge.redraw)
    plot.setCursor(Qt.CursorShape.SplitHCursor)


def delta_axis(plot: Plot, view: View, reach: float | None = None) -> Axis:
    """Return the axis of δ, by default wide enough for δ and twice δ₀. It holds still during a drag."""
    if plot.dragging:
        return plot.x_axis
    wanted = max(1.15 * view.delta, 2.2 * view.theory.critical_delta if view.theory else 0)
    reach = reach or next((each for each in _REACHES if each >= wanted), 1.0)
    return plot.zoom.x_axis(Axis(0, reach, "significance level δ", share, limits=(0, 1)))


def share_axis(plot: Plot, title: str) -> Axis:
    """Return an axis up to 100%, with room below zero for the name of a curve that others cover."""
    line = plot.text_size("0")[1]
    return Axis(-1.15 * line / max(plot.height() - 4.5 * line, 4 * line), 1, title, share, lowest_tick=0)


def visible_levels(axis: Axis) -> tuple[Ints, Floats]:
    """Return the positions in `LEVELS` that are worth drawing on this axis, and the levels there."""
    first, last = np.clip(np.searchsorted(LEVELS, axis.ends), (1, 2), len(LEVELS) - 1).tolist()
    stride = max((last - first) // _MOST_POINTS, 1)
    positions = np.arange(last, max(first - stride - 1, 0), -stride)[::-1]
    return positions, LEVELS[positions]


def mark_delta(plot: Plot, view: View) -> None:
    ink, top = theme.current().ink, plot.y_axis.high
    plot.vertical(view.delta, ink, Stroke.PLAIN)
    if plot.x_axis.low <= view.delta <= plot.x_axis.high:
        plot.label(f"level δ = {level(view.delta)}{DRAG_HINT}", view.delta, top, ink)
        plot.canvas.labels.insert(0, plot.canvas.labels.pop())  # It has one place only, so it picks first.


def meaning_of_bound(view: View, kind: str) -> str:
    """Return the words that go before S(δ), if `kind` is "uncertain", or else before C(δ)."""
    if view.theory and not view.theory.exact:
        return "model's own estimate" if view.experiment.source.facts.model_outputs else "reference estimate"
    if why_no_target(view.experiment):
        return "success curve" if kind == "uncertain" else "complementary curve"
    return "best possible" if kind == "uncertain" else "best predictor's"


def mark_critical(plot: Plot, view: View) -> None:
    if view.theory and view.theory.critical_delta <= plot.x_axis.high:
        muted, critical = theme.current().muted, view.theory.critical_delta
        plot.vertical(critical, muted, series="δ₀/theory")
        text = f"critical level δ₀ {'=' if view.theory.exact else '≈'} {percent(critical)}"
        plot.label(text, critical, plot.y_axis.at([0.78, 0.62, 0.9]), muted, series="δ₀/theory")
