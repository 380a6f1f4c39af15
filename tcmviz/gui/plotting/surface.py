"""A pyqtgraph view with fixed axes in the window's style."""

import html

import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import NO_AXIS, Axis, Tick
from tcmviz.gui.plotting.canvas import OVERHANG, Canvas
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.text import laid_out_text

# Standing clear of the canvas, the axes need no repainting when only the marks change.
_AXIS_GAP = OVERHANG + 2
_TICK_ROOM = 11


class _AxisItem(pg.AxisItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """pyqtgraph drops a tick's text if it overhangs an end by much, or the left edge at all."""
        overhang, box = theme.current().px(40), QRectF(self.rect())
        if self.orientation == "left":
            return box.adjusted(-overhang, -overhang, 0, overhang)
        return box.adjusted(-overhang, 0, overhang, overhang)

    def paint(self, painter: QPainter, option: object, screen: object = None) -> None:
        if not screen:  # The line lies just outside that rectangle, to which an export is clipped.
            painter.setClipping(False)
        super().paint(painter, option, screen)


class Surface(pg.GraphicsView):  # type: ignore[misc]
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
        return name + " (log scale)" * bool(name and self.x_axis.log) + dot + detail

    def point_with(self, shape: Qt.CursorShape) -> None:
        """Setting even the same cursor is a call to the window system."""
        if self.cursor().shape() != shape:
            self.setCursor(shape)

    def text_size(self, text: str, size: float = theme.SMALL, bold: bool = False) -> tuple[float, float]:
        """Width and height in pixels."""
        laid_out = laid_out_text(text, size, bold)
        return laid_out.width, laid_out.height

    def set_axes(self, x: Axis, y: Axis) -> None:
        """Cheap when nothing has changed. Afterwards `frame.area` is the room left for marks."""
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
        """On most frames only the marks change, and painting them without the scene is quicker."""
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
            self.set_axes(self.x_axis, self.y_axis)
