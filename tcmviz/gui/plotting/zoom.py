"""A plot's ranges and hidden curves. They are kept in the workbench's display, which is saved."""

from dataclasses import replace

import msgspec

from tcmviz.formats.display import PlotView, Range, is_drawable
from tcmviz.gui.plotting.axes import Axis
from tcmviz.workbench.bench import Workbench

_FEWEST_TRIALS = 10
_DEEPEST = 1e6
_NEARLY = 0.02
WHOLE: Range = (0.0, 1.0)
"""The shares of an axis that leave it as it is."""


def about(share: float, factor: float) -> Range:
    """The shares of an axis that make it `factor` times as long, while this share of it stays put."""
    return share * (1 - factor), share + (1 - share) * factor


def shifted(share: float) -> Range:
    return share, 1 + share


def new_range(axis: Axis, shares: Range) -> Range | None:
    """The part of an axis between these shares of it, within its limits. None is its usual range."""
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


class Zoom:
    def __init__(self, bench: Workbench, key: str) -> None:
        self._bench, self.key = bench, key
        self.fitted: Range | None = None
        """The y range that suits what is left, while curves are hidden or x is zoomed."""

    @property
    def view(self) -> PlotView:
        return self._bench.display.plot(self.key)

    @property
    def state(self) -> object:
        """Equal while the plot would be drawn in the same way."""
        display = self._bench.display
        return self.view, display.n_range, display.log_n, self.fitted

    def x_axis(self, axis: Axis) -> Axis:
        """The axis as it is to be shown. One that has been through here may be given again."""
        return axis.zoomed_to(self.view.x or (self._bench.display.n_range if axis.against_n else None))

    def y_axis(self, axis: Axis) -> Axis:
        if self.fitted and callable(axis.ticks):
            axis = replace(axis, low=self.fitted[0], high=self.fitted[1], limits=axis.ends, before_zoom=None)
        return axis.zoomed_to(self.view.y)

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
