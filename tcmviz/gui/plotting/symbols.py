"""The shapes of points."""

from functools import lru_cache
from typing import Literal

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

Symbol = Literal["dot", "ring", "cross", "plus", "up", "down", "hollow-down", "diamond", "square"]

GLYPHS: dict[Symbol, str] = {
    "dot": "●", "ring": "○", "cross": "✖", "plus": "✚", "up": "▲", "down": "▼", "hollow-down": "▽",
    "diamond": "◆", "square": "■",
}  # fmt: skip
"""Each as it is written in a legend."""

_OUTLINES = {
    "up": ((-1.15, 0.8), (1.15, 0.8), (0, -1.25)),
    "down": ((-1, -0.85), (1, -0.85), (0, 1)),
    "hollow-down": ((-0.9, -0.8), (0.9, -0.8), (0, 0.85)),
    "diamond": ((-1, 0), (0, -1), (1, 0), (0, 1)),
    "square": ((-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)),
}
_ARMS = {"cross": ((0.8, 0.8), (0.8, -0.8)), "plus": ((1.25, 0), (0, 1.25))}


@lru_cache(maxsize=256)
def sprite(symbol: Symbol, size: float, rgba: int, density: float) -> QPixmap:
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
