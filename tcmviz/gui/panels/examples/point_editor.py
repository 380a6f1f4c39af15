"""The mouse and the keys on points that are placed by hand."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from tcmviz.data.sources import MAX_POINT_LABELS, MAX_POINTS, PlacedPoints
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.panels.examples.points import LINE_HEIGHTS, spots_of
from tcmviz.gui.plotting.gestures import ARROWS
from tcmviz.gui.plotting.plot import Plot

HINT = "◇ is new. Drag a point to move it, or out to delete it. Click to relabel a point, or to add one."

_LABEL_KEYS = (Qt.Key.Key_A, Qt.Key.Key_B, Qt.Key.Key_C)[:MAX_POINT_LABELS]
_KEYS = (*ARROWS, *_LABEL_KEYS, Qt.Key.Key_Space, Qt.Key.Key_Delete, Qt.Key.Key_Insert)


class PointEditor(QObject):
    """Points come from the wanted experiment, so they keep up with the mouse while the run follows."""

    def __init__(self, plot: Plot, bridge: Bridge) -> None:
        super().__init__(plot)
        self._plot, self._bridge, self._bench = plot, bridge, bridge.bench
        self._chosen, self._label = 0, 0
        self._grabbed: tuple[PlacedPoints, object] | None = None
        """The points as the drag found them, and its step of undo."""
        self._is_click = False
        plot.pressed.connect(self._grab)
        plot.dragged.connect(self._drag)
        plot.released.connect(self._release)
        plot.installEventFilter(self)

    @property
    def source(self) -> PlacedPoints | None:
        source = self._bench.wanted.source
        return source if isinstance(source, PlacedPoints) else None

    def _put(self, points: list[tuple[int, ...]], gesture: object = None) -> None:
        wanted, was_last = self._bench.wanted, self._bench.playback.trial >= self._bench.wanted.length
        if points and len(points) <= MAX_POINTS:
            self._bench.change(wanted.but(source=PlacedPoints(tuple(points)), length=len(points)), gesture)
            self._bench.seek(len(points) if was_last else self._bench.playback.trial)
        elif points:
            self._bench.tell(f"There is room for {MAX_POINTS} points: drag one out to delete it.")

    def _replace(self, source: PlacedPoints, *new: tuple[int, ...], gesture: object = None) -> None:
        self._put([*source.points[: self._chosen], *new, *source.points[self._chosen + 1 :]], gesture)

    def _add(self, source: PlacedPoints, place: tuple[int, ...], gesture: object = None) -> None:
        """Before the last point, which stays the new object."""
        self._chosen = len(source.points) - 1
        self._replace(source, (*place, self._label), source.points[-1], gesture=gesture)

    def _place(self, source: PlacedPoints, x: float, y: float) -> tuple[int, ...] | None:
        """The nearest whole numbers, or None outside the board."""
        place = (round(x), round(y))[: len(source.points[0]) - 1]
        is_on_board = len(place) == 2 or LINE_HEIGHTS[0] <= y <= LINE_HEIGHTS[1]
        return place if is_on_board and all(0 <= each <= source.farthest for each in place) else None

    def _grab(self, x: float, y: float) -> None:
        if not (source := self.source) or not (place := self._place(source, x, y)):
            return
        gaps, gesture = np.abs(spots_of(source) - (x, y)).max(axis=1), object()
        self._is_click = bool(gaps.min() < 0.5)
        if self._is_click:
            self._chosen = int(gaps.argmin())
        else:
            self._add(source, place, gesture)
        if self.source and (self._is_click or self.source != source):
            self._grabbed = self.source, gesture

    def _drag(self, x: float, y: float) -> None:
        if self._grabbed:
            source, gesture = self._grabbed
            place, (*first, label) = self._place(source, x, y), source.points[self._chosen]
            self._is_click &= place == tuple(first)
            self._replace(source, *([(*place, label)] if place else []), gesture=gesture)

    def _release(self) -> None:
        if self._grabbed and self._is_click:
            source = self._grabbed[0]
            self._relabel(source, (source.points[self._chosen][-1] + 1) % len(source.dataset.label_names))
        self._grabbed = None

    def _relabel(self, source: PlacedPoints, label: int) -> None:
        self._label = label
        self._replace(source, (*source.points[self._chosen][:-1], label))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._bridge.redraw()
        if not isinstance(event, QKeyEvent) or event.key() not in _KEYS or not (source := self.source):
            return False
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._press(source, Qt.Key(event.key()))
        event.accept()
        return True

    def _press(self, source: PlacedPoints, key: Qt.Key) -> None:
        self._chosen = (self._chosen + (key == Qt.Key.Key_Space)) % len(source.points)
        *place, label = source.points[self._chosen]
        if key in _LABEL_KEYS:
            self._relabel(source, _LABEL_KEYS.index(key))
        elif key == Qt.Key.Key_Delete:
            self._replace(source)
        elif key == Qt.Key.Key_Insert:
            self._add(source, tuple(place))
        elif key in ARROWS:
            moved = np.clip(np.add(place, ARROWS[key][: len(place)]), 0, source.farthest)
            self._replace(source, (*moved.tolist(), label))
        self._bridge.redraw()

    @property
    def chosen(self) -> int | None:
        """The point that the keys would move."""
        return self._chosen % len(self.source.points) if self.source and self._plot.hasFocus() else None
