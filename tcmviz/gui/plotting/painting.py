"""What the marks share in painting: Qt's batches of shapes, colours as pixels, and the symbols of points."""

from functools import lru_cache
from typing import Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPen, QPixmap, QPolygonF

from tcmviz.gui import theme
from tcmviz.support.arrays import Floats

FARTHEST = 20_000.0
"""A distance in pixels that is far enough to be out of sight, and near enough for Qt's arithmetic."""
Symbol = Literal["dot", "ring", "cross", "plus", "up", "down", "hollow-down", "diamond", "square"]

GLYPHS: dict[Symbol, str] = {
    "dot": "●", "ring": "○", "cross": "✖", "plus": "✚", "up": "▲", "down": "▼", "hollow-down": "▽",
    "diamond": "◆", "square": "■",
}  # fmt: skip
"""The character that stands for each symbol in a legend."""

_OUTLINES = {
    "up": ((-1.15, 0.8), (1.15, 0.8), (0, -1.25)),
    "down": ((-1, -0.85), (1, -0.85), (0, 1)),
    "hollow-down": ((-0.9, -0.8), (0.9, -0.8), (0, 0.85)),
    "diamond": ((-1, 0), (0, -1), (1, 0), (0, 1)),
    "square": ((-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)),
}
_ARMS = {"cross": ((0.8, 0.8), (0.8, -0.8)), "plus": ((1.25, 0), (0, 1.25))}


def near(pixels: Floats) -> Floats:
    """Bring pixels that are far out of sight within `FARTHEST`."""
    return np.maximum(np.minimum(pixels, FARTHEST), -FARTHEST)


def filled(batch: PrimitiveArray, first: Floats, *others: Floats | float) -> tuple[object, ...]:
    """Fill a batch with a column for each coordinate, and return the arguments that make Qt draw it."""
    batch.resize(len(first))
    table = batch.ndarray()
    for index, column in enumerate((first, *others)):
        table[:, index] = column
    return tuple(batch.drawargs())


def polygon(across: Floats, down: Floats) -> QPolygonF:
    points: QPolygonF = pg.functions.create_qpolygonf(len(across))
    table = pg.functions.ndarray_from_qpolygonf(points)
    table[:, 0], table[:, 1] = across, down
    return points


def is_raster(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


@lru_cache(maxsize=256)
def see_through(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def packed(colour: str) -> int:
    """Return a colour as one pixel of a picture."""
    return 0xFF000000 | int(colour[1:], 16)


@lru_cache(maxsize=16)
def _ramp(first: str, last: str) -> NDArray[np.uint32]:
    return np.array([packed(theme.mix(first, last, step / 63)) for step in range(64)], dtype=np.uint32)


def shades(first: str, last: str, shares: Floats) -> NDArray[np.uint32]:
    """Return a pixel for each share, running from the first colour at 0 to the last at 1."""
    return np.asarray(_ramp(first, last)[np.rint(np.clip(shares, 0, 1) * 63).astype(int)])


@lru_cache(maxsize=256)
def sprite(symbol: Symbol, size: float, rgba: int, density: float) -> QPixmap:
    """Paint a symbol once as a small picture, since Qt copies pictures much faster than it draws shapes."""
    side = int((1.25 * size + 1) * density) + 1
    picture = QPixmap(side, side)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_symbol(painter, QPointF(side / 2, side / 2), symbol, size * density, QColor.fromRgba(rgba))
    return picture


def paint_symbol(painter: QPainter, centre: QPointF, symbol: Symbol, size: float, colour: QColor) -> None:
    radius, hollow = size / 2, symbol in ("ring", "hollow-down")
    painter.setPen(QPen(colour, max(size / 8, 1)) if hollow else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else colour)
    if symbol in _ARMS:
        painter.setPen(QPen(colour, size / 3.6, c=Qt.PenCapStyle.FlatCap))
        for arm in (QPointF(x, y) * radius for x, y in _ARMS[symbol]):
            painter.drawLine(centre - arm, centre + arm)
    elif symbol in _OUTLINES:
        painter.drawPolygon([centre + QPointF(x, y) * radius for x, y in _OUTLINES[symbol]])
    else:
        painter.drawEllipse(centre, radius, radius)
