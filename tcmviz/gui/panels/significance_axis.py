"""A horizontal axis of δ, with a line that the mouse can drag."""

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.analysis.counts import LEVELS
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.canvas import DRAG_HINT
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import level, percent
from tcmviz.workbench.view import View

_REACHES = (0.1, 0.2, 0.4, 0.6, 1.0)
_MOST_POINTS = 100
_FINE_SPAN = 0.05


def make_draggable(plot: Plot, bridge: Bridge) -> None:
    """Pressing or dragging anywhere in the plot sets δ."""

    def move(x: float, y: float) -> None:
        low, high = plot.x_axis.ends
        digits = 4 if high - low < _FINE_SPAN else 3
        inside = round(min(max(x, low), high), digits)
        bridge.bench.set_significance(min(max(inside, 10**-digits), 0.999))

    plot.takes_drags = True
    plot.pressed.connect(move)
    plot.dragged.connect(move)
    plot.released.connect(bridge.redraw)
    plot.setCursor(Qt.CursorShape.SplitHCursor)


def significance_axis(plot: Plot, view: View, reach: float | None = None) -> Axis:
    """As zoomed, and by default wide enough for δ and twice δ₀. It holds still under the mouse."""
    if plot.dragging:
        return plot.x_axis
    wanted = max(1.15 * view.significance, 2.2 * view.theory.critical_significance if view.theory else 0)
    reach = reach or next((each for each in _REACHES if each >= wanted), 1.0)
    return plot.zoom.x_axis(Axis(0, reach, "significance level δ", share, limits=(0, 1)))


def visible_levels(axis: Axis) -> tuple[Ints, Floats]:
    """The positions in `LEVELS` that are worth drawing on this axis, and the levels there."""
    first, last = np.clip(np.searchsorted(LEVELS, axis.ends), (1, 2), len(LEVELS) - 1).tolist()
    stride = max((last - first) // _MOST_POINTS, 1)
    positions = np.arange(last, max(first - stride - 1, 0), -stride)[::-1]
    return positions, LEVELS[positions]


def mark_significance(plot: Plot, view: View) -> None:
    ink, top = theme.current().ink, plot.y_axis.high
    plot.vertical(view.significance, ink, Stroke.PLAIN)
    if plot.x_axis.low <= view.significance <= plot.x_axis.high:
        plot.label(f"δ = {level(view.significance)}{DRAG_HINT}", view.significance, top, ink)
        plot.canvas.labels.insert(0, plot.canvas.labels.pop())  # It has no other place, so it picks first.


def mark_critical(plot: Plot, view: View) -> None:
    if view.theory and view.theory.critical_significance <= plot.x_axis.high:
        muted, critical = theme.current().muted, view.theory.critical_significance
        plot.vertical(critical, muted, series="δ₀/theory")
        text = f"δ₀ {'=' if view.theory.exact else '≈'} {percent(critical)}"
        plot.label(text, critical, plot.y_axis.at([0.78, 0.62, 0.9]), muted, series="δ₀/theory")
