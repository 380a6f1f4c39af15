"""The drawing vocabulary of every panel. Call `begin`, then say everything that the frame shows."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.labels import Label
from tcmviz.gui.plotting.marks import Band, Boxes, Curve, Mark, Picture, Points, Reserved, Stroke, Symbol
from tcmviz.gui.plotting.surface import Surface
from tcmviz.gui.plotting.text import TextMark
from tcmviz.support.arrays import Floats


def _columns(*values: ArrayLike) -> list[Floats]:
    arrays = [np.array(each, dtype=float, ndmin=1, copy=None) for each in values]
    lengths = {len(each) for each in arrays}
    length = min(lengths) and max(lengths)
    return (
        arrays
        if len(lengths) == 1
        else [each if len(each) == length else each.repeat(length) for each in arrays]
    )


def packed(colour: str) -> int:
    """A colour as one pixel of a picture."""
    return 0xFF000000 | int(colour[1:], 16)


@lru_cache(maxsize=16)
def _ramp(first: str, last: str) -> NDArray[np.uint32]:
    return np.array([packed(theme.mix(first, last, step / 63)) for step in range(64)], dtype=np.uint32)


def shades(first: str, last: str, shares: Floats) -> NDArray[np.uint32]:
    """Pixels that run from the first colour at 0 to the last at 1."""
    return np.asarray(_ramp(first, last)[np.rint(np.clip(shares, 0, 1) * 63).astype(int)])


class Plot(Surface):
    """Marks paint in the order given. Those with a `name` are what a CSV export of the plot holds.

    Give a curve a few hundred points at most, and a scatter a few thousand. Numbers broadcast against arrays.
    """

    def begin(self, *axes: Axis) -> None:
        """Clear the plot, and set its x and y axes; with none it is blank."""
        self.set_axes(*axes)
        self.canvas.clear()
        self.viewport().update(self.canvas_box)

    def backdrop(self, depends_on: object, draw: Callable[[], object]) -> None:
        """A frame's first marks. While `depends_on` and the axes stay equal, they are not drawn again."""
        canvas = self.canvas
        if not canvas.backdrop.recall((depends_on, self.frame)):
            draw()
            canvas.backdrop.marks, canvas.backdrop.labels = canvas.marks, canvas.labels
        canvas.marks, canvas.labels = list(canvas.backdrop.marks), list(canvas.backdrop.labels)

    @property
    def marks(self) -> list[Mark]:
        return self.canvas.marks

    def curve(
        self, x: ArrayLike, y: ArrayLike, colour: str, stroke: Stroke = Stroke.OBSERVED, name: str = ""
    ) -> None:
        """NaN leaves a gap."""
        xs, ys = _columns(x, y)
        if len(xs):
            self.marks.append(Curve(xs, ys, colour, stroke, name))

    def vertical(self, x: float, colour: str, stroke: Stroke = Stroke.LESSONS) -> None:
        self.curve(x, [self.y_axis.low, self.y_axis.high], colour, stroke)

    def horizontal(self, y: float, colour: str, stroke: Stroke = Stroke.LESSONS) -> None:
        self.curve([self.x_axis.low, self.x_axis.high], y, colour, stroke)

    def band(
        self,
        x: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        colour: str,
        opacity: float = 0.15,
        name: str = "",
    ) -> None:
        xs, lows, highs = _columns(x, low, high)
        if len(xs):
            self.marks.append(Band(xs, lows, highs, colour, opacity, name))

    def boxes(
        self,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        colour: str,
        opacity: float = 1.0,
        name: str = "",
    ) -> None:
        """Rectangles, from (left, right) and (bottom, top)."""
        left, right, bottom, top = _columns(*x, *y)
        if len(left):
            self.marks.append(Boxes(left, right, bottom, top, colour, opacity, name))

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        size: float = 7,
        symbol: Symbol = "dot",
        opacity: float = 1.0,
        name: str = "",
    ) -> None:
        xs, ys = _columns(x, y)
        finite = np.isfinite(xs + ys)
        if finite.any():
            self.marks.append(Points(xs[finite], ys[finite], colour, size, symbol, opacity, name))

    def picture(
        self,
        pixels: NDArray[np.uint32],
        x: tuple[float, float],
        y: tuple[float, float],
        values: Floats | None = None,
    ) -> None:
        """`packed` colours with the top row first, stretched over (left, right) and (bottom, top)."""
        self.marks.append(Picture(pixels, x, y, values))

    def text(
        self,
        text: str,
        x: float,
        y: float,
        colour: str,
        anchor: tuple[float, float] = (0.5, 0.5),
        size: float = theme.SMALL,
        bold: bool = False,
    ) -> None:
        """Text that stays put. `anchor` is the point of it at (x, y): (0, 0) is its top left."""
        self.marks.append(TextMark(text, x, y, colour, anchor, size, bold))

    def label(
        self,
        text: str,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        bold: bool = False,
        *,
        points_at: bool = False,
    ) -> None:
        """Text that finds a clear place beside one of these points. Earlier labels and points come first.

        With `points_at`, a thin line joins it to its point if it has to stand further off.
        """
        xs, ys = _columns(x, y)
        inside = (ys >= self.y_axis.low) & (ys <= self.y_axis.high) & np.isfinite(xs)
        if inside.any():
            self.canvas.labels.append(Label(text, xs[inside], ys[inside], colour, bold, points_at))

    def keep_clear(self, low: float, high: float) -> None:
        """Keep labels off these heights."""
        self.marks.append(Reserved(low, high))

    def message(self, text: str) -> None:
        """Words in the middle of the plot, for when there is nothing yet to draw."""
        self.canvas.message = text
