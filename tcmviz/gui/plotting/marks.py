"""The things that a plot can show beside curves and text, and how each is painted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from tcmviz.gui import theme
from tcmviz.gui.plotting.areas import Area
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.painting import FARTHEST, filled, is_raster, near, polygon, see_through
from tcmviz.gui.plotting.symbols import Symbol, paint_symbol, sprite
from tcmviz.gui.plotting.text import TextMark
from tcmviz.support.arrays import Floats

_RECTANGLES = PrimitiveArray(QRectF, 4)
_WITHIN_REACH = QRectF(-FARTHEST, -FARTHEST, 2 * FARTHEST, 2 * FARTHEST)
_SPRITES = PrimitiveArray(QPainter.PixmapFragment, 10)


@dataclass(slots=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    colour: str
    opacity: float
    name: str
    series: str

    def paint(self, painter: QPainter, frame: Frame) -> None:
        across = frame.across(np.concatenate([self.x, self.x[::-1]]))
        down = frame.down(np.concatenate([self.low, self.high[::-1]]))
        finite = np.isfinite(across + down)
        if not finite.any():
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(see_through(self.colour, self.opacity))
        painter.drawPolygon(polygon(across[finite], down[finite]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


@dataclass(slots=True, eq=False)
class Boxes:
    left: Floats
    right: Floats
    bottom: Floats
    top: Floats
    colour: str
    opacity: float
    name: str
    series: str

    def paint(self, painter: QPainter, frame: Frame) -> None:
        if len(self.left) == 1:
            corners = frame.point(self.left[0], self.top[0]), frame.point(self.right[0], self.bottom[0])
            box = QRectF(*corners).normalized() & _WITHIN_REACH
            painter.fillRect(box.toRect(), see_through(self.colour, self.opacity))
            return
        left, right = np.rint(near(frame.across((self.left, self.right))))
        top, bottom = np.rint(near(frame.down((self.top, self.bottom))))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(see_through(self.colour, self.opacity))
        painter.drawRects(*filled(_RECTANGLES, left, top, right - left, bottom - top))  # type: ignore[call-overload]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


@dataclass(slots=True, eq=False)
class Points:
    x: Floats
    y: Floats
    colour: str
    size: float
    symbol: Symbol
    opacity: float
    name: str
    series: str

    def paint(self, painter: QPainter, frame: Frame) -> None:
        across, down = near(frame.across(self.x)), near(frame.down(self.y))
        size, colour = self.size * theme.current().scale, see_through(self.colour, self.opacity)
        if not is_raster(painter) or len(across) <= 2:
            in_sight = frame.area.adjusted(-size, -size, size, size).contains
            for centre in filter(in_sight, map(QPointF, across.tolist(), down.tolist())):
                paint_symbol(painter, centre, self.symbol, size, colour)
            return
        density = max(painter.deviceTransform().m11(), 1.0)
        picture = sprite(self.symbol, size, colour.rgba(), density)
        side, shrink = picture.width(), 1 / density
        fragments = filled(_SPRITES, across, down, 0, 0, side, side, shrink, shrink, 0, 1)
        painter.drawPixmapFragments(*fragments, picture)  # type: ignore[arg-type, call-arg]


@dataclass(slots=True, eq=False)
class Picture:
    pixels: NDArray[np.uint32]
    """0xAARRGGBB, with the top row first."""
    x: tuple[float, float]
    y: tuple[float, float]
    values: Floats | None
    """For a heat map, the numbers behind the colours, by row and column from the bottom left."""
    smooth: bool

    def paint(self, painter: QPainter, frame: Frame) -> None:
        height, width = self.pixels.shape
        image = QImage(self.pixels.tobytes(), width, height, QImage.Format.Format_RGB32).copy()
        whole = QRectF(frame.point(self.x[0], self.y[1]), frame.point(self.x[1], self.y[0]))
        target = QRectF((whole & frame.area).toRect())
        if target.isEmpty():
            return
        across, down = width / whole.width(), height / whole.height()
        corner = target.topLeft() - whole.topLeft()
        source = QRectF(
            corner.x() * across, corner.y() * down, target.width() * across, target.height() * down
        )
        source &= QRectF(image.rect())
        if is_raster(painter):
            self._stretch(painter, image, source, target)
            return
        # PDF viewers and browsers blur small images.
        large = QImage(target.size().toSize() * (1 if self.smooth else 2), image.format())
        with QPainter(large) as own:
            self._stretch(own, image, source, QRectF(large.rect()))
        painter.drawImage(target, large)

    def _stretch(self, painter: QPainter, image: QImage, source: QRectF, target: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
        painter.drawImage(target, image, source)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)


@dataclass(slots=True, eq=False)
class Reserved:
    """A band of heights that no label may cover."""

    low: float
    high: float

    def box(self, frame: Frame) -> QRectF:
        top, bottom = frame.pixel(0, self.high)[1], frame.pixel(0, self.low)[1]
        return QRectF(frame.area.left(), top, frame.area.width(), bottom - top)

    def paint(self, painter: QPainter, frame: Frame) -> None:
        pass


DataMark = Curve | Band | Boxes | Points
Mark = DataMark | Area | Picture | TextMark | Reserved
