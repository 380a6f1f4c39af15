"""A pyqtgraph plot with fixed axes in the window's style, which reports the mouse in its own values."""

import html
from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy, QToolTip

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.canvas import OVERHANG, Canvas
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.text import laid_out_text
from tcmviz.gui.text import plain_tooltip

_HIDDEN = Axis(0, 1, ticks=None)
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


class Surface(pg.GraphicsView):  # type: ignore[misc]
    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.x_axis = self.y_axis = _HIDDEN
        self.tooltip_at: Callable[[float, float], str] | None = None
        """Text for the point under the mouse. Where there is none, the panel's own tooltip shows."""
        self.dragging = False
        self._arranged: object = None
        self.frame = Frame(QRectF(), _HIDDEN, _HIDDEN)
        self._axes = {side: _AxisItem(side, maxTickLength=4) for side in ("left", "bottom")}
        self.canvas = Canvas(lambda: self.frame)
        for item in (*self._axes.values(), self.canvas):
            self.addItem(item)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setOptimizationFlag(QGraphicsView.OptimizationFlag.DontAdjustForAntialiasing)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAcceptDrops(False)
        self.setMouseTracking(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def canvas_box(self) -> QRect:
        box: QRect = self.canvas.geometry().toRect()
        return box

    def point_with(self, shape: Qt.CursorShape) -> None:
        """Setting even the same cursor is a call to the window system."""
        if self.cursor().shape() != shape:
            self.setCursor(shape)

    def text_size(self, text: str, size: float = theme.SMALL, bold: bool = False) -> tuple[float, float]:
        """Width and height in pixels."""
        laid_out = laid_out_text(text, size, bold)
        return laid_out.width, laid_out.height

    def set_axes(self, x: Axis = _HIDDEN, y: Axis = _HIDDEN) -> None:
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
        self._restyle("left", y, y_ticks, QRectF(0, area.top(), area.left() - _AXIS_GAP, area.height()))
        under = QRectF(area.left(), area.bottom() + _AXIS_GAP, area.width(), below - _AXIS_GAP)
        self._restyle("bottom", x, x_ticks, under)

    def _restyle(self, side: str, axis: Axis, ticks: list[tuple[float, str]], place: QRectF) -> None:
        item, look = self._axes[side], theme.current()
        item.setVisible(axis.ticks is not None)
        if getattr(item, "look", None) != (look, axis.title):
            item.look = (look, axis.title)
            item.enableAutoSIPrefix(False)
            item.setPen(pg.mkPen(look.faint, cosmetic=False))
            item.setTextPen(pg.mkPen(look.muted))
            item.setStyle(
                tickFont=look.font(theme.SMALL), hideOverlappingLabels=False, textFillLimits=[(0, 9)]
            )
            item.label.setFont(look.font(theme.SMALL))
            item.setLabel(html.escape(axis.title), color=look.muted)
        item.setWidth(place.width()) if side == "left" else item.setHeight(place.height())
        item.setGeometry(place)
        item.setRange(axis.low, axis.high)
        item.setTicks([ticks])

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "canvas"):  # pyqtgraph calls this from its constructor.
            self.set_axes(self.x_axis, self.y_axis)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        inside = self.frame.area.adjusted(-8, -8, 8, 8).contains(event.position())
        if event.button() == Qt.MouseButton.LeftButton and inside:
            self.dragging = True
            self.pressed.emit(*self.frame.value_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            self.dragged.emit(*self.frame.value_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            self.dragging = False
            self.released.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            text = self.tooltip_at(*self.frame.value_at(QPointF(event.pos()))) if self.tooltip_at else ""
            QToolTip.showText(event.globalPos(), plain_tooltip(text or self.accessibleDescription()), self)
            return True
        return bool(super().viewportEvent(event))
