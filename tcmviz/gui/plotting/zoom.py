"""A plot's ranges and hidden curves, and the y range that fits the marks left in view.

What the user has chosen is kept in the workbench's display, and so is saved with the experiment. A zoom or a
pan is given as shares of the present axis: (0, 1) changes nothing, and (0.5, 1) keeps the upper half.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from tcmviz.formats.session import PlotView, Range, is_drawable
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.marks import Band, Boxes, DataMark, Mark
from tcmviz.text.wording import round_up
from tcmviz.workbench.bench import Workbench

_FEWEST_TRIALS = 10
_DEEPEST = 1e6
_NEARLY = 0.02
WHOLE: Range = (0.0, 1.0)
"""The shares of an axis that leave it as it is."""
_SETTLING_SHARE = 1 / 8
_MOST_STRETCH_FOR_THEORY = 5
_PADDING = 0.08
_FEWEST_COUNTS = 4


def about(share: float, factor: float) -> Range:
    """Return the shares that make an axis `factor` times as long, while this share of it stays put."""
    return share * (1 - factor), share + (1 - share) * factor


def shifted(share: float) -> Range:
    return share, 1 + share


def new_range(axis: Axis, shares: Range) -> Range | None:
    """Return the part of an axis between these shares, within its limits, or None for its usual range."""
    usual = axis.unzoomed
    reach = [*axis.ends, *usual.ends, *(axis.limits or ())]
    low, high, least, most, usual_low, usual_high = axis.scaled(
        [*axis.ends, min(reach), max(reach), *usual.ends]
    ).tolist()
    span, usual_span = min((high - low) * (shares[1] - shares[0]), most - least), usual_high - usual_low
    start = min(max(low + (high - low) * shares[0], least), most - span)
    # Zooming out stops at the usual range on its way, wherever it started.
    arrives = high - low < usual_span * (1 - _NEARLY) <= span
    if arrives or abs(start - usual_low) + abs(span - usual_span) < usual_span / _DEEPEST:
        return None
    ends: Range = tuple(axis.unscaled([start, start + span]).tolist())
    if axis.against_n:
        trials = round(ends[1] - ends[0])
        if trials == axis.high - axis.low and shares[1] - shares[0] > 1 + 1e-9:
            trials += 1  # A touchpad's small steps must not be lost in rounding.
        trials = min(max(trials, _FEWEST_TRIALS), round(max(reach) - min(reach)))
        first = min(max(round((sum(ends) - trials) / 2), min(reach)), max(reach) - trials)
        ends = (first, first + trials)
    elif not is_drawable(ends) or span < min(usual_span / _DEEPEST, high - low):
        return axis.ends if axis.before_zoom else None
    return None if ends == usual.ends else ends


def _covering(axis: Axis, ends: Range | None) -> Axis:
    if ends is None or axis.before_zoom or not callable(axis.ticks):
        return axis
    return replace(axis, low=min(axis.low, ends[0]), high=max(axis.high, ends[1]))


class Zoom:
    """Reads and changes the ranges and the hidden curves of the plot with this key."""

    def __init__(self, bench: Workbench, key: str) -> None:
        self._bench, self.key = bench, key
        self.fitted: Range | None = None
        """The y range that suits what is left, while curves are hidden or x is zoomed."""
        self.held: tuple[Range | None, Range | None] = (None, None)
        """An x range and a y range that the axes must cover, so that several pictures can be compared."""

    @property
    def view(self) -> PlotView:
        return self._bench.display.plot(self.key)

    @property
    def state(self) -> object:
        """A value that stays equal for as long as the plot would be drawn in the same way."""
        display = self._bench.display
        return self.view, display.n_range, display.log_n, self.fitted, self.held

    def x_axis(self, axis: Axis) -> Axis:
        """Return the axis as it is to be shown. An axis that is zoomed already may be given again."""
        axis = _covering(axis, self.held[0])
        return axis.zoomed_to(self.view.x or (self._bench.display.n_range if axis.against_n else None))

    def y_axis(self, axis: Axis) -> Axis:
        if self.fitted and callable(axis.ticks):
            axis = replace(axis, low=self.fitted[0], high=self.fitted[1], limits=axis.ends, before_zoom=None)
        return _covering(axis, self.held[1]).zoomed_to(self.view.y)

    def set_x(self, axis: Axis, ends: Range | None) -> None:
        bench = self._bench
        bench.display = bench.display.with_plot(self.key, x=None if axis.against_n else ends)
        if axis.against_n:
            bench.display = msgspec.structs.replace(bench.display, n_range=ends)

    def set_y(self, ends: Range | None) -> None:
        self._bench.display = self._bench.display.with_plot(self.key, y=ends)

    def move(self, x: Axis, across: Range, y: Axis, up: Range) -> None:
        """Show these shares of the two axes."""
        if across != WHOLE and x.can_zoom:
            self.set_x(x, new_range(x, across))
        if up != WHOLE and y.can_zoom:
            self.set_y(new_range(y, up))

    def toggle(self, series: str) -> None:
        hidden = self.view.hidden
        others = tuple(each for each in hidden if each != series)
        self._hide(others if series in hidden else (*hidden, series))

    def show_all(self) -> None:
        self._hide(())

    def _hide(self, hidden: tuple[str, ...]) -> None:
        self._bench.display = self._bench.display.with_plot(self.key, hidden=hidden)


def fitted_range(marks: Sequence[Mark], x: Axis, usual: Axis) -> Range | None:
    """Return a y range for the named marks in view, in round steps so that it seldom changes.

    `usual` is the y axis that the panel asked for. None means that it should stay.
    """
    close_up = x.before_zoom is not None
    named = [mark for mark in marks if isinstance(mark, DataMark) and mark.name]
    extents = [(mark, extent) for mark in named if (extent := _extent(mark, x, close_up))]
    if not extents or usual.log or not callable(usual.ticks):
        return None
    low, high = _union([extent for _, extent in extents])
    if not close_up:
        if usual.low > 0 or high <= 0:
            return None
        top = min(round_up(1.1 * high), usual.high)
        return min(usual.low * top / usual.high, max(low, usual.low)), top
    observed = [extent for mark, extent in extents if "theory" not in mark.series.split("/")]
    if observed and x.against_n:
        # Among a few of many trials, a far theory line would flatten the steps that were zoomed in on.
        least, most = _union(observed)
        if high - low > _MOST_STRETCH_FOR_THEORY * (most - least):
            low, high = least, most
    span = high - low or abs(high) / 1000 or usual.high - usual.low
    span = max(span, _FEWEST_COUNTS) if usual.ticks is whole else span
    step, padding = round_up(span / 8, (1, 2, 5, 10)), max(_PADDING * span, (span - high + low) / 2)
    bottom, top = math.floor((low - padding) / step) * step, math.ceil((high + padding) / step) * step
    if low >= usual.low:
        bottom = max(bottom, usual.low)
    if high <= usual.high:
        top = min(top, usual.high)
    return (bottom, top) if is_drawable((bottom, top)) else None


def _union(extents: list[Range]) -> Range:
    lows, highs = zip(*extents, strict=True)
    return min(lows), max(highs)


def _extent(mark: DataMark, axis: Axis, close_up: bool) -> Range | None:
    if isinstance(mark, Boxes):
        seen, lows, highs = (mark.right >= axis.low) & (mark.left <= axis.high), mark.bottom, mark.top
    else:
        # In the first few trials a rate swings from 0 to 1, and would flatten the rest.
        first = mark.x[-1] * _SETTLING_SHARE if axis.against_n and not (close_up or axis.log) else axis.low
        seen = (mark.x >= first) & (mark.x <= axis.high)
        lows, highs = (mark.low, mark.high) if isinstance(mark, Band) else (mark.y, mark.y)
    low = np.fmin.reduce(lows, where=seen, initial=math.inf)
    high = np.fmax.reduce(highs, where=seen, initial=-math.inf)
    return (float(low), float(high)) if math.isfinite(low) and math.isfinite(high) else None
