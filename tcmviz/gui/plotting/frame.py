"""The mapping between a plot's values and its pixels."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from tcmviz.gui.plotting.axes import Axis
from tcmviz.support.arrays import Floats


class Frame:
    def __init__(self, area: QRectF, x: Axis, y: Axis) -> None:
        self.area, self.x, self.y = area, x, y
        (left, right), (bottom, top) = x.scaled(x.ends).tolist(), y.scaled(y.ends).tolist()
        self._x_scale = max(area.width(), 1) / (right - left)
        self._y_scale = -max(area.height(), 1) / (top - bottom)
        self._x_origin = area.left() - left * self._x_scale
        self._y_origin = area.bottom() - bottom * self._y_scale
        self.is_zoomed = bool(x.before_zoom or y.before_zoom)

    def across(self, x: ArrayLike) -> Floats:
        pixels: Floats = np.multiply(self.x.scaled(x) if self.x.log else x, self._x_scale) + self._x_origin
        return pixels

    def down(self, y: ArrayLike) -> Floats:
        pixels: Floats = np.multiply(self.y.scaled(y) if self.y.log else y, self._y_scale) + self._y_origin
        return pixels

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        x, y = float(self.x.scaled(x) if self.x.log else x), float(self.y.scaled(y) if self.y.log else y)
        return x * self._x_scale + self._x_origin, y * self._y_scale + self._y_origin

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(*self.pixel(x, y))

    def value_at(self, point: QPointF) -> tuple[float, float]:
        x, y = (point.x() - self._x_origin) / self._x_scale, (point.y() - self._y_origin) / self._y_scale
        return float(self.x.unscaled(x)) if self.x.log else x, float(self.y.unscaled(y)) if self.y.log else y

    def shares_at(self, point: QPointF) -> tuple[float, float]:
        """How far along each axis: from 0 to 1 inside the area."""
        area = self.area
        return (point.x() - area.left()) / area.width(), (area.bottom() - point.y()) / area.height()
