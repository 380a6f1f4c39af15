"""Points placed by hand: their picture on a board of tiles, and the mouse and keys that edit them."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from tcmviz.analysis.placement import Grid
from tcmviz.data.sources import MAX_POINT_LABELS, MAX_POINTS, PlacedPoints
from tcmviz.engine.regions import in_region
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.panels.examples.plane import begin_plane
from tcmviz.gui.panels.examples.regions import members_of, region_pixels, stripe_uncertain
from tcmviz.gui.panels.examples.scene import Scene
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.gestures import ARROWS
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.painting import Symbol
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import root_text

LINE_HEIGHTS = (-1.0, 1.6)

_STRIPES_A_TILE = 3
_STRIP = (1.22, LINE_HEIGHTS[1])
_ALONG = np.linspace(0, 1, 21)
HINT = "◇ is new. Drag a point to move it, or out to delete it. Click to relabel a point, or to add one."

_LABEL_KEYS = (Qt.Key.Key_A, Qt.Key.Key_B, Qt.Key.Key_C)[:MAX_POINT_LABELS]
# A Mac has no Insert key, and the key that it calls delete is Backspace.
_DELETING_KEYS, _ADDING_KEYS = (
    (Qt.Key.Key_Backspace, Qt.Key.Key_Delete),
    (Qt.Key.Key_Return, Qt.Key.Key_Insert),
)
_KEYS = (*ARROWS, *_LABEL_KEYS, *_DELETING_KEYS, *_ADDING_KEYS, Qt.Key.Key_Space)


def spots_of(source: PlacedPoints) -> Floats:
    """Return where each point is drawn. Points in one place are set apart, so that all can be seen."""
    places = [point[:-1] for point in source.points]
    layers = np.array([places[:index].count(place) for index, place in enumerate(places)])
    if len(places[0]) == 1:
        return np.column_stack([places, np.minimum(0.6 * layers, 1.2)])
    return np.asarray(places + 0.3 * layers[:, None])


def draw_points(plot: Plot, scene: Scene, source: PlacedPoints, chosen: int | None) -> None:
    look, view, spots = theme.current(), scene.view, spots_of(source)
    size, known = _draw_board(plot, scene, source), set(scene.known.tolist())
    new = view.trial - 1 if scene.probe is None else None
    if view.experiment.source == source and view.trial:
        _draw_distances(plot, scene, spots)
    if scene.probe is not None:
        plot.points(scene.probe[0], scene.probe[1:].sum(), look.ink, size, "diamond")
    clearance = 0.55 * look.scale / plot.text_size("0")[1]
    for index, ((x, y), point) in enumerate(zip(spots, source.points, strict=True)):
        is_new, name = index == new, source.dataset.label_names[point[-1]]
        colour, width = (look.ink, 1.35 * size) if is_new else (look.label(point[-1]), size)
        symbol: Symbol = "diamond" if is_new else "dot"
        plot.points(x, y, colour, width, symbol)
        if index not in known:
            plot.points(x, y, look.paper, 0.82 * width, symbol)
        plot.text(
            str(index + 1), x, y, look.paper if index in known else look.ink, size=0.5 * size, bold=True
        )
        if is_new and (supposed := view.focus.candidate) is not None:
            name = "".join(view.trace.label_names[supposed : supposed + 1]) + "?"
        elif is_new and not scene.shows_truth:
            name = "?"
        plot.text(name, x, y, look.readable(colour), (0.5, -clearance * width), bold=True)
    if chosen is not None:
        plot.points(spots[chosen, 0], spots[chosen, 1], look.ink, 1.3 * size, "ring")


def _draw_distances(plot: Plot, scene: Scene, spots: Floats) -> None:
    objects, trial, ink = scene.view.trace.stream.objects, scene.view.trial, theme.current().ink
    new = objects[trial - 1] if scene.probe is None else scene.probe
    start = spots[trial - 1] if scene.probe is None else np.append(new, 0)[:2]
    for neighbour in scene.neighbours:
        path = start + np.outer(_ALONG, spots[neighbour] - start)
        distance = float(np.linalg.norm(objects[neighbour] - new))
        if len(new) == 1:  # A straight line would run through the points between.
            path[:, 1] += min(0.55 + 0.08 * distance, 0.9) * np.sqrt(np.sin(np.pi * _ALONG).clip(0))
        plot.curve(path[:, 0], path[:, 1], ink, Stroke.PLAIN)
        plot.label(root_text(distance), path[10, 0], path[10, 1], ink)


def _draw_board(plot: Plot, scene: Scene, source: PlacedPoints) -> float:
    """Draw the tiles, each in the colour of the region at its centre, and return the size for a point."""
    look, names, count = theme.current(), source.dataset.feature_names, source.farthest + 1
    across = (-0.5, count - 0.5)
    up = across if len(names) == 2 else LINE_HEIGHTS
    if len(names) == 2:
        begin_plane(plot, np.full(2, across[0]), np.full(2, across[1]), names, true_shape=True)
    else:
        plot.begin(Axis(*across, "x", tuple((x, str(x)) for x in range(count))), Axis(*up, ticks=None))
    shading = scene.shading_over(Grid(across[:1] * len(names), across[1:] * len(names)))
    if shading and plot.shows("regions"):
        labels = [look.faded(each, 0.16) for each in look.labels[:MAX_POINT_LABELS]]
        uncertain, empty = look.faded(look.uncertain, 0.4), look.faded(look.empty, 0.4)
        pixels = region_pixels(shading, scene.view.level.value, labels, uncertain, empty)
        middles = (2 * np.arange(count) + 1) * len(pixels) // (2 * count)
        if len(names) == 1:
            _draw_strip(plot, scene, shading.p_values[shading.rows[middles]], pixels[middles])
        else:
            centres = np.ix_(middles, middles)
            plot.picture(pixels[centres][::-1], across, up)
            if (members := members_of(shading, scene.view.level.value)) is not None:
                striped = members[centres].repeat(_STRIPES_A_TILE, 0).repeat(_STRIPES_A_TILE, 1)
                stripe_uncertain(plot, striped, across, up)
    for border in np.arange(count + 1) - 0.5:
        plot.curve(border, up, look.rule, Stroke.THIN)
        if len(names) == 2:
            plot.curve(across, border, look.rule, Stroke.THIN)
    tile = plot.frame.area.width() / (plot.x_axis.high - plot.x_axis.low)
    return float(np.clip(0.6 * tile / look.scale, 18, 38))


def _draw_strip(plot: Plot, scene: Scene, p_values: Floats, pixels: NDArray[np.uint32]) -> None:
    """Write, above each free place on the line, the region that the new point would get there.

    A place that holds a known point is left blank. A distance of zero decides its region, which would look
    like a fault among the others.
    """
    look, trace = theme.current(), scene.view.trace
    taken = trace.stream.objects[scene.known, 0]
    for x in np.setdiff1d(np.arange(len(pixels)), taken).astype(int).tolist():
        plot.picture(pixels[None, [x]], (x - 0.5, x + 0.5), _STRIP)
        labels = np.flatnonzero(in_region(p_values[x], scene.view.level.value))
        text = ",".join(trace.label_names[label] for label in labels) or "∅"
        fits = plot.text_size(text, bold=True)[0] < plot.frame.area.width() / len(pixels)
        plot.text(text if fits else text.replace(",", ""), x, sum(_STRIP) / 2, look.ink, bold=True)


class PointEditor(QObject):
    """Edits the wanted experiment's points, so that they keep up with the mouse while the run follows."""

    def __init__(self, plot: Plot, bridge: Bridge) -> None:
        super().__init__(plot)
        self._plot, self._bridge, self._bench = plot, bridge, bridge.bench
        self._chosen, self._label = 0, 0
        self._grabbed: tuple[PlacedPoints, object] | None = None
        """The points as they were when the drag began, and the key that makes the drag one step of undo."""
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
        """Add a point before the last one, which stays the new object."""
        self._chosen = len(source.points) - 1
        self._replace(source, (*place, self._label), source.points[-1], gesture=gesture)

    def _place(self, source: PlacedPoints, x: float, y: float) -> tuple[int, ...] | None:
        """Return the nearest place on the board, in whole numbers, or None outside it."""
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
        elif key in _DELETING_KEYS:
            self._replace(source)
        elif key in _ADDING_KEYS:
            self._add(source, tuple(place))
        elif key in ARROWS:
            moved = np.clip(np.add(place, ARROWS[key][: len(place)]), 0, source.farthest)
            self._replace(source, (*moved.tolist(), label))
        self._bridge.redraw()

    @property
    def chosen(self) -> int | None:
        """The point that the keys would move."""
        return self._chosen % len(self.source.points) if self.source and self._plot.hasFocus() else None
