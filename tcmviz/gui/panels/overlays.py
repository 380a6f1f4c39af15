"""Telling pinned runs, and the ideal teacher's, apart on a plot."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.gui import theme
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.text import TextMark
from tcmviz.text.wording import shortened
from tcmviz.workbench.pins import tag
from tcmviz.workbench.view import Comparison

_BADGE = 16


def identify(plot: Plot, other: Comparison, x: ArrayLike, y: ArrayLike, colour: str) -> None:
    """A pin's number goes on its own curve, at the first of these points that is free."""
    if other.pin is None:
        plot.label(f"─ {other.title}", x, y, colour, points_at=True)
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
    """The names that the numbers stand for, in a free corner."""
    if lines := [shortened(other.title, 36) for other in others if other.pin is not None]:
        x, y = plot.x_axis, plot.y_axis
        plot.label("\n".join(lines), [x.low, x.high, x.high], [y.high, y.high, y.low], theme.current().muted)
