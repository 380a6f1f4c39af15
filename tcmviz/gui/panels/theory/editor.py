"""Mouse and keys on the handles of a drawn distribution."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from tcmviz.data.sources import MAX_DRAWN_LABELS, DrawnPlane
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.plotting.gestures import ARROWS
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.workbench.drawing import Drawing, handles, label_count, moved, with_another_label

_REACH_PIXELS = 22
_NUDGE = 0.02
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 48))


class DrawingEditor(QObject):
    """Handles come from the wanted experiment, so they keep up with the mouse while the run follows."""

    def __init__(self, plot: Plot, bridge: Bridge) -> None:
        super().__init__(plot)
        self._plot, self._bridge, self._bench = plot, bridge, bridge.bench
        self._chosen = 0
        self._gesture: object = None
        plot.pressed.connect(self._grab)
        plot.dragged.connect(self._drag)
        plot.installEventFilter(self)

    @property
    def drawing(self) -> Drawing | None:
        source = self._bench.wanted.source
        return source if isinstance(source, Drawing) else None

    def edit(self, change: Callable[[Drawing], Drawing], gesture: object = None) -> None:
        if drawing := self.drawing:
            self._bench.change(self._bench.wanted.but(source=change(drawing)), gesture)

    def _grab(self, x: float, y: float) -> None:
        self._gesture = None
        if not (drawing := self.drawing):
            return
        frame = self._plot.frame
        gaps = [
            (frame.point(each.x, each.y) - frame.point(x, y)).manhattanLength() for each in handles(drawing)
        ]
        if min(gaps) <= theme.current().px(_REACH_PIXELS) or not isinstance(drawing, DrawnPlane):
            # Of handles that lie on top of each other, the last is the one that shows.
            self._chosen, self._gesture = len(gaps) - 1 - int(np.argmin(gaps[::-1])), object()
            self._drag(x, y)
        elif label_count(drawing) < MAX_DRAWN_LABELS and 0 <= x <= 1 and 0 <= y <= 1:
            self._chosen, self._gesture = len(gaps), object()
            self.edit(lambda drawing: with_another_label(drawing, (x, y)), self._gesture)

    def _drag(self, x: float, y: float) -> None:
        if self._gesture and self.drawing and self._chosen < len(every := handles(self.drawing)):
            self.edit(lambda drawing: moved(drawing, every[self._chosen], x, y), self._gesture)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._bridge.redraw()
        if not isinstance(event, QKeyEvent) or event.key() not in (*ARROWS, Qt.Key.Key_Space):
            return False
        if not self.drawing or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        if event.type() == QEvent.Type.KeyPress:
            every = handles(self.drawing)
            handle, (across, up) = every[self._chosen % len(every)], ARROWS.get(Qt.Key(event.key()), (0, 0))
            if up or (across and isinstance(self.drawing, DrawnPlane)):
                self.edit(
                    lambda drawing: moved(drawing, handle, handle.x + across * _NUDGE, handle.y + up * _NUDGE)
                )
            else:
                self._chosen = (self._chosen + (across or 1)) % len(every)
                self._bridge.redraw()
        event.accept()
        return True

    def draw(self) -> None:
        plot, look, drawing = self._plot, theme.current(), self.drawing
        plot.setFocusPolicy(Qt.FocusPolicy.TabFocus if drawing else Qt.FocusPolicy.NoFocus)
        plot.takes_drags = drawing is not None
        plot.point_with(Qt.CursorShape.OpenHandCursor if drawing else Qt.CursorShape.ArrowCursor)
        if drawing is None:
            return
        for label, (x, y, spread) in enumerate(drawing.classes if isinstance(drawing, DrawnPlane) else ()):
            plot.curve(x + spread * _CIRCLE.real, y + spread * _CIRCLE.imag, look.label(label), Stroke.PLAIN)
        every = handles(drawing)
        for label in range(label_count(drawing)):
            xs, ys = zip(*((each.x, each.y) for each in every if each.label == label), strict=True)
            plot.points(xs, ys, look.paper, 15)
            plot.points(xs, ys, look.label(label), 11)
        if plot.hasFocus():
            chosen = every[self._chosen % len(every)]
            plot.points(chosen.x, chosen.y, look.ink, 19, "ring")
