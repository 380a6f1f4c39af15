"""Cells of a grid as one shape with a smooth border."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from contourpy import FillType, contour_generator
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from tcmviz.formats.display import Range
from tcmviz.gui.plotting.frame import Frame
from tcmviz.support.arrays import Bools, Floats

_BLURS = 2
_LEAST_LEAN = 0.16


@lru_cache(maxsize=16)
def _outlines(cells: bytes, rows: int) -> tuple[Floats, Bools]:
    """In the unit square. They follow a blurred copy of the cells, but each centre stays on its own side."""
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
