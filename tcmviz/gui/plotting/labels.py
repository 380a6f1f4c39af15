"""Place the names of curves beside them, each where it covers least.

Every position around every point that a label may stand beside gets a cost, for the ink that it would cover
and for being a later choice. The cheapest that overlaps no other text is taken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Frame
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.marks import LaidOutText, Mark, Points, Reserved, TextMark, laid_out_text
from tcmviz.support.arrays import Floats, Ints

Number = TypeVar("Number", float, Floats)

FROM_THE_END = np.array([1.0, 0.85, 0.7, 0.55, 0.4])

_CELL = 4
_GAP = 4
_FEW_POINTS = 30
_ALONG_A_CURVE = np.linspace(0, 1, 160)
_SECONDS_BETWEEN_SEARCHES = 0.4
_BONUS_FOR_STAYING = 4
# Each place is the corner or side of the text that faces the point, and how many lines further out it goes.
_PLACES = [
    (across, down, further)
    for further in (0, 1, 2)
    for across, down in ((1, 1), (0, 1), (0.5, 1), (0, 0.5), (1, 0), (0, 0), (0.5, 0), (1, 0.5))
    if down != 0.5 or not further
]
_COSTS_BESIDE = [*(0.12 * order + 11 * further for order, (_, _, further) in enumerate(_PLACES)), np.inf]
_COSTS_CENTRED = [*(np.inf for _ in _PLACES), 0]
_PLACES.append((0.5, 0.5, 0))
_PLACE_COLUMNS = np.array(_PLACES).T


@dataclass(slots=True, eq=False)
class Label:
    text: str
    x: Floats
    y: Floats
    """The points that it may stand beside, the best first."""
    colour: str
    bold: bool
    points_at: bool
    series: tuple[str, ...]
    """The series that a click hides, for each line of the text."""
    centred: bool = False
    laid_out_text: LaidOutText = field(init=False)

    def __post_init__(self) -> None:
        self.laid_out_text = laid_out_text(self.text, theme.SMALL, self.bold)


Placed = list[tuple[Label, QRectF]]


def spots_along(x: ArrayLike, y: ArrayLike, shares: Floats = FROM_THE_END) -> tuple[Floats, Floats]:
    """Return points of a curve for its name to stand beside, at these shares of the way along it."""
    xs, ys = np.broadcast_arrays(x, y)
    spots = ((len(xs) - 1) * shares).astype(int)
    return xs[spots], ys[spots]


class Placer:
    """Places one plot's labels. It keeps its choices while the picture moves, so that labels do not jump."""

    def __init__(self) -> None:
        self._choices: list[int | None] = []
        self._chosen_for: object = None
        self._searched_at = 0.0
        self._ink: Floats = np.zeros((0, 0))
        self._inked_frame: Frame | None = None

    def place(
        self,
        labels: Sequence[Label],
        marks: Sequence[Mark],
        frame: Frame,
        covered: list[QRectF],
        *,
        moving: bool,
    ) -> Placed:
        """Return the labels with their boxes. One with no free place is left out, not drawn over another."""
        if not labels:
            return []
        fixed = covered + [mark.box(frame) for mark in marks if isinstance(mark, TextMark | Reserved)]
        line_up = [(label.colour, len(label.x)) for label in labels]
        if line_up != self._chosen_for:
            self._choices, self._chosen_for = [None] * len(labels), line_up
            self._inked_frame = None
        is_recent = moving and monotonic() < self._searched_at + _SECONDS_BETWEEN_SEARCHES
        # Between full searches only a label that has run into a text moves, and it goes by the old ink.
        searches_all = not is_recent or frame is not self._inked_frame
        if searches_all:
            self._ink, self._inked_frame, self._searched_at = _ink_table(marks, frame), frame, monotonic()
        placed = []
        for order, label in enumerate(labels):
            choice = self._choices[order]
            box = None if searches_all or choice is None else _box(label, frame, choice)
            if searches_all or (box and any(map(box.intersects, fixed))):
                self._choices[order] = choice = _best_choice(label, frame, self._ink, fixed, choice)
                box = None if choice is None else _box(label, frame, choice)
            if box:
                fixed.append(box)
                placed.append((label, box))
        return placed

    def leaders(self, labels: Sequence[Label], frame: Frame) -> Iterator[tuple[QLineF, str]]:
        """Yield a line and its colour for each label that stands well away from the point that it names."""
        for label, choice in zip(labels, self._choices, strict=False):
            if label.points_at and choice is not None and _PLACES[choice % len(_PLACES)][2]:
                box, point = _box(label, frame, choice), choice // len(_PLACES)
                across, down = frame.pixel(label.x[point], label.y[point])
                nearest = (
                    min(max(across, box.left() + _GAP), box.right() - _GAP),
                    min(max(down, box.top()), box.bottom()),
                )
                yield QLineF(QPointF(across, down), QPointF(*nearest)), label.colour


def _offset(text: LaidOutText, across: Number, down: Number, further: Number) -> tuple[Number, Number]:
    """Return the pixels from a point to the top left of a text that stands in one of `_PLACES`."""
    left = (1 - 2 * across) * _GAP - across * text.width
    return left, (1 - 2 * down) * (_GAP / 2 + further * text.height) - down * text.height


def _box(label: Label, frame: Frame, choice: int) -> QRectF:
    (point, place), text, area = divmod(choice, len(_PLACES)), label.laid_out_text, frame.area
    (across, down), (left, top) = frame.pixel(label.x[point], label.y[point]), _offset(text, *_PLACES[place])
    left = max(min(across + left, area.right() - text.width), area.left() + 2)
    return QRectF(
        left, max(min(down + top, area.bottom() - text.height), area.top()), text.width, text.height
    )


def _best_choice(
    label: Label, frame: Frame, ink: Floats, taken: list[QRectF], earlier: int | None
) -> int | None:
    text, area = label.laid_out_text, frame.area
    offsets = _offset(text, *_PLACE_COLUMNS)
    wanted_left = (frame.across(label.x)[:, None] + offsets[0]).ravel()
    wanted_top = (frame.down(label.y)[:, None] + offsets[1]).ravel()
    left = np.maximum(np.minimum(wanted_left, area.right() - text.width), area.left() + 2)
    top = np.maximum(np.minimum(wanted_top, area.bottom() - text.height), area.top())
    place_costs = _COSTS_CENTRED if label.centred else _COSTS_BESIDE
    cost = np.add.outer(1.5 * np.arange(len(label.x)), place_costs).ravel()
    cost += np.abs(left - wanted_left) * 0.05 + np.abs(top - wanted_top) * 0.3
    cost += _ink_under(ink, left - area.left(), top - area.top(), text)
    if taken:
        lefts, tops, rights, bottoms = np.array([box.getCoords() for box in taken]).T[..., None]
        alongside = (left < rights + _GAP) & (left + text.width + _GAP > lefts)
        cost[(alongside & (top < bottoms) & (top + text.height > tops)).any(axis=0)] = np.inf
    if earlier is not None:
        cost[earlier] -= _BONUS_FOR_STAYING
    best = int(np.argmin(cost))
    return best if np.isfinite(cost[best]) and text.width <= area.width() else None


def _ink_table(marks: Sequence[Mark], frame: Frame) -> Floats:
    """Return a summed-area table of the cells that curves pass through, or that hold one of a few points."""
    area = frame.area
    cells = np.zeros((int(area.height()) // _CELL + 3, int(area.width()) // _CELL + 3))
    inked = [(_evenly(mark.x), _evenly(mark.y)) for mark in marks if isinstance(mark, Curve)][-24:]
    inked += [(mark.x, mark.y) for mark in marks if isinstance(mark, Points) and len(mark.x) <= _FEW_POINTS]
    if inked:
        across = frame.across(np.concatenate([x for x, _ in inked])) - area.left()
        down = frame.down(np.concatenate([y for _, y in inked])) - area.top()
        seen = (across >= 0) & (across <= area.width()) & (down >= 0) & (down <= area.height())
        cells[down[seen].astype(int) // _CELL + 1, across[seen].astype(int) // _CELL + 1] = 2
    return np.asarray(cells.cumsum(axis=0).cumsum(axis=1))


def _evenly(values: Floats) -> Floats:
    if len(values) >= len(_ALONG_A_CURVE):
        return values
    return np.asarray(np.interp(_ALONG_A_CURVE * (len(values) - 1), np.arange(len(values)), values))


def _ink_under(table: Floats, left: Floats, top: Floats, text: LaidOutText) -> Floats:
    def cell(pixels: Floats, axis: int) -> Ints:
        return np.asarray(np.minimum(pixels / _CELL, table.shape[axis] - 1), dtype=np.int64)

    first_row, last_row = cell(top + 2, 0), cell(top + text.height - 3 + _CELL, 0)
    first_column, last_column = cell(left, 1), cell(left + text.width + _CELL, 1)
    inside = table[last_row, last_column] - table[first_row, last_column] - table[last_row, first_column]
    return np.asarray(inside + table[first_row, first_column])
