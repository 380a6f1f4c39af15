"""What the marks share in painting: Qt's batches, and coordinates that it can cope with."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPolygonF

from tcmviz.support.arrays import Floats

FARTHEST = 20_000.0
"""In pixels: far enough to be out of sight, near enough for Qt's arithmetic."""


def near(pixels: Floats) -> Floats:
    return np.maximum(np.minimum(pixels, FARTHEST), -FARTHEST)


def filled(batch: PrimitiveArray, first: Floats, *others: Floats | float) -> tuple[object, ...]:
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
