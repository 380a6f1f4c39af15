"""The mapping between a plot's values and its pixels."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from tcmviz.gui.plotting.axes import Axis
from tcmviz.support.arrays import Floats


class Frame:
    def __init__(self, area: QRectF, x: Axis, y: Axis) -> None:
        self.area = area
        self._x_scale = max(area.width(), 1) / (x.high - x.low)
        self._y_scale = -max(area.height(), 1) / (y.high - y.low)
        self._x_origin = area.left() - x.low * self._x_scale
        self._y_origin = area.bottom() - y.low * self._y_scale

    def across(self, x: ArrayLike) -> Floats:
        pixels: Floats = np.multiply(x, self._x_scale) + self._x_origin
        return pixels

    def down(self, y: ArrayLike) -> Floats:
        pixels: Floats = np.multiply(y, self._y_scale) + self._y_origin
        return pixels

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        return float(x) * self._x_scale + self._x_origin, float(y) * self._y_scale + self._y_origin

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(*self.pixel(x, y))

    def value_at(self, point: QPointF) -> tuple[float, float]:
        return (point.x() - self._x_origin) / self._x_scale, (point.y() - self._y_origin) / self._y_scale
