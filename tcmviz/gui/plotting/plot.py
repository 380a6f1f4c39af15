"""The drawing vocabulary of every panel. Call `begin`, then say everything that the frame shows."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QPointF

from tcmviz.formats.session import Range
from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import NO_AXIS, Axis
from tcmviz.gui.plotting.gestures import InteractiveSurface, ResetButtons
from tcmviz.gui.plotting.labels import Label
from tcmviz.gui.plotting.lines import Curve, Stroke
from tcmviz.gui.plotting.marks import Area, Band, Boxes, DataMark, Mark, Picture, Points, Reserved, TextMark
from tcmviz.gui.plotting.painting import Symbol
from tcmviz.gui.plotting.zoom import Zoom, fitted_range
from tcmviz.support.arrays import Bools, Floats

_TRIALS_TOLD_APART = 50
_ALONG_A_BEND = np.linspace(0, 1, 60)


def _columns(*values: ArrayLike) -> list[Floats]:
    """Return the values as arrays of one length, in which a single number is repeated."""
    arrays = [np.array(each, dtype=float, ndmin=1, copy=None) for each in values]
    lengths = {len(each) for each in arrays}
    if len(lengths) == 1:
        return arrays
    length = 0 if 0 in lengths else max(lengths)
    return [each if len(each) == length else each.repeat(length) for each in arrays]


class Plot(InteractiveSurface):
    """A plot whose marks are painted in the order given. Those with a `name` are read out and exported.

    The user hides a mark by its `series`, which is its name unless given. `errors/theory` is hidden with
    `errors`, and with `theory`. A click on a label hides the label's `series`.

    Give a curve a few hundred points at most, and a scatter a few thousand. A single number may stand in for
    an array of equal ones.
    """

    def __init__(self, zoom: Zoom) -> None:
        super().__init__(zoom)
        self.buttons = ResetButtons(self)
        self._view, self._usual_y = zoom.view, self.y_axis

    def begin(self, x: Axis = NO_AXIS, y: Axis = NO_AXIS) -> None:
        """Clear the plot, and set its usual axes. `x_axis` and `y_axis` are then those on show."""
        self._view, self._usual_y, self.describe_at = self.zoom.view, y, None
        self.set_axes(self.zoom.x_axis(x), self.zoom.y_axis(y))
        self.canvas.clear()
        self.viewport().update(self.canvas_box)

    @property
    def zoom_has_moved(self) -> bool:
        """Whether the zoom has changed since the plot was last drawn."""
        return self.zoom.view != self._view or self.zoom.x_axis(self.x_axis) != self.x_axis

    def refit(self) -> bool:
        """Fit the y axis to the marks just drawn, and return True if they must be drawn again."""
        x, earlier = self.x_axis, self.zoom.fitted
        wanted = self._view.hidden or (x.before_zoom and self.y_follows)
        self.zoom.fitted = fitted_range(self.marks, x, self._usual_y) if wanted else None
        return self.zoom.fitted != earlier

    def shows(self, series: str) -> bool:
        return not self._view.hides(series)

    def _add(self, mark: DataMark | TextMark) -> None:
        if not mark.series or self.shows(mark.series):
            self.marks.append(mark)

    def backdrop(self, depends_on: object, draw: Callable[[], object]) -> None:
        """Let `draw` give the first marks, which are reused while `depends_on` and the axes stay equal."""
        canvas = self.canvas
        if not canvas.backdrop.recall((depends_on, self.frame, self._view)):
            draw()
            canvas.backdrop.marks, canvas.backdrop.labels = canvas.marks, canvas.labels
        canvas.marks, canvas.labels = list(canvas.backdrop.marks), list(canvas.backdrop.labels)

    @property
    def marks(self) -> list[Mark]:
        return self.canvas.marks

    def curve(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        stroke: Stroke = Stroke.OBSERVED,
        name: str = "",
        series: str = "",
    ) -> None:
        """Draw a curve, with a gap wherever a value is NaN."""
        xs, ys = _columns(x, y)
        if len(xs):
            self._add(Curve(xs, ys, colour, stroke, name, series or name, straight=False))
        axis = self.x_axis
        if axis.against_n and axis.high - axis.low <= _TRIALS_TOLD_APART and stroke is Stroke.OBSERVED:
            self.points(xs, ys, colour, 6, series=series or name)

    def straight(
        self,
        intercept: float,
        slope: float,
        colour: str,
        stroke: Stroke = Stroke.THEORY,
        name: str = "",
        series: str = "",
    ) -> None:
        """Draw y = intercept + slope · x, right across the plot."""
        axis = self.x_axis
        x = axis.at(_ALONG_A_BEND) if axis.log and slope else np.array(axis.ends, dtype=float)
        self._add(Curve(x, intercept + slope * x, colour, stroke, name, series or name, straight=True))

    def vertical(self, x: float, colour: str, stroke: Stroke = Stroke.GUIDE, series: str = "") -> None:
        self.curve(x, self.y_axis.ends, colour, stroke, series=series)

    def horizontal(self, y: float, colour: str, stroke: Stroke = Stroke.GUIDE, series: str = "") -> None:
        self.straight(y, 0, colour, stroke, series=series)

    def band(
        self,
        x: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        colour: str,
        opacity: float = 0.15,
        name: str = "",
        series: str = "",
    ) -> None:
        xs, lows, highs = _columns(x, low, high)
        if len(xs):
            self._add(Band(xs, lows, highs, colour, opacity, name, series or name))

    def boxes(
        self,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        colour: str,
        opacity: float = 1.0,
        name: str = "",
        series: str = "",
    ) -> None:
        """Draw rectangles, given their (left, right) and their (bottom, top)."""
        left, right, bottom, top = _columns(*x, *y)
        if len(left):
            self._add(Boxes(left, right, bottom, top, colour, opacity, name, series or name))

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        size: float = 7,
        symbol: Symbol = "dot",
        opacity: float = 1.0,
        name: str = "",
        series: str = "",
    ) -> None:
        xs, ys = _columns(x, y)
        if np.count_nonzero(finite := np.isfinite(xs + ys)) < len(xs):
            xs, ys = xs[finite], ys[finite]
        if len(xs):
            self._add(Points(xs, ys, colour, size, symbol, opacity, name, series or name))

    def picture(
        self,
        pixels: NDArray[np.uint32],
        x: tuple[float, float],
        y: tuple[float, float],
        values: Floats | None = None,
        *,
        smooth: bool = False,
    ) -> None:
        """Stretch `packed` colours, with the top row first, over (left, right) and (bottom, top)."""
        self.marks.append(Picture(pixels, x, y, values, smooth))

    def area(self, cells: Bools, x: Range, y: Range, colour: str, edge: str = "") -> None:
        """Draw the chosen cells, given with the bottom row first, as one shape with a smooth border."""
        if cells.any():
            self.marks.append(Area.of_cells(cells, x, y, colour, edge))

    def text(
        self,
        text: str,
        x: float,
        y: float,
        colour: str,
        anchor: tuple[float, float] = (0.5, 0.5),
        size: float = theme.SMALL,
        bold: bool = False,
        series: str = "",
    ) -> None:
        """Write a text that stays put. `anchor` is the point of it at (x, y); (0, 0) is its top left."""
        mark = TextMark(text, x, y, colour, anchor, size, bold, series)
        if not self.frame.is_zoomed or self.canvas.geometry().contains(mark.box(self.frame)):
            self._add(mark)

    def begin_table(self, rows: float) -> None:
        """Clear the plot for a table this many rows high. Its x axis runs from 0 to 1."""
        self.begin(Axis(0, 1, ticks=None), Axis(0.5 - rows, 0.5, ticks=None))

    def table_row(
        self,
        row: int,
        cells: Iterable[tuple[str, str]],
        places: Iterable[float],
        size: float = theme.SMALL,
        *,
        bold: bool = False,
        left: bool = False,
    ) -> None:
        """Write a row of (text, colour) cells, which end at these places or, with `left`, start there."""
        for (text, colour), x in zip(cells, places, strict=True):
            self.text(text, x, -row, colour, (0 if left else 1, 0.5), size, bold)

    def label(
        self,
        text: str,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        bold: bool = False,
        *,
        points_at: bool = False,
        centred: bool = False,
        series: str | tuple[str, ...] = (),
    ) -> None:
        """Write a text in a clear place beside one of these points. Earlier labels and points come first.

        With `points_at`, a thin line joins the text to its point if it has to stand further off. A text of
        several lines may have a series for each. A `centred` text stands on its point, to name an area.
        """
        if isinstance(series, str):
            if not self.shows(series):
                return
            series = (series,)
        xs, ys = _columns(x, y)
        inside = (ys >= self.y_axis.low) & (ys <= self.y_axis.high) & np.isfinite(xs)
        if self.x_axis.before_zoom:
            inside &= (xs >= self.x_axis.low) & (xs <= self.x_axis.high)
        if np.count_nonzero(inside):
            label = Label(text, xs[inside], ys[inside], colour, bold, points_at, series, centred)
            self.canvas.labels.append(label)

    def keep_clear(self, low: float, high: float) -> None:
        """Keep labels off these heights."""
        self.marks.append(Reserved(low, high))

    def message(self, text: str) -> None:
        """Write words in the middle of the plot, for when there is nothing yet to draw."""
        self.canvas.message = text

    def only_message(self, text: str) -> None:
        """Clear the plot and its axes, and write a `message` in their place."""
        self.begin()
        self.message(text)


class CurveEnd(NamedTuple):
    text: str
    height: float
    colour: str
    bold: bool
    series: str


def write_in_margin(plot: Plot, x: float, ends: Sequence[CurveEnd], gap: float) -> None:
    """Name a fan of curves after their ends, which are all at `x`, in the order of their heights.

    A name beside such a curve would be ambiguous, so a line `gap` pixels long ties each name to its own.
    """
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
    """Move heights as little as is needed to keep their order, this far `apart`, between two limits."""
    order, steps = np.argsort(heights, kind="stable"), apart * np.arange(len(heights))
    floors = heights[order] - steps
    level = (np.maximum.accumulate(floors) + np.minimum.accumulate(floors[::-1])[::-1]) / 2
    spread = np.empty(len(heights))
    spread[order] = np.maximum(np.minimum(level, high - steps[-1]), low) + steps
    return spread
