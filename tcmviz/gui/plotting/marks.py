"""The marks other than curves, and how each is painted: texts, areas, bands, boxes, points and pictures."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from contourpy import FillType, contour_generator
from numpy.typing import NDArray
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QPen, QStaticText

from tcmviz.formats.session import Range
from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Frame
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.painting import (
    FARTHEST,
    Symbol,
    filled,
    is_raster,
    near,
    paint_symbol,
    polygon,
    see_through,
    sprite,
)
from tcmviz.support.arrays import Bools, Floats

_LINE_BREAK = "\N{LINE SEPARATOR}"
_BLURS = 2
_LEAST_LEAN = 0.16
_RECTANGLES = PrimitiveArray(QRectF, 4)
_WITHIN_REACH = QRectF(-FARTHEST, -FARTHEST, 2 * FARTHEST, 2 * FARTHEST)
_SPRITES = PrimitiveArray(QPainter.PixmapFragment, 10)


@dataclass(frozen=True, eq=False)
class LaidOutText:
    """A text that has been laid out once, to be painted many times, since most recur on every frame."""

    laid_out: QStaticText
    font: QFont
    width: float
    height: float

    def paint(self, painter: QPainter, left: float, top: float, colour: str) -> None:
        painter.setFont(self.font)
        painter.setPen(_pen(colour))
        painter.drawStaticText(QPointF(round(left), round(top)), self.laid_out)


def laid_out_text(text: str, size: float = theme.SMALL, bold: bool = False) -> LaidOutText:
    return _laid_out_text(text, size, bold, theme.current().scale)


@lru_cache(maxsize=2048)
def _laid_out_text(text: str, size: float, bold: bool, scale: float) -> LaidOutText:
    font, laid_out = theme.current().font(size, bold), QStaticText(text.replace("\n", _LINE_BREAK))
    laid_out.setTextFormat(Qt.TextFormat.PlainText)
    extent = QFontMetricsF(font).size(0, text)
    return LaidOutText(laid_out, font, extent.width(), extent.height())


@lru_cache(maxsize=256)
def _pen(colour: str) -> QPen:
    return QPen(QColor(colour))


@dataclass(slots=True, eq=False)
class TextMark:
    """Text that stays where it is put."""

    text: str
    x: float
    y: float
    colour: str
    anchor: tuple[float, float]
    """The point of the text that lies at (x, y): (0, 0) is its top left, (1, 1) its bottom right."""
    size: float
    bold: bool
    series: str = ""
    """The series that a click on the text hides."""

    def _placed(self, frame: Frame) -> tuple[LaidOutText, float, float]:
        text, (across, down) = laid_out_text(self.text, self.size, self.bold), frame.pixel(self.x, self.y)
        return text, across - self.anchor[0] * text.width, down - self.anchor[1] * text.height

    def box(self, frame: Frame) -> QRectF:
        text, left, top = self._placed(frame)
        return QRectF(left, top, text.width, text.height)

    def paint(self, painter: QPainter, frame: Frame) -> None:
        text, left, top = self._placed(frame)
        text.paint(painter, left, top, self.colour)


@lru_cache(maxsize=16)
def _outlines(cells: bytes, rows: int) -> tuple[Floats, Bools]:
    """Trace the chosen cells in the unit square, and return the points with `Area.joined` for each.

    The outlines follow a blurred copy of the cells, but the centre of each cell stays on its own side.
    """
    chosen = np.frombuffer(cells, dtype=bool).reshape(rows, -1)
    padded = np.pad(chosen, 1 + _BLURS, mode="edge")
    blurred = padded.astype(np.int16)
    for _ in range(_BLURS):
        blurred = blurred[:-2] + 2 * blurred[1:-1] + blurred[2:]
        blurred = blurred[:, :-2] + 2 * blurred[:, 1:-1] + blurred[:, 2:]
    middle, inside = 16**_BLURS // 2, padded[_BLURS:-_BLURS, _BLURS:-_BLURS]
    lean = round(_LEAST_LEAN * middle)
    heights = np.where(inside, np.maximum(blurred, middle + lean), np.minimum(blurred, middle - lean))
    contours = contour_generator(z=heights, fill_type=FillType.ChunkCombinedOffset)
    (points,), (starts,) = contours.filled(middle, np.inf)  # type: ignore[misc]
    assert points is not None and starts is not None
    joined = np.ones(len(points), dtype=bool)
    joined[starts[1:] - 1] = False
    return ((points - 0.5) / chosen.shape[::-1]).T, joined


@dataclass(slots=True, eq=False)
class Area:
    """Cells of a grid, drawn as one shape with a smooth border."""

    x: Floats
    y: Floats
    joined: Bools
    """Whether each point is joined to the next, or ends an outline."""
    colour: str
    edge: str

    @classmethod
    def of_cells(cls, cells: Bools, x: Range, y: Range, colour: str, edge: str) -> "Area":
        (across, up), joined = _outlines(cells.tobytes(), len(cells))
        return cls(x[0] + across * (x[1] - x[0]), y[0] + up * (y[1] - y[0]), joined, colour, edge)

    def path(self, frame: Frame) -> QPainterPath:
        path: QPainterPath = pg.arrayToQPath(frame.across(self.x), frame.down(self.y), connect=self.joined)
        return path

    def paint(self, painter: QPainter, frame: Frame) -> None:
        painter.save()
        painter.setClipRect(frame.area, Qt.ClipOperation.IntersectClip)
        painter.setPen(QPen(QColor(self.edge), 0.8) if self.edge else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self.colour))
        painter.drawPath(self.path(frame))
        painter.restore()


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
    """Colours as 0xAARRGGBB, with the top row first."""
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
