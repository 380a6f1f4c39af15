"""Names in the margin after the ends of a fan of curves, where a name beside its curve would be ambiguous."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from tcmviz.gui import theme
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats


class CurveEnd(NamedTuple):
    text: str
    height: float
    colour: str
    bold: bool
    series: str


def write_in_margin(plot: Plot, x: float, ends: Sequence[CurveEnd], gap: float) -> None:
    """In the order of the ends, which are all at `x`. A line `gap` pixels long ties each name to its own."""
    look, frame, axis = theme.current(), plot.frame, plot.y_axis
    tallest = max((end.text for end in ends), key=lambda text: text.count("\n"))
    lines = len(ends) * (1 + tallest.count("\n"))
    size = min(theme.SMALL, int(frame.area.height() / (1.25 * lines * look.scale)) or 1)
    line = plot.text_size(tallest, size)[1] / frame.area.height() * (axis.high - axis.low)
    widest = max(plot.text_size(end.text, size, end.bold)[0] for end in ends)
    across = min(frame.pixel(x, 0)[0] + look.px(gap), frame.area.right() - widest)
    left = frame.value_at(QPointF(across, 0))[0]
    heights = _spread(np.array([end.height for end in ends]), axis.low + line / 2, axis.high - line / 2, line)
    if left < x:  # A zoom has taken the margin away, so the names cover the curves' ends.
        plot.boxes((left, plot.x_axis.high), (heights - line / 2, heights + line / 2), look.paper, 0.85)
    for end, height in zip(ends, heights, strict=True):
        if left > x:
            plot.curve([x, left], [end.height, height], end.colour, Stroke.THIN, series=end.series)
        plot.text(end.text, left, height, look.readable(end.colour), (0, 0.5), size, end.bold, end.series)


def _spread(heights: Floats, low: float, high: float, apart: float) -> Floats:
    """As near these heights as they can stand in the same order, this far apart, between two limits."""
    order, steps = np.argsort(heights, kind="stable"), apart * np.arange(len(heights))
    floors = heights[order] - steps
    level = (np.maximum.accumulate(floors) + np.minimum.accumulate(floors[::-1])[::-1]) / 2
    spread = np.empty(len(heights))
    spread[order] = np.maximum(np.minimum(level, high - steps[-1]), low) + steps
    return spread
