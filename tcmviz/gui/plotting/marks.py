"""The things that a plot can show, and how each is painted."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter, QPen, QPixmap, QPolygonF

from tcmviz.gui import theme
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.text import TextMark
from tcmviz.support.arrays import Floats

Symbol = Literal["dot", "ring", "cross", "down", "hollow-down", "diamond"]

# Far enough to be out of sight, near enough that a dashed line to it is quick to draw.
_FARTHEST = 20_000.0
_LINES = PrimitiveArray(QLineF, 4)
_RECTANGLES = PrimitiveArray(QRectF, 4)
_SPRITES = PrimitiveArray(QPainter.PixmapFragment, 10)


class Stroke(Enum):
    """Solid is observed; dashed is theory; dotted is a reference."""

    OBSERVED = (2.4, ())
    PLAIN = (1.6, ())
    THIN = (1.0, ())
    THEORY = (1.4, (4.0, 2.5))
    BOLD_THEORY = (2.2, (3.0, 1.6))
    LESSONS = (1.2, (1.2, 2.4))


def _filled(batch: PrimitiveArray, first: Floats, *others: Floats | float) -> tuple[object, ...]:
    batch.resize(len(first))
    table = batch.ndarray()
    for index, column in enumerate((first, *others)):
        table[:, index] = column
    return tuple(batch.drawargs())


def _polygon(across: Floats, down: Floats) -> QPolygonF:
    polygon: QPolygonF = pg.functions.create_qpolygonf(len(across))
    table = pg.functions.ndarray_from_qpolygonf(polygon)
    table[:, 0], table[:, 1] = across, down
    return polygon


def _is_raster(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


def _is_enlarged_export(painter: QPainter) -> bool:
    """There the corners of separate segments would show."""
    device = painter.device()
    return isinstance(device, QImage) and device.devicePixelRatio() > 1


@lru_cache(maxsize=256)
def _see_through(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


@dataclass(slots=True, eq=False)
class Curve:
    x: Floats
    y: Floats
    colour: str
    stroke: Stroke
    name: str

    def paint(self, painter: QPainter, frame: Frame) -> None:
        width, dashes = theme.current().stroke(self.stroke.value[0]), self.stroke.value[1]
        pen = _curve_pen(self.colour, self.stroke, width)
        if len(self.x) == 2:
            line = QLineF(frame.point(self.x[0], self.y[0]), frame.point(self.x[1], self.y[1]))
            if line.length() < _FARTHEST:
                painter.setPen(pen)
                painter.drawLine(line)
                return
        across, down = frame.across(self.x), frame.down(self.y)
        if not _is_raster(painter) or _is_enlarged_export(painter):
            painter.strokePath(pg.arrayToQPath(_near(across), _near(down), connect="finite"), pen)
            return
        # Qt draws thick separate segments many times faster than one thick path.
        ends = (
            _dashes(across, down, width * dashes[0], width * dashes[1]) if dashes else _segments(across, down)
        )
        if len(ends[0]):
            painter.setPen(pen)
            painter.drawLines(*_filled(_LINES, *ends))  # type: ignore[call-overload]


def _near(pixels: Floats) -> Floats:
    return np.maximum(np.minimum(pixels, _FARTHEST), -_FARTHEST)


def _segments(across: Floats, down: Floats) -> list[Floats]:
    """The x and y of their starts, then of their ends. Those that touch a gap are left out."""
    ends = [across[:-1], down[:-1], across[1:], down[1:]]
    if math.isfinite(across.sum() + down.sum()):
        return ends
    whole = np.isfinite(np.diff(across + down))
    return [each[whole] for each in ends]


def _dashes(across: Floats, down: Floats, dash: float, gap: float) -> list[Floats]:
    """As `_segments`, at even steps along the curve."""
    points = _near(across) + 1j * _near(down)
    along = np.zeros(len(points))
    np.fmax(np.abs(points[1:] - points[:-1]), 0).cumsum(out=along[1:])
    steps = np.arange(0, along[-1], dash + gap)
    starts, stops = np.interp(steps, along, points), np.interp(steps + dash, along, points)
    whole = np.abs(stops - starts) <= 1.01 * dash
    return [starts.real[whole], starts.imag[whole], stops.real[whole], stops.imag[whole]]


@lru_cache(maxsize=256)
def _curve_pen(colour: str, stroke: Stroke, width: float) -> QPen:
    pen = QPen(QColor(colour), width)
    if dashes := stroke.value[1]:
        pen.setDashPattern(dashes)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


@dataclass(slots=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    colour: str
    opacity: float
    name: str

    def paint(self, painter: QPainter, frame: Frame) -> None:
        across = frame.across(np.concatenate([self.x, self.x[::-1]]))
        down = frame.down(np.concatenate([self.low, self.high[::-1]]))
        finite = np.isfinite(across + down)
        if not finite.any():
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_see_through(self.colour, self.opacity))
        painter.drawPolygon(_polygon(across[finite], down[finite]))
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

    def paint(self, painter: QPainter, frame: Frame) -> None:
        if len(self.left) == 1:
            corners = frame.point(self.left[0], self.top[0]), frame.point(self.right[0], self.bottom[0])
            box = QRectF(*(QPointF(corner.toPoint()) for corner in corners)).normalized().toRect()
            painter.fillRect(box, _see_through(self.colour, self.opacity))
            return
        left, top = np.rint(frame.across(self.left)), np.rint(frame.down(self.top))
        width, height = np.rint(frame.across(self.right)) - left, np.rint(frame.down(self.bottom)) - top
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_see_through(self.colour, self.opacity))
        painter.drawRects(*_filled(_RECTANGLES, left, top, width, height))  # type: ignore[call-overload]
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

    def paint(self, painter: QPainter, frame: Frame) -> None:
        across, down = frame.across(self.x), frame.down(self.y)
        size, colour = self.size * theme.current().scale, _see_through(self.colour, self.opacity)
        if not _is_raster(painter) or len(across) <= 2:
            for centre in map(QPointF, across.tolist(), down.tolist()):
                _paint_symbol(painter, centre, self.symbol, size, colour)
            return
        density = max(painter.deviceTransform().m11(), 1.0)
        sprite = _sprite(self.symbol, size, colour.rgba(), density)
        side, shrink = sprite.width(), 1 / density
        fragments = _filled(_SPRITES, across, down, 0, 0, side, side, shrink, shrink, 0, 1)
        painter.drawPixmapFragments(*fragments, sprite)  # type: ignore[arg-type, call-arg]


@lru_cache(maxsize=256)
def _sprite(symbol: Symbol, size: float, rgba: int, density: float) -> QPixmap:
    side = int((size + 2) * density) + 1
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_symbol(painter, QPointF(side / 2, side / 2), symbol, size * density, QColor.fromRgba(rgba))
    return sprite


_OUTLINES = {
    "down": ((-1, -0.85), (1, -0.85), (0, 1)),
    "hollow-down": ((-0.9, -0.8), (0.9, -0.8), (0, 0.85)),
    "diamond": ((-1, 0), (0, -1), (1, 0), (0, 1)),
}


def _paint_symbol(painter: QPainter, centre: QPointF, symbol: Symbol, size: float, colour: QColor) -> None:
    radius, hollow = size / 2, symbol in ("ring", "hollow-down")
    painter.setPen(QPen(colour, size / 8) if hollow else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else colour)
    if symbol == "cross":
        painter.setPen(QPen(colour, size / 3.6, c=Qt.PenCapStyle.FlatCap))
        for arm in (QPointF(0.8, 0.8), QPointF(0.8, -0.8)):
            painter.drawLine(centre - arm * radius, centre + arm * radius)
    elif symbol in _OUTLINES:
        painter.drawPolygon([centre + QPointF(x, y) * radius for x, y in _OUTLINES[symbol]])
    else:
        painter.drawEllipse(centre, radius, radius)


@dataclass(slots=True, eq=False)
class Picture:
    pixels: NDArray[np.uint32]
    """0xAARRGGBB, with the top row first."""
    x: tuple[float, float]
    y: tuple[float, float]
    values: Floats | None
    """For a heat map, the numbers behind the colours, by row and column from the bottom left."""

    def paint(self, painter: QPainter, frame: Frame) -> None:
        height, width = self.pixels.shape
        image = QImage(self.pixels.tobytes(), width, height, QImage.Format.Format_RGB32).copy()
        target = QRectF(frame.point(self.x[0], self.y[1]), frame.point(self.x[1], self.y[0]))
        if not _is_raster(painter):
            image = image.scaled(target.size().toSize() * 2)  # PDF viewers blur small images.
        painter.drawImage(target.toRect(), image)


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


Mark = Curve | Band | Boxes | Points | Picture | TextMark | Reserved
