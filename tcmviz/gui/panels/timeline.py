"""What every plot against the trial number shares."""

import numpy as np

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Ints
from tcmviz.text.wording import round_up
from tcmviz.workbench.view import View

_SHORTEST_REACH = 100
_MOST_MARKS = 100


def time_axis(plot: Plot, view: View, *, whole_run: bool = False, log: bool = False) -> Axis:
    """As zoomed. Left alone it grows in steps with the playhead, so that the first trials can be seen."""
    log = log or view.display.log_n
    length = max(view.experiment.length, 1 + log)
    reach = max(round_up(view.trial * 1.1, (1, 2, 5, 10)), _SHORTEST_REACH)
    high = length if whole_run or reach > 0.7 * length else int(reach)
    return plot.zoom.x_axis(Axis(int(log), high, "trial n", whole, log, (int(log), length), against_n=True))


def trials_on(axis: Axis, last: int, most: int = 240, first: int = 0) -> Ints:
    """Trials at which to sample a curve that ends at `last`: those in view, or else just its end.

    The others stay put as `last` grows, or as the axis is panned.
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
    return trials if start < stop else trials[:1]


def mark_events(plot: Plot, view: View) -> None:
    """Show on a time axis where the assumption is broken on purpose, and where the bag has been emptied."""
    _mark_emptying(plot, view)
    shift, look = view.experiment.shift, theme.current()
    if shift and shift.trial <= plot.x_axis.high:
        plot.boxes((shift.trial, plot.x_axis.high), plot.y_axis.ends, look.muted, 0.08)
        plot.vertical(shift.trial, look.ink)
        start = max(shift.trial, plot.x_axis.low)
        plot.label(f"{shift.kind} shift", start, plot.y_axis.at([0.97, 0.8, 0.6]), look.ink)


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
            text = name + "s" * (len(shown) > 1)
            plot.label(text, shown[-1], plot.y_axis.at([0.97, 0.8, 0.6]), colour, series=f"{name}s")
