"""The values nearest to the pointer, and the box that shows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis, Frame, decimal, power_of_ten
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.marks import Band, Boxes, Mark, Points, laid_out_text
from tcmviz.gui.plotting.painting import paint_symbol
from tcmviz.text.wording import shortened

_MOST_CURVES = 6
_REACH = 14
_MARGIN, _OFFSET = 4, 12
_DIGITS = 4


@dataclass(frozen=True)
class Readout:
    lines: list[tuple[str, str]]
    """The text and the colour of each line."""
    spots: list[tuple[QPointF, str]] = field(default_factory=list)

    @classmethod
    def of_words(cls, words: str) -> "Readout":
        return cls([(line, theme.current().ink) for line in words.split("\n")])

    def paint(self, painter: QPainter, room: QRectF, pointer: QPointF) -> None:
        look = theme.current()
        for spot, colour in self.spots:
            paint_symbol(painter, spot, "ring", look.px(9), QColor(colour))
        lines = [
            (laid_out_text(part), colour)
            for text, colour in self.lines
            for part in _wrapped(text, room.width() - 2 * _MARGIN - 2)
        ]
        pitch = lines[0][0].height
        lines = lines[: max(int((room.height() - _MARGIN) / pitch), 1)]
        width, height = max(text.width for text, _ in lines) + 2 * _MARGIN, len(lines) * pitch + _MARGIN
        left = pointer.x() + _OFFSET
        left = left if left + width < room.right() else max(pointer.x() - _OFFSET - width, room.left())
        top = max(min(pointer.y() + _OFFSET, room.bottom() - height - 1), room.top())
        box = QRectF(left, top, width, height).toRect()
        painter.fillRect(box, QColor(look.faint))
        painter.fillRect(box.adjusted(1, 1, -1, -1), QColor(look.paper))
        for row, (text, colour) in enumerate(lines):
            text.paint(painter, left + _MARGIN, top + _MARGIN / 2 + row * pitch, look.readable(colour))


def _wrapped(text: str, width: float) -> list[str]:
    if laid_out_text(text).width <= width:
        return [text]
    metrics, lines = QFontMetricsF(theme.current().font(theme.SMALL)), [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and metrics.horizontalAdvance(longer) > width:
            lines.append(word)
        else:
            lines[-1] = longer
    return [metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines]


def written(axis: Axis, value: float) -> str:
    """Write a whole number exactly, and any other finely enough to tell neighbouring pixels apart."""
    if value % 1:
        finest = min(abs(value), (axis.high - axis.low) * 10)
        value = round(value, max(_DIGITS - 1 - math.floor(math.log10(finest)), 0))
    in_own_format = axis.ticks(value) if callable(axis.ticks) and axis.ticks is not power_of_ten else ""
    return in_own_format or decimal(value)


def _between(axis: Axis, low: float, high: float) -> str:
    return axis.name_at((low + high) / 2) or f"{written(axis, low)} to {written(axis, high)}"


def _heading(axis: Axis, place: str) -> tuple[str, str]:
    return f"{axis.title}: {place}" if axis.title else f"at {place}", theme.current().ink


def read_out(marks: Sequence[Mark], frame: Frame, pointer: QPointF) -> Readout | None:
    """Read out a named point or bar under the pointer, or else each named curve at the nearest plotted x."""
    named = [mark for mark in marks if getattr(mark, "name", "")]
    return (
        _of_points([mark for mark in named if isinstance(mark, Points)], frame, pointer)
        or _of_boxes([mark for mark in named if isinstance(mark, Boxes)], frame, pointer)
        or _of_curves([mark for mark in named if isinstance(mark, Curve | Band)], frame, pointer)
    )


def _nearest(
    marks: Sequence[Curve | Points], frame: Frame, pointer: QPointF, up_weight: float = 1
) -> tuple[int, int, float]:
    """Return the nearest mark, its nearest point, and their distance in pixels, among the points in view."""
    x, y = np.concatenate([mark.x for mark in marks]), np.concatenate([mark.y for mark in marks])
    gaps = np.hypot(frame.across(x) - pointer.x(), up_weight * (frame.down(y) - pointer.y()))
    gaps[(x < frame.x.low) | (x > frame.x.high) | np.isnan(gaps)] = np.inf
    place = point = int(gaps.argmin())
    index = 0
    while point >= len(marks[index].x):
        index, point = index + 1, point - len(marks[index].x)
    return index, point, float(gaps[place])


def _of_points(marks: list[Points], frame: Frame, pointer: QPointF) -> Readout | None:
    if not marks:
        return None
    index, point, gap = _nearest(marks, frame, pointer)
    if gap > _REACH:
        return None
    mark = marks[index]
    x, y = float(mark.x[point]), float(mark.y[point])
    heading = _heading(frame.x, frame.x.name_at(x) or written(frame.x, x))
    value = f"{shortened(mark.name, 48)}: {written(frame.y, y)}"
    return Readout([heading, (value, mark.colour)], [(frame.point(x, y), mark.colour)])


def _of_boxes(marks: list[Boxes], frame: Frame, pointer: QPointF) -> Readout | None:
    """Read out the bar that the pointer is in line with, since bars can be too short to point at."""
    (x, y), ink = frame.value_at(pointer), theme.current().ink
    for mark in marks:
        horizontal = bool((mark.left == 0).all() and (len(mark.left) > 1 or not callable(frame.y.ticks)))
        inline = (mark.bottom <= y) & (y <= mark.top) if horizontal else (mark.left <= x) & (x <= mark.right)
        for box in np.flatnonzero(inline)[:1]:
            left, right, bottom, top = (
                float(each[box]) for each in (mark.left, mark.right, mark.bottom, mark.top)
            )
            if horizontal:
                heading, value = _heading(frame.y, _between(frame.y, bottom, top)), written(frame.x, right)
            else:
                heading = _heading(frame.x, _between(frame.x, left, right))
                value = _between(frame.y, bottom, top) if bottom else written(frame.y, top)
            return Readout([heading, (f"{shortened(mark.name, 48)}: {value}", ink)])
    return None


def _of_curves(marks: list[Curve | Band], frame: Frame, pointer: QPointF) -> Readout | None:
    """Read out the nearest curves. A value that lies between two plotted points is marked as approximate."""
    pointed = frame.value_at(pointer)[0]
    spanning = [mark for mark in marks if len(mark.x) > 1 and mark.x[0] <= pointed <= mark.x[-1]]
    sampled = [mark for mark in spanning if isinstance(mark, Curve) and not mark.straight]
    x = round(pointed) if frame.x.against_n else pointed
    if sampled:
        index, point, gap = _nearest(sampled, frame, pointer, up_weight=0.05)
        x = float(sampled[index].x[point]) if gap < math.inf else x
    found = []
    for mark in spanning:
        after = min(int(mark.x.searchsorted(x)), len(mark.x) - 1)
        exact, near = mark.x[after] == x, slice(max(after - 1, 0), after + 1)
        heights = (mark.low, mark.high) if isinstance(mark, Band) else (mark.y,)
        values = [float(y[after] if exact else np.interp(x, mark.x[near], y[near])) for y in heights]
        if mark.x[0] <= x <= mark.x[-1] and math.isfinite(sum(values)):
            found.append((mark, values, exact or (isinstance(mark, Curve) and mark.straight)))
    if not found:
        return None
    # The nearest come first, since a small plot has room for only a few.
    found.sort(key=lambda each: (len(each[1]), abs(frame.pixel(x, each[1][0])[1] - pointer.y())))
    date = f" ({frame.x.calendar.date_of(x)})" if frame.x.calendar else ""
    readout = Readout([_heading(frame.x, written(frame.x, x) + date)])
    for mark, values, exact in found[:_MOST_CURVES]:
        text = " to ".join(written(frame.y, value) for value in values)
        readout.lines.append((f"{shortened(mark.name, 48)}{':' if exact else ' ≈'} {text}", mark.colour))
        if isinstance(mark, Curve):
            readout.spots.append((frame.point(x, values[0]), mark.colour))
    return readout
