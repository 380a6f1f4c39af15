"""The one graphics item that paints a plot's marks and labels."""

import sys
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tcmviz.gui import theme
from tcmviz.gui.plotting.backdrop import Backdrop
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.labels import Label, Placer
from tcmviz.gui.plotting.marks import Mark
from tcmviz.gui.plotting.painting import see_through
from tcmviz.gui.plotting.readout import Readout
from tcmviz.gui.plotting.text import TextMark

OVERHANG = 3
_SECONDS_A_MOVING_FRAME = 0.06
DRAG_HINT = " (drag)"
"""A label may end with this. An exported picture leaves it out."""


def _without_hint(label: Label) -> Label:
    return replace(label, text=label.text.removesuffix(DRAG_HINT))


class Canvas(pg.GraphicsWidget):  # type: ignore[misc]
    """One item repaints several times faster than one for each curve."""

    def __init__(self, frame_of: Callable[[], Frame]) -> None:
        super().__init__()
        self.marks: list[Mark] = []
        self.labels: list[Label] = []
        self.message = ""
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

    def series_at(self, point: QPointF) -> str:
        """The curve whose name is written here, if any."""
        for label, box in self.placed:
            if label.series and box.contains(point):
                line = int((point.y() - box.top()) / box.height() * len(label.series))
                return label.series[min(line, len(label.series) - 1)]
        names = (mark for mark in self.marks if isinstance(mark, TextMark) and mark.series)
        return next((name.series for name in names if name.box(self._frame_of()).contains(point)), "")

    @property
    def named_series(self) -> set[str]:
        """Those with a name to click on."""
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
            self._paint_all(painter, self._frame_of(), labels, bool(screen))
            if screen and self.zoom_box:
                painter.fillRect(self.zoom_box, see_through(theme.current().accent, 0.2))
            if screen and self.pointer is not None and (readout := self.readout_at(self.pointer)):
                readout.paint(painter, self.geometry(), self.pointer)
        except Exception as fault:  # One that escaped from here would end the process.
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
        if (frame, screen) != self._placed_for:  # They hold still under the pointer.
            self._placed_for, covered = (frame, screen), self.covered if screen else []
            self.placed = self._placer.place(
                labels, self.marks, frame, covered, moving=screen and self._in_motion
            )
        for line, colour in self._placer.leaders(labels, frame):
            painter.setPen(QPen(QColor(colour), look.stroke(0.7)))
            painter.drawLine(line)
        for label, box in self.placed:
            painter.fillRect(box.adjusted(-1, 1, 1, -1).toRect(), backing)
            label.laid_out_text.paint(painter, box.left(), box.top(), look.readable(label.colour))
        if self.message:
            room = frame.area.adjusted(12, 0, -12, 0)
            flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
            painter.setFont(look.font())
            painter.fillRect(painter.boundingRect(room, flags, self.message).adjusted(-6, -3, 6, 3), backing)
            painter.setPen(QColor(look.muted))
            painter.drawText(room, flags, self.message)
