"""The mouse on a plot: it zooms, pans and hides curves, or else is passed on to the panel.

The buttons that undo a zoom and bring hidden curves back are here too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QHideEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip

from tcmviz.formats.session import Range
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button, literal
from tcmviz.gui.plotting.axes import Frame
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.readout import Readout, read_out
from tcmviz.gui.plotting.surface import Surface
from tcmviz.gui.plotting.zoom import WHOLE, Zoom, about, shifted
from tcmviz.gui.text import plain_tooltip
from tcmviz.text.wording import shortened

ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
"""The step across and up that each key stands for."""
ZOOM_STEP = 1.4
_NOTCH = 120
_PAN_A_NOTCH = 0.1
_CLICK_PIXELS = 4
_THIN_PIXELS = 10
_SLACK = 8
_HINT = "The wheel zooms, and a drag with Shift pans."


@dataclass
class _Drag:
    start: QPointF
    frame: Frame
    kind: Literal["panel", "pan", "box"]
    series: str
    """The curve whose name was pressed, if any."""
    moved: bool = False


class InteractiveSurface(Surface):
    """A surface that answers the mouse. Its signals give positions in the plot's own values."""

    clicked = Signal(float, float)
    """Emitted for a press and a release in one place, unless that is on a curve's name."""
    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal()
    """`pressed`, `dragged` and `released` are emitted only while `takes_drags` is set."""

    def __init__(self, zoom: Zoom) -> None:
        super().__init__()
        self.zoom = zoom
        self.takes_drags = False
        """Whether a plain drag is the panel's. If not, it zooms to a box, or pans once zoomed."""
        self.dragging = False
        self.describe_at: Callable[[float, float], str] | None = None
        """Gives the panel's own words for a point. Where it gives none, the marks there are read out."""
        self._drag: _Drag | None = None
        self.canvas.readout_at = self.readout_at
        self.setMouseTracking(True)

    def readout_at(self, point: QPointF) -> Readout | None:
        if not self.frame.area.contains(point) or self.canvas.message:
            return None
        if self.canvas.series_at(point):
            return Readout.of_words("Click to hide")
        words = self.describe_at(*self.frame.value_at(point)) if self.describe_at else ""
        return Readout.of_words(words) if words else read_out(self.canvas.marks, self.frame, point)

    @property
    def can_zoom(self) -> bool:
        return self.x_axis.can_zoom or self.y_axis.can_zoom

    @property
    def y_follows(self) -> bool:
        """Whether the plot shows values against x, so that a zoom is along x and the y axis fits itself."""
        has_curves = any(isinstance(mark, Curve) and mark.name for mark in self.canvas.marks)
        is_scale = callable(self.y_axis.ticks) and not self.y_axis.log
        return is_scale and self.x_axis.can_zoom and (has_curves or not callable(self.x_axis.ticks))

    def zoom_by(self, factor: float, point: QPointF | None = None) -> None:
        """Zoom about a point, or else about the middle. A factor below 1 zooms in."""
        across, up = (0.5, 0.5) if point is None else self.frame.shares_at(point)
        if across < 0:
            self._move(WHOLE, about(up, factor))
        else:
            self._move(about(across, factor), WHOLE if up < 0 or self.y_follows else about(up, factor))

    def pan_by(self, across: float, up: float) -> None:
        self._move(shifted(across), shifted(up))

    def _move(self, across: Range, up: Range) -> None:
        """Move on from the ranges last asked for, which are ahead of those drawn when events come quickly."""
        self.zoom.move(self.zoom.x_axis(self.x_axis), across, self.y_axis.zoomed_to(self.zoom.view.y), up)

    def reset_zoom(self) -> None:
        self.zoom.set_x(self.x_axis, None)
        self.zoom.set_y(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        sideways, notches = event.angleDelta().x() / _NOTCH, event.angleDelta().y() / _NOTCH
        if self._drag:
            return
        if abs(sideways) > abs(notches) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan_by(-_PAN_A_NOTCH * (sideways or notches), 0)
        else:
            self.zoom_by(ZOOM_STEP**-notches, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, keys, button = event.position(), event.modifiers(), event.button()
        if self._drag or button not in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            return
        self._drag = drag = _Drag(point, self.frame, "pan", "")
        on_an_axis = not self.frame.area.adjusted(-_SLACK, -_SLACK, _SLACK, _SLACK).contains(point)
        if button == Qt.MouseButton.MiddleButton or keys & Qt.KeyboardModifier.ShiftModifier or on_an_axis:
            drag.moved = True
        elif keys & Qt.KeyboardModifier.ControlModifier:
            drag.kind = "box"
        else:
            drag.kind = "panel" if self.takes_drags else "pan" if self.frame.is_zoomed else "box"
            drag.series = self.canvas.series_at(point)
        self._hover(None)
        if drag.kind == "panel" and not drag.series:
            self._hand_over(drag)

    def _hand_over(self, drag: _Drag) -> None:
        self.dragging = True
        self.pressed.emit(*drag.frame.value_at(drag.start))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, drag = event.position(), self._drag
        if drag is None:
            self._hover(point)
            return
        drag.moved |= (point - drag.start).manhattanLength() > _CLICK_PIXELS
        if drag.kind == "panel":
            if drag.moved and not self.dragging:
                self._hand_over(drag)
            if self.dragging:
                self.dragged.emit(*self.frame.value_at(point))
        elif drag.moved and drag.kind == "pan":
            self._pan(drag, point)
        elif drag.moved and self.can_zoom:
            self.canvas.zoom_box = self._box(drag.start, point)
            self.viewport().update(self.canvas_box)

    def _pan(self, drag: _Drag, point: QPointF) -> None:
        frame = drag.frame
        (x, y), (to_x, to_y) = frame.shares_at(drag.start), frame.shares_at(point)
        follows = self.y_follows and not frame.y.before_zoom
        up = shifted(y - to_y) if x < 0 or not (y < 0 or follows) else WHOLE
        self.zoom.move(frame.x, WHOLE if x < 0 else shifted(x - to_x), frame.y, up)

    def _box(self, start: QPointF, stop: QPointF) -> QRectF:
        """Return the box to zoom to. A thin drag takes the whole of the other axis."""
        area, box = self.frame.area, QRectF(start, stop).normalized()
        if box.height() < _THIN_PIXELS or self.x_axis.against_n or not self.y_axis.can_zoom:
            box.setTop(area.top())
            box.setBottom(area.bottom())
        if box.width() < _THIN_PIXELS or not self.x_axis.can_zoom:
            box.setLeft(area.left())
            box.setRight(area.right())
        return box & area

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, box = self._drag, self.canvas.zoom_box
        self._let_go()
        if drag is None:
            return
        if box:
            (left, bottom), (right, top) = map(self.frame.shares_at, (box.bottomLeft(), box.topRight()))
            self._move((left, right), (bottom, top))
        elif drag.series and not drag.moved:
            self.zoom.toggle(drag.series)
        elif not drag.moved:
            self.clicked.emit(*drag.frame.value_at(drag.start))

    def _let_go(self) -> None:
        self._drag = self.canvas.zoom_box = None
        self._hover(None)
        if self.dragging:
            self.dragging = False
            self.released.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.frame.is_zoomed and not self.takes_drags:
            self.reset_zoom()
        else:
            self.mousePressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        """End any drag. A press may turn the page, and then its release never arrives."""
        self._let_go()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, point: QPointF | None) -> None:
        self.canvas.pointer, viewport = point, self.viewport()
        viewport.update(self.canvas_box)
        shape = self.cursor().shape()
        if point is not None and self.canvas.series_at(point):
            shape = Qt.CursorShape.PointingHandCursor
        elif self.frame.is_zoomed and shape == Qt.CursorShape.ArrowCursor:
            shape = Qt.CursorShape.OpenHandCursor
        if shape == viewport.cursor().shape():
            return
        if shape == self.cursor().shape():
            viewport.unsetCursor()
        else:
            viewport.setCursor(shape)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            # A tooltip would cover a read-out, so where there is one only the panel's title has it.
            text = self.accessibleDescription() + (f"\n{_HINT}" if self.can_zoom else "")
            covers = self.readout_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), "" if covers else plain_tooltip(text), self)
            return True
        return bool(super().viewportEvent(event))


def series_title(series: str) -> str:
    return shortened(series.replace("/theory", " in theory").replace("/pin", " of pin"), 28)


class ResetButtons:
    """The buttons that reset a plot's zoom and show its hidden curves. Each appears only when it applies."""

    def __init__(self, plot: InteractiveSurface) -> None:
        self._plot = plot
        self._arranged: object = None
        self.reset = flat_button("Reset zoom", "Return to the usual ranges (0)", plot.reset_zoom, "chip")
        self.restore = flat_button("Show", "Bring back the hidden curves", plot.zoom.show_all, "chip")
        for button in (self.reset, self.restore):
            button.setParent(plot)
            button.hide()

    def arrange(self) -> None:
        """Put the buttons beside the title of the x axis if they fit, or else in the top right corner."""
        plot, hidden = self._plot, self._plot.zoom.view.hidden
        if (plot.frame, hidden) == self._arranged:
            return
        self._arranged = (plot.frame, hidden)
        if hidden:
            what = series_title(hidden[0]) if len(hidden) == 1 else f"{len(hidden)} hidden"
            self.restore.setText(literal(f"Show {what}"))
        self.reset.setVisible(plot.frame.is_zoomed)
        self.restore.setVisible(bool(hidden and plot.can_zoom))
        area, covered = plot.frame.area, list[QRectF]()
        half_title = plot.text_size(plot.x_title)[0] / 2 + theme.current().px(4)
        for button in (each for each in (self.reset, self.restore) if not each.isHidden()):
            button.resize(button.sizeHint().width(), round(plot.text_size("0")[1]) + 2)
            left = plot.width() - button.width() if button is self.reset else 0
            if (
                plot.x_title
                and abs(left + button.width() / 2 - area.center().x()) > half_title + button.width() / 2
            ):
                button.move(left, plot.height() - button.height())
            else:
                right = covered[-1].left() - 2 if covered else area.right()
                button.move(round(right) - button.width(), round(area.top()))
                covered.append(QRectF(button.geometry()))
        plot.canvas.covered = covered
