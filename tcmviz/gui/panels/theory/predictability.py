"""The panel of P(y | x) and the predictability f, and the handles with which a user redraws them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout

from tcmviz.analysis.placement import Grid, placement_of, typical_positions
from tcmviz.data.distributions import Distribution
from tcmviz.data.sources import MAX_DRAWN_LABELS, DrawnPlane
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.panels.examples.line import draw_in_force, part_of_the_line
from tcmviz.gui.panels.examples.plane import begin_plane
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.gestures import ARROWS
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.painting import shades
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.text import Text
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import level, percent
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.success import BestPredictor
from tcmviz.workbench.drawing import (
    Drawing,
    fresh_drawing,
    handles,
    label_count,
    moved,
    tracing_of,
    with_another_label,
    without_last_label,
)
from tcmviz.workbench.following import predictability_over
from tcmviz.workbench.view import View

_DRAWING_BOARD = (np.full(2, -0.1), np.full(2, 1.1))
_PLANE_CELLS = 140
_ENOUGH_TO_SHOW_THE_SHAPE = 200
_NOTICEABLE_TIE = 0.01
_ALONG = np.array([0.62, 0.38, 0.8, 0.2, 0.5, 0.92, 0.08])
_REACH_PIXELS = 22
_NUDGE = 0.02
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 48))


class DrawingEditor(QObject):
    """Lets the mouse and the keys move the handles of a drawn distribution.

    The handles come from the wanted experiment, not the finished run, so that they keep up with the mouse.
    """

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


@dataclass(frozen=True, eq=False)
class _Truth:
    predictability: Floats
    homes: dict[int, Floats]


@lru_cache(maxsize=2)
def _truth(distribution: Distribution, grid: Grid) -> _Truth:
    centres = grid.centres(_PLANE_CELLS if len(grid.low) == 2 else None)
    posterior = distribution.posterior(centres.reshape(-1, len(grid.low)))
    sample = distribution.sample(300, seed=0)
    homes = typical_positions(sample.objects, sample.labels)
    return _Truth(posterior.max(axis=1).reshape(centres.shape[:-1]), homes)


class PredictabilityPanel(Panel):
    key = "predictability"
    title = "Each label's chance, and the predictability f"
    explanation = (
        "The predictability f(x) is the probability of the likeliest label at x. The best predictor names "
        "that label, except where f is lowest: there its region is uncertain or, past δ₀, empty. The "
        "voting TCM estimates f from its neighbours; play the run to watch the estimate close "
        "in.\nIn a drawing, drag the handles, or Tab to the plot and use Space and the arrows."
    )

    def build(self) -> None:
        self.plot, self.learned = self.new_plot(), self.new_plot()
        self.sentence = Text(size=theme.SMALL)
        self.editor = DrawingEditor(self.plot, self.bridge)
        self.start = flat_button(
            "Draw your own", "Edit the distribution with the mouse", self._start_drawing, "link"
        )
        self.add = flat_button("+ label", "Add a label", lambda: self.editor.edit(with_another_label), "link")
        self.remove = flat_button(
            "− label", "Remove the last label", lambda: self.editor.edit(without_last_label), "link"
        )
        for button in (self.add, self.remove, self.start):
            self.header.addWidget(button)
        row = QHBoxLayout()
        row.addWidget(self.plot)
        row.addWidget(self.learned)
        self.body.addWidget(self.sentence)
        self.body.addLayout(row, 1)

    def _start_drawing(self) -> None:
        wanted = self.bench.wanted
        tracing = tracing_of(wanted.source)
        self.bench.change(wanted.with_source(tracing or fresh_drawing(wanted.source)))
        if tracing is None:
            self.bench.tell(f"{wanted.source.facts.title} cannot be traced, so this is a fresh drawing.")

    def draw(self, view: View) -> None:
        distribution, drawing = view.distribution, self.editor.drawing
        # The button stays visible, or the second half of a double click would land on another one.
        self.start.setEnabled(drawing is None)
        self.start.setText("Draw your own" if drawing is None else "Drag the handles")
        for button, limit in ((self.add, MAX_DRAWN_LABELS), (self.remove, 2)):
            button.setVisible(drawing is not None)
            button.setEnabled(drawing is not None and label_count(drawing) != limit)
        self.learned.setVisible(distribution is not None and len(distribution.feature_names) == 2)
        self.plot.setVisible(distribution is not None)
        self.body.activate()
        if distribution is None or view.theory is None:
            self.legend.list_out([])
            basis = estimated_from(view.experiment)
            words = f"Nobody knows P(y | x) for real data: the curves below come from {basis}."
            self.sentence.say(words, "muted")
            return
        best = BestPredictor.at(view.theory, view.delta)
        words, shift = _in_words(best, view.delta), view.experiment.shift
        is_shifted = distribution is not view.trace.stream.distribution
        if broken := view.experiment.but(shift=None).broken_assumption:
            words = f"This theory no longer applies: {broken}."
        elif shift and is_shifted:
            words = f"{'After' if shift.stage(view.trial) == 1 else 'During'} the {shift.name}. {words}"
        self.sentence.say(words, "error" if broken else "ink")
        if len(distribution.feature_names) == 1:
            self._draw_line(view, distribution, best)
        else:
            self._draw_plane(view, distribution, best)
        # The handles belong to the distribution before any shift.
        if view.experiment.source.facts == self.bench.wanted.source.facts and not is_shifted:
            self.editor.draw()

    def _draw_line(self, view: View, distribution: Distribution, best: BestPredictor) -> None:
        plot, look, colour = self.plot, self.look, getattr(self.look, best.kind)
        self.legend.list_out([("■", look.faded(colour, 0.5), f"{best.kind} for the best predictor")])
        end = float(distribution.box()[1][0])
        plot.begin(
            Axis(-0.012, end + 0.012, "object x"), Axis(-0.04, 1.17, ticks=((0, "0"), (0.5, "0.5"), (1, "1")))
        )
        low, high = part_of_the_line(plot, distribution)
        line = Grid((low,), (high,))
        x, f = line.centres()[:, 0], _truth(distribution, line).predictability
        aside = best.chance_set_aside(f)[None, :]
        plot.picture(shades(look.paper, look.faded(colour, 0.3), aside), (low, high), (0, 1))
        draw_in_force(plot, view)
        spots = (_ALONG * len(x)).astype(int)
        if learned := predictability_over(self.bench, view, line):
            places, estimate = learned[0].centres()[:, 0], learned[1]
            plot.curve(places, estimate, look.muted, Stroke.THIN, "empirical predictability", "estimate")
            plot.text("── the TCM's estimate of f", high, 1.17, look.muted, (1, 0), series="estimate")
        plot.curve(x[::3], f[::3], look.ink, Stroke.BOLD_THEORY, "predictability f", "f/theory")
        plot.label("predictability f", x[spots], f[spots], look.ink, bold=True, series="f/theory")

    def _draw_plane(self, view: View, distribution: Distribution, best: BestPredictor) -> None:
        look, colour = self.look, getattr(self.look, best.kind)
        self.legend.list_out(
            [("■", look.faded(colour, 0.7), best.kind), ("■", look.faded(look.ink, 0.5), "low f")]
        )
        low, high = distribution.box()
        if isinstance(view.experiment.source, DrawnPlane):
            low, high = _DRAWING_BOARD
        elif view.experiment.length >= _ENOUGH_TO_SHOW_THE_SHAPE:
            low, high = placement_of(view.trace.stream).bulk
        grid, other = (
            begin_plane(each, low, high, distribution.feature_names, true_shape=True)
            for each in (self.plot, self.learned)
        )

        def show(plot: Plot, on: Grid, f: Floats, title: str) -> None:
            doubt = (1 - f) / (1 - 1 / len(distribution.label_names))
            grey = shades(look.surface, look.faded(look.ink, 0.6), doubt)
            plot.picture(grey[::-1], on.span(0), on.span(1), smooth=True)
            plot.describe_at = lambda x, y: f"{title}: {f[on.cell_of(x, y, len(f))]:.2f}"
            plot.label(title, [plot.x_axis.low], plot.y_axis.high, look.ink, bold=True)

        truth = _truth(distribution, grid)
        show(self.plot, grid, truth.predictability, "true f")
        aside = best.chance_set_aside(truth.predictability) > 0.5
        self.plot.area(aside, grid.span(0), grid.span(1), look.faded(colour, 0.7), edge=colour)
        source, is_as_drawn = view.experiment.source, distribution is view.trace.stream.distribution
        homes = (
            enumerate(source.classes)
            if isinstance(source, DrawnPlane) and is_as_drawn
            else truth.homes.items()
        )
        for label, (x, y, *_) in homes:
            self.plot.label(distribution.label_names[label], x, y, look.label(label), bold=True)
        if learned := predictability_over(self.bench, view, other):
            show(self.learned, *learned, "the TCM's estimate of f")
        elif view.experiment.predictor.estimates_predictability:
            self.learned.message("The TCM's estimate of f appears here as the run plays.")
        else:
            self.learned.message("Choose the vote to see its estimate of f here.")


def _in_words(best: BestPredictor, delta: float) -> str:
    opening = f"At δ = {level(delta)} the best predictor"
    if best.share == 0:
        return f"{opening} gives every object one label."
    tied = best.threshold_mass[1] - best.threshold_mass[0] > _NOTICEABLE_TIE
    which = (
        f"f up to {best.threshold:.2f}, ties chosen at random" if tied else f"f below {best.threshold:.2f}"
    )
    return f"{opening} leaves the {percent(best.share)} least predictable objects {best.kind}: {which}."
