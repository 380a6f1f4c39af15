"""The marks of a plot that hold still while others move, kept as a picture."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap

from tcmviz.gui import theme
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.labels import Label
from tcmviz.gui.plotting.marks import Mark


class Backdrop:
    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self.labels: list[Label] = []
        self.in_use = False
        self._key: object = None
        self._picture: QPixmap | None = None

    def recall(self, key: object) -> bool:
        """Whether the marks at hand were drawn for this key."""
        self.in_use = True
        if key == self._key:
            return True
        self._key, self._picture = key, None
        return False

    def paint(self, painter: QPainter, frame: Frame, area: QRectF) -> int:
        """Returns how many of the frame's marks it has stood in for."""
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
