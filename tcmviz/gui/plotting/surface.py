"""The pyqtgraph view under a plot: its two axes, and the one canvas that paints all its marks and labels."""

import html
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from time import monotonic

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap, QRegion, QResizeEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import NO_AXIS, Axis, Frame, Tick
from tcmviz.gui.plotting.labels import Label, Placer
from tcmviz.gui.plotting.lines import Curve, Stroke
from tcmviz.gui.plotting.marks import Mark, TextMark, laid_out_text
from tcmviz.gui.plotting.painting import see_through
from tcmviz.gui.plotting.readout import Readout
from tcmviz.text.abbreviation import MANY_LABELS, short_names

OVERHANG = 3
_SECONDS_A_MOVING_FRAME = 0.06
DRAG_HINT = " (drag)"
"""A label may end with this. An exported picture leaves it out."""
# Standing clear of the canvas, the axes need no repainting when only the marks change.
_AXIS_GAP = OVERHANG + 2
_TICK_ROOM = 11


class Backdrop:
    """The marks of a plot that hold still while others move, kept as a picture."""

    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self.labels: list[Label] = []
        self.in_use = False
        self._key: object = None
        self._picture: QPixmap | None = None

    def recall(self, key: object) -> bool:
        """Say whether the kept marks were drawn for this key. If not, forget their picture."""
        self.in_use = True
        if key == self._key:
            return True
        self._key, self._picture = key, None
        return False

    def paint(self, painter: QPainter, frame: Frame, area: QRectF) -> int:
        """Paint the picture, and return how many of the frame's marks it stands in for."""
        if not self.in_use:
            return 0
        density = painter.device().devicePixelRatioF()
        if self._picture is None or self._picture.devicePixelRatio() != density:
            self._picture = QPixmap((area.size() * density).toSize())
            self._picture.setDevicePixelRatio(density)
            self._picture.fill(QColor(theme.current().paper))
            with QPainter(self._picture) as own:
                own.setRenderHint(QPainter.RenderHint.Antialiasing)
                own.translate(-area.topLeft())
                for mark in self.marks:
                    mark.paint(own, frame)
        painter.drawPixmap(area.topLeft(), self._picture)
        return len(self.marks)


def _without_hint(label: Label) -> Label:
    return replace(label, text=label.text.removesuffix(DRAG_HINT))


class Canvas(pg.GraphicsWidget):  # type: ignore[misc]
    """The graphics item that paints everything, which is several times faster than an item for each curve."""

    def __init__(self, frame_of: Callable[[], Frame]) -> None:
        super().__init__()
        self.marks: list[Mark] = []
        self.labels: list[Label] = []
        self.message = ""
        self.magnification = 1.0
        """The factor for `theme.magnified` with which the marks were given."""
        self.placed: list[tuple[Label, QRectF]] = []
        self._frame_of = frame_of
        self.backdrop = Backdrop()
        self._placer = Placer()
        self._begun_at, self._in_motion = 0.0, False
        self._placed_for: object = None
        # What follows is for the screen, and is left out of an export.
        self.covered: list[QRectF] = []
        self.zoom_box: QRectF | None = None
        self.pointer: QPointF | None = None
        self.readout_at: Callable[[QPointF], Readout | None] = lambda point: None

    def clear(self) -> None:
        """Begin the next frame."""
        self.marks, self.labels, self.message = [], [], ""
        self.backdrop.in_use, self._placed_for = False, None
        earlier, self._begun_at = self._begun_at, monotonic()
        self._in_motion = self._begun_at - earlier < _SECONDS_A_MOVING_FRAME

    def forget_places(self) -> None:
        """Place the labels afresh, so that the next picture does not depend on the frames before it."""
        self._placer, self._placed_for = Placer(), None

    def series_at(self, point: QPointF) -> str:
        """Return the series whose name is written at this pixel, if there is one."""
        for label, box in self.placed:
            if label.series and box.contains(point):
                line = int((point.y() - box.top()) / box.height() * len(label.series))
                return label.series[min(line, len(label.series) - 1)]
        names = (mark for mark in self.marks if isinstance(mark, TextMark) and mark.series)
        with theme.magnified(self.magnification):
            return next((name.series for name in names if name.box(self._frame_of()).contains(point)), "")

    @property
    def named_series(self) -> set[str]:
        """The series that have a name to click on."""
        texts = {mark.series for mark in self.marks if isinstance(mark, TextMark) and mark.series}
        return texts.union(*(label.series for label in self.labels))

    def cover(self, area: QRectF) -> None:
        self.setGeometry(area.adjusted(-OVERHANG, -OVERHANG, OVERHANG, OVERHANG))

    def paint(self, painter: QPainter, option: object, screen: object = None) -> None:
        labels = self.labels if screen else [_without_hint(label) for label in self.labels]
        painter.save()
        try:
            painter.setClipRect(self.rect(), Qt.ClipOperation.IntersectClip)
            painter.translate(-self.pos())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            with theme.magnified(self.magnification):
                self._paint_all(painter, self._frame_of(), labels, bool(screen))
            if screen and self.zoom_box:
                painter.fillRect(self.zoom_box, see_through(theme.current().accent, 0.2))
            if screen and self.pointer is not None and (readout := self.readout_at(self.pointer)):
                readout.paint(painter, self.geometry(), self.pointer)
        except Exception as fault:  # An exception that left `paint` would end the process.
            self.marks, self.labels, self.backdrop, self.pointer = [], [], Backdrop(), None
            self._placed_for = None
            sys.excepthook(type(fault), fault, fault.__traceback__)
        finally:
            painter.restore()

    def _paint_all(self, painter: QPainter, frame: Frame, labels: list[Label], screen: bool) -> None:
        look = theme.current()
        painted = self.backdrop.paint(painter, frame, self.geometry()) if screen else 0
        for mark in self.marks[painted:]:
            mark.paint(painter, frame)
        backing = see_through(look.paper, 0.8)
        if (frame, screen) != self._placed_for:  # Labels hold still while only the pointer moves.
            self._placed_for, covered = (frame, screen), self.covered if screen else []
            self.placed = self._placer.place(
                labels, self.marks, frame, covered, moving=screen and self._in_motion
            )
        for line, colour in self._placer.leaders(labels, frame):
            painter.setPen(QPen(QColor(colour), look.stroke(0.7)))
            painter.drawLine(line)
        for _, box in self.placed:
            painter.fillRect(box.adjusted(-1, 1, 1, -1).toRect(), backing)
        if not screen:
            self._restore_curves(painter, frame)
        for label, box in self.placed:
            label.laid_out_text.paint(painter, box.left(), box.top(), look.readable(label.colour))
        if self.message:
            room = frame.area.adjusted(12, 0, -12, 0)
            flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
            painter.setFont(look.font())
            painter.fillRect(painter.boundingRect(room, flags, self.message).adjusted(-6, -3, 6, 3), backing)
            painter.setPen(QColor(look.muted))
            painter.drawText(room, flags, self.message)

    def _restore_curves(self, painter: QPainter, frame: Frame) -> None:
        """Paint the main curves again where a label's backing has covered them, to leave no gap."""
        covered = QRegion()
        for _, box in self.placed:
            covered += box.adjusted(-1, 1, 1, -1).toRect()
        if covered.isEmpty():
            return
        painter.save()
        painter.setOpacity(0.4)  # At full strength they would make the words hard to read.
        painter.setClipRegion(covered, Qt.ClipOperation.IntersectClip)
        for mark in self.marks:
            if isinstance(mark, Curve) and mark.name and mark.stroke is not Stroke.THIN:
                mark.paint(painter, frame)
        painter.restore()


class _AxisItem(pg.AxisItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """Claim more room, since pyqtgraph drops the text of a tick that overhangs the axis."""
        overhang, box = theme.of_widgets().px(80), QRectF(self.rect())
        if self.orientation == "left":
            return box.adjusted(-overhang, -overhang, 0, overhang)
        return box.adjusted(-overhang, 0, overhang, overhang)

    def paint(self, painter: QPainter, option: object, screen: object = None) -> None:
        if not screen:  # The line lies just outside that rectangle, to which an export is clipped.
            painter.setClipping(False)
        super().paint(painter, option, screen)


@lru_cache(maxsize=16)
def _longest(texts: tuple[str, ...]) -> list[str]:
    return sorted(texts, key=len)[-MANY_LABELS:]


class Surface(pg.GraphicsView):  # type: ignore[misc]
    """A view with fixed axes in the window's style. pyqtgraph's own zooming and ranges are not used."""

    def __init__(self) -> None:
        super().__init__()
        self.x_axis = self.y_axis = NO_AXIS
        self._arranged: object = None
        self.frame = Frame(QRectF(), NO_AXIS, NO_AXIS)
        self._axes = {side: _AxisItem(side, maxTickLength=4) for side in ("left", "bottom")}
        self.canvas = Canvas(lambda: self.frame)
        for item in (*self._axes.values(), self.canvas):
            self.addItem(item)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setOptimizationFlag(QGraphicsView.OptimizationFlag.DontAdjustForAntialiasing)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAcceptDrops(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def canvas_box(self) -> QRect:
        box: QRect = self.canvas.geometry().toRect()
        return box

    @property
    def x_title(self) -> str:
        name, dot, detail = self.x_axis.title.partition(" · ")
        if calendar := self.x_axis.calendar:
            return f"{calendar.title(*self.x_axis.ends)}{dot}{detail}"
        return f"{name} (log scale){dot}{detail}" if name and self.x_axis.log else self.x_axis.title

    def point_with(self, shape: Qt.CursorShape) -> None:
        """Set the cursor only if it differs, since setting even the same one calls the window system."""
        if self.cursor().shape() != shape:
            self.setCursor(shape)

    def text_size(self, text: str, size: float = theme.SMALL, bold: bool = False) -> tuple[float, float]:
        """Return the width and the height of a text, in pixels."""
        laid_out = laid_out_text(text, size, bold)
        return laid_out.width, laid_out.height

    def widest(self, texts: tuple[str, ...]) -> float:
        """Return the width in pixels of the widest text. Of very many, only the longest are measured."""
        return max(self.text_size(text)[0] for text in _longest(texts))

    def axis_names(self, names: tuple[str, ...], letters: int = 15) -> tuple[str, ...]:
        """Shorten names for the left axis: to `letters`, or to a third of the plot if there are many."""
        if len(names) > MANY_LABELS:
            letters = max(letters, int(self.width() / 3 / self.text_size("x")[0]))
        return short_names(names, letters)

    def set_axes(self, x: Axis, y: Axis) -> None:
        """Lay out the axes, unless nothing has changed. `frame.area` is then the room left for marks."""
        self.x_axis, self.y_axis = x, y
        look, line = theme.current(), self.text_size("0")[1]
        if (x, y, look, self.size()) == self._arranged:
            return
        self._arranged = (x, y, look, self.size())
        self.setBackground(look.paper)
        below = 3 if x.ticks is None else line * (2 if x.title else 1) + look.px(7) + _AXIS_GAP
        above = 3 if y.ticks is None else line / 2
        y_ticks = y.marked(self.height() - below - above, lambda _: line * (1 if callable(y.ticks) else 0.8))
        widest = max((self.text_size(text)[0] for _, text in y_ticks), default=0)
        left = (
            widest + _TICK_ROOM + _AXIS_GAP + (line + 2 if y.title else 0)
            if y.ticks is not None
            else look.px(8)
        )
        x_ticks = x.marked(self.width() - left - look.px(20), lambda text: self.text_size(text)[0] + 6)
        right = max(self.text_size(x_ticks[-1][1])[0] / 2 + 2, look.px(12)) if x_ticks else 3
        width, height = max(self.width() - left - right, 1), max(self.height() - above - below, 1)
        area = QRectF(round(left), round(above), round(width), round(height))
        self.frame = Frame(area, x, y)
        self.canvas.cover(area)
        beside = QRectF(0, area.top(), area.left() - _AXIS_GAP, area.height())
        self._restyle("left", y, y.title, y_ticks, beside)
        under = QRectF(area.left(), area.bottom() + _AXIS_GAP, area.width(), below - _AXIS_GAP)
        self._restyle("bottom", x, self.x_title, x_ticks, under)

    def _restyle(self, side: str, axis: Axis, title: str, ticks: list[Tick], place: QRectF) -> None:
        item, look = self._axes[side], theme.current()
        item.setVisible(axis.ticks is not None)
        if getattr(item, "look", None) != (look, title):
            item.look = (look, title)
            item.enableAutoSIPrefix(False)
            item.setPen(pg.mkPen(look.faint, cosmetic=False))
            item.setTextPen(pg.mkPen(look.muted))
            item.setStyle(
                tickFont=look.font(theme.SMALL), hideOverlappingLabels=False, textFillLimits=[(0, 9)]
            )
            item.label.setFont(look.font(theme.SMALL))
            item.setLabel(html.escape(title), color=look.muted)
        if side == "left":
            item.setWidth(place.width())
        else:
            item.setHeight(place.height())
        item.setGeometry(place)
        item.setRange(*axis.scaled(axis.ends).tolist())
        item.setTicks([[(float(axis.scaled(value)), text) for value, text in ticks]])

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the canvas directly if only the marks have changed, since the scene is slower."""
        if not self.canvas_box.contains(event.rect()):
            super().paintEvent(event)
            return
        with QPainter(self.viewport()) as painter:
            if not self.canvas.backdrop.in_use:
                painter.fillRect(self.canvas_box, self.backgroundBrush())
            painter.translate(self.canvas.pos())
            self.canvas.paint(painter, None, self)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "canvas"):  # pyqtgraph calls this from its constructor.
            with theme.magnified(self.canvas.magnification):
                self.set_axes(self.x_axis, self.y_axis)
