"""Curves, and the strokes that say what kind each is."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Frame
from tcmviz.gui.plotting.painting import FARTHEST, filled, is_raster, near
from tcmviz.support.arrays import Floats

_LINES = PrimitiveArray(QLineF, 4)
_HARMLESS_OVERSHOOT = 500


class Stroke(Enum):
    """A width and a pattern of dashes. Solid lines are observed, dashed are theory, and dotted are guides."""

    OBSERVED = (2.4, ())
    PLAIN = (1.6, ())
    THIN = (1.0, ())
    THEORY = (1.4, (4.0, 2.5))
    BOLD_THEORY = (2.2, (3.0, 1.6))
    GUIDE = (1.2, (1.2, 2.4))


@dataclass(slots=True, eq=False)
class Curve:
    x: Floats
    y: Floats
    colour: str
    stroke: Stroke
    name: str
    series: str
    straight: bool
    """Whether the curve is exact between its points too, so that a read-out there is no approximation."""

    def paint(self, painter: QPainter, frame: Frame) -> None:
        width, dashes = theme.current().stroke(self.stroke.value[0]), self.stroke.value[1]
        pen = _pen(self.colour, self.stroke, width)
        if len(self.x) == 2:
            line = QLineF(frame.point(self.x[0], self.y[0]), frame.point(self.x[1], self.y[1]))
            if line.length() + line.p1().manhattanLength() < FARTHEST:
                painter.setPen(pen)
                painter.drawLine(line)
                return
        across, down = frame.across(self.x), frame.down(self.y)
        if frame.is_zoomed:
            across, down = _cut_to(frame.area, across, down)
        if len(across) < 2:
            return
        if not is_raster(painter) or _is_enlarged_export(painter):
            painter.strokePath(pg.arrayToQPath(near(across), near(down), connect="finite"), pen)
            return
        # Qt draws thick separate segments many times faster than one thick path.
        ends = (
            _dashes(across, down, width * dashes[0], width * dashes[1]) if dashes else _segments(across, down)
        )
        if len(ends[0]):
            painter.setPen(pen)
            painter.drawLines(*filled(_LINES, *ends))  # type: ignore[call-overload]


def _is_enlarged_export(painter: QPainter) -> bool:
    """Say whether this is an image at high density, where the corners of separate segments would show."""
    device = painter.device()
    return isinstance(device, QImage) and device.devicePixelRatio() > 1


def _cut_to(area: QRectF, across: Floats, down: Floats) -> tuple[Floats, Floats]:
    """Clip a curve by Liang and Barsky's method. Deep in a zoom it would be millions of pixels long."""
    centre = np.array([[area.center().x()], [area.center().y()]])
    reach = np.array([[area.width()], [area.height()]]) / 2
    points = np.array([across, down]) - centre
    if not (np.abs(points) > reach + _HARMLESS_OVERSHOOT).any():
        return across, down
    starts, steps = points[:, :-1], np.diff(points)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.array([-reach - 10 - starts, reach + 10 - starts]) / steps
        enters = np.maximum(crossings.min(axis=0).max(axis=0), 0)
        leaves = np.minimum(crossings.max(axis=0).min(axis=0), 1)
        pieces = np.stack([starts + enters * steps, starts + leaves * steps, starts * np.nan], axis=2)
    kept = enters < leaves
    breaks = kept & ~((leaves == 1) & np.append(kept[1:], False))
    across, down = pieces[:, np.column_stack([kept, breaks, breaks])] + centre
    return across, down


def _segments(across: Floats, down: Floats) -> list[Floats]:
    """Return the x and y of the segments' starts, then of their ends. Those that touch a gap are left out."""
    ends = [across[:-1], down[:-1], across[1:], down[1:]]
    if math.isfinite(across.sum() + down.sum()):
        return ends
    whole = np.isfinite(np.diff(across + down))
    return [each[whole] for each in ends]


def _dashes(across: Floats, down: Floats, dash: float, gap: float) -> list[Floats]:
    """Return a curve's dashes, at even steps along it, in the form that `_segments` does."""
    points = near(across) + 1j * near(down)
    along = np.zeros(len(points))
    np.fmax(np.abs(points[1:] - points[:-1]), 0).cumsum(out=along[1:])
    steps = np.arange(0, along[-1], dash + gap)
    starts, stops = np.interp(steps, along, points), np.interp(steps + dash, along, points)
    whole = np.abs(stops - starts) <= 1.01 * dash
    return [starts.real[whole], starts.imag[whole], stops.real[whole], stops.imag[whole]]


@lru_cache(maxsize=256)
def _pen(colour: str, stroke: Stroke, width: float) -> QPen:
    pen = QPen(QColor(colour), width)
    if dashes := stroke.value[1]:
        pen.setDashPattern(dashes)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen
