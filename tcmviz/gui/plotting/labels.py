"""Direct labels, each placed beside its curve where it covers least."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from tcmviz.arrays import Floats
from tcmviz.gui import theme
from tcmviz.gui.plotting.frame import Frame
from tcmviz.gui.plotting.marks import Curve, Mark, Writing, text_extent

_CELL = 4
_GAP = 4
_SAMPLES_A_CURVE = 160
# A corner or side of the text, then how many lines further out it goes. Earlier ones are preferred.
_PLACES = np.array(
    [
        (across, down, further)
        for further in (0, 1, 2, 3)
        for across, down in ((1, 1), (0, 1), (0.5, 1), (0, 0.5), (1, 0), (0, 0), (0.5, 0), (1, 0.5))
        if down != 0.5 or not further
    ]
)
_PLACE_COSTS = 0.12 * np.arange(len(_PLACES)) + 7 * _PLACES[:, 2]


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    x: Floats
    y: Floats
    """The points that it may stand beside, the best first."""
    colour: str
    bold: bool


class Placer:
    """Remembers its choices, so that labels do not jump about during playback."""

    def __init__(self) -> None:
        self._chosen: dict[tuple[int, str], int] = {}

    def place(
        self, labels: Sequence[Label], marks: Sequence[Mark], frame: Frame
    ) -> list[tuple[Label, QRectF]]:
        """A label with no free place is left out rather than drawn over another."""
        if not labels:
            return []
        area, ink = frame.area, _ink_table(marks, frame)
        taken = [mark.box(frame) for mark in marks if isinstance(mark, Writing)]
        placed, chosen = [], {}
        for order, label in enumerate(labels):
            width, height = text_extent(label.text, theme.SMALL, label.bold, theme.current().scale)
            left, top, cost = _candidates(label, frame, width, height)
            cost += _ink_under(ink, left - area.left(), top - area.top(), width, height)
            for box in taken:
                across = (left < box.right() + _GAP) & (left + width + _GAP > box.left())
                cost[across & (top < box.bottom()) & (top + height > box.top())] = np.inf
            earlier = self._chosen.get((order, label.colour), len(cost))
            cost[earlier : earlier + 1] -= 4
            best = int(np.argmin(cost))
            if np.isfinite(cost[best]) and width <= area.width():
                chosen[order, label.colour] = best
                taken.append(QRectF(left[best], top[best], width, height))
                placed.append((label, taken[-1]))
        self._chosen = chosen
        return placed


def _candidates(label: Label, frame: Frame, width: float, height: float) -> tuple[Floats, Floats, Floats]:
    area, (across, down, further) = frame.area, _PLACES.T
    left = frame.across(label.x)[:, None] - across * width + (1 - 2 * across) * _GAP
    top = frame.down(label.y)[:, None] - down * height + (1 - 2 * down) * (_GAP / 2 + further * height)
    inside_left = np.maximum(np.minimum(left, area.right() - width), area.left() + 2)
    inside_top = np.maximum(np.minimum(top, area.bottom() - height), area.top())
    pushed = np.abs(inside_left - left) * 0.05 + np.abs(inside_top - top) * 0.3
    cost = pushed + _PLACE_COSTS + 1.5 * np.arange(len(label.x))[:, None]
    return inside_left.ravel(), inside_top.ravel(), cost.ravel()


def _ink_table(marks: Sequence[Mark], frame: Frame) -> Floats:
    """A summed-area table of the cells that curves pass through."""
    area = frame.area
    cells = np.zeros((int(area.height()) // _CELL + 3, int(area.width()) // _CELL + 3))
    curves = [mark for mark in marks if isinstance(mark, Curve)][-24:]
    if curves:
        across = frame.across(np.concatenate([_evenly(curve.x) for curve in curves])) - area.left()
        down = frame.down(np.concatenate([_evenly(curve.y) for curve in curves])) - area.top()
        seen = (across >= 0) & (across <= area.width()) & (down >= 0) & (down <= area.height())
        cells[down[seen].astype(int) // _CELL + 1, across[seen].astype(int) // _CELL + 1] = 2
    return np.asarray(cells.cumsum(axis=0).cumsum(axis=1))


_STEPS = np.linspace(0, 1, _SAMPLES_A_CURVE)


def _evenly(values: Floats) -> Floats:
    if len(values) >= _SAMPLES_A_CURVE:
        return values
    return np.asarray(np.interp(_STEPS * (len(values) - 1), np.arange(len(values)), values))


def _ink_under(table: Floats, left: Floats, top: Floats, width: float, height: float) -> Floats:
    rows, columns = table.shape
    first_row, first_column = ((edge / _CELL).astype(int) for edge in (top + 2, left))
    first_row, first_column = np.minimum(first_row, rows - 1), np.minimum(first_column, columns - 1)
    last_row = np.minimum(((top + height - 3) / _CELL).astype(int) + 1, rows - 1)
    last_column = np.minimum(((left + width) / _CELL).astype(int) + 1, columns - 1)
    inside = table[last_row, last_column] - table[first_row, last_column] - table[last_row, first_column]
    return np.asarray(inside + table[first_row, first_column])
