"""The mapping between a plot's values and its pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from tcmviz.arrays import Floats
from tcmviz.gui.plotting.axes import Axis

# Far enough to be out of sight, near enough that a dashed line to it is quick to draw.
_FARTHEST = 20_000.0


@dataclass(frozen=True)
class Frame:
    area: QRectF
    x: Axis
    y: Axis

    def across(self, x: ArrayLike) -> Floats:
        return _scaled(x, self.x, self.area.left(), self.area.width())

    def down(self, y: ArrayLike) -> Floats:
        return _scaled(y, self.y, self.area.bottom(), -self.area.height())

    def point(self, x: float, y: float) -> QPointF:
        area, horizontal, vertical = self.area, self.x, self.y
        return QPointF(
            area.left() + (x - horizontal.low) / (horizontal.high - horizontal.low) * area.width(),
            area.bottom() - (y - vertical.low) / (vertical.high - vertical.low) * area.height(),
        )

    def value_at(self, point: QPointF) -> tuple[float, float]:
        across = (point.x() - self.area.left()) / max(self.area.width(), 1)
        up = (self.area.bottom() - point.y()) / max(self.area.height(), 1)
        return self.x.low + across * (self.x.high - self.x.low), self.y.low + up * (self.y.high - self.y.low)


def _scaled(values: ArrayLike, axis: Axis, origin: float, length: float) -> Floats:
    pixels = (np.asarray(values, dtype=float) - axis.low) * (length / (axis.high - axis.low)) + origin
    return np.asarray(np.maximum(np.minimum(pixels, _FARTHEST), -_FARTHEST))
