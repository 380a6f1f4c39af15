"""The panel that picks a picture for the objects, and its menu of axes and colours.

A click on a line or a plane probes it: it asks why an imagined object there would get its region.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from tcmviz.analysis.placement import Grid, axis_columns, has_many_outputs, placement_along, placement_of
from tcmviz.engine.explain import neighbours_at
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button, literal
from tcmviz.gui.panels.examples.images import draw_images
from tcmviz.gui.panels.examples.line import draw_line
from tcmviz.gui.panels.examples.plane import draw_plane
from tcmviz.gui.panels.examples.points import HINT, PointEditor, draw_points
from tcmviz.gui.panels.examples.scene import MOST_DOTS, POINTING_PIXELS, Scene, outcome_marks, region_legends
from tcmviz.gui.panels.panel import Panel, TrialSelector
from tcmviz.gui.panels.row_values import has_rows
from tcmviz.gui.plotting.painting import GLYPHS
from tcmviz.gui.text import WINDOW_ONLY, Text
from tcmviz.support.arrays import Ints
from tcmviz.text.wording import shortened
from tcmviz.workbench.following import Shading, current_shading
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

_NOTICEABLE_DELAY = 0.1
_DOT_PIXELS = 4
_MOST_OFFERED = 300


def is_scatter(view: View) -> bool:
    return view.trace.stream.image_side is None and len(view.trace.stream.feature_names) > 1


def can_probe(view: View) -> bool:
    return view.trace.stream.image_side is None and len(view.trace.stream.feature_names) <= 2


class ExamplesPanel(Panel):
    key = "examples"
    title = "Examples, and what would be predicted anywhere now"
    explanation = (
        f"Dots are the latest {MOST_DOTS:,} examples whose labels the predictor knows; ◆ is the new object. "
        "After a shift, the last examples from before it stay on show as rings. "
        "Colour shows the region Γ that an object would get there: one label's colour, indigo for none, "
        "and amber for several, striped with the colours of those that it holds. During quick playback it "
        "uses σ = τ = ½, so as not to flicker.\n"
        "Click anywhere on a line or plane to ask why an object there would get its region. On a table, or "
        "when coloured by outcome, click a dot to list its row."
    )

    def build(self) -> None:
        super().build()
        self._searched: object = None
        self._editor = PointEditor(self.plot, self.bridge)
        self._hint = Text(HINT, size=theme.SMALL, tone="muted", lines=2)
        self.body.addWidget(self._hint)
        self._hint.setProperty(WINDOW_ONLY, True)
        self._hint.hide()
        self._selector = TrialSelector(self.plot, self.bench)
        self._placement_along = lru_cache(1)(placement_along)
        self.scatter_menu = ScatterMenu(self.bridge, self)
        self._show = flat_button("Show ▾", "The scatter's colours and axes", self.scatter_menu, "quiet")
        self.header.addWidget(self._show)
        self.plot.pressed.connect(self._press)
        self.plot.dragged.connect(self._probe)

    def marked(self, view: View) -> tuple[Ints, tuple[float, ...] | None]:
        """Return the neighbours to mark, and the imagined object that they belong to, if there is one."""
        if (view.trace, view.trial) != self._searched:  # A drag of δ needs no new search.
            self._neighbours, self._searched = neighbours_at(view.trace, view.trial), (view.trace, view.trial)
        return self._neighbours, None

    def selects_within(self, view: View) -> float:
        """Return how many pixels from a dot a click lists its trial: fewer where a click could also probe."""
        if not can_probe(view):
            return POINTING_PIXELS
        return _DOT_PIXELS if has_rows(view) or (is_scatter(view) and view.display.by_outcome) else 0

    def draw(self, view: View) -> None:
        stream, axes, by_outcome = view.trace.stream, view.display.scatter_axes, view.display.by_outcome
        self._show.setVisible(is_scatter(view) and not view.experiment.source.facts.by_hand)
        # With no shading δ has no part in the picture, and finding neighbours takes time.
        if self.is_drawn_for(
            view.trace, view.trial, view.phase, view.playing_fast, axes, by_outcome and view.delta
        ) and not can_probe(view):
            return
        neighbours, probe = self.marked(view)
        imagined = None if probe is None else np.array(probe)
        shading_over = partial(self._shading_over, view)
        scene = Scene(view, neighbours, shading_over, imagined, self._selector, self.selects_within(view))
        if can_probe(view) and view.phase >= Phase.REGION and self.plot.zoom.view.hidden != ("regions",):
            shapes = is_scatter(view) and not self._editor.source
            self.legend.list_out(*region_legends(view, shapes))
        else:
            self.legend.list_out([])
        self.plot.takes_drags = can_probe(view)
        self.plot.point_with(Qt.CursorShape.CrossCursor if can_probe(view) else Qt.CursorShape.ArrowCursor)
        points = self._editor.source if view.experiment.source.facts.by_hand else None
        self._hint.setVisible(points is not None)
        self.body.activate()
        self.plot.setFocusPolicy(Qt.FocusPolicy.TabFocus if points else Qt.FocusPolicy.NoFocus)
        if points and points.facts.features == len(stream.feature_names):
            draw_points(self.plot, scene, points, self._editor.chosen)
        elif stream.image_side:
            self.retitle("The new object and its neighbours")
            draw_images(self.plot, scene)
        elif is_scatter(view):
            placement = self._placement_along(stream, axes)
            if not can_probe(view):
                projected = f"Projected from {len(stream.feature_names):,} features"
                projected = "How sure the model is" if has_many_outputs(stream) else projected
                self.retitle("Two columns" if placement.axis_names == axes else projected)
            draw_plane(self.plot, scene, placement)
            if by_outcome:
                self.retitle("Outcomes")
                self.legend.list_out(
                    [(GLYPHS[symbol], colour, name) for name, colour, symbol in outcome_marks()[::-1]]
                )
        else:
            draw_line(self.plot, scene)

    def _shading_over(self, view: View, grid: Grid) -> Shading | None:
        """Return the regions over a grid, and title the panel, which must say if they trail the playhead."""
        shading = current_shading(self.bench, view, grid) if view.phase >= Phase.REGION else None
        late = shading and abs(shading.trial - view.trial) > max(_NOTICEABLE_DELAY * view.trial, 20)
        when = f"at trial {shading.trial:,}" if shading and late else "now"
        if view.phase < Phase.REGION or not self.plot.shows("regions"):
            self.retitle("Examples")
        elif self.width() < theme.of_widgets().px(480):
            self.retitle(f"Regions {when}")
        elif self.width() < theme.of_widgets().px(680):
            self.retitle(f"Examples and regions {when}")
        else:
            self.retitle(f"Examples, and the region anywhere {when}")
        return shading

    def _press(self, x: float, y: float) -> None:
        if self._selector.query_at(x, y) is None:
            self._probe(x, y)

    def _probe(self, x: float, y: float) -> None:
        view = self.bridge.view
        if view and view.trial and can_probe(view) and not self._editor.source:
            axes = (self.plot.x_axis, self.plot.y_axis)
            inside = tuple(
                min(max(value, axis.low), axis.high) for value, axis in zip((x, y), axes, strict=True)
            )
            imagined = np.array(inside[: len(view.trace.stream.feature_names)])
            self.bench.ask_why(tuple(placement_of(view.trace.stream).snapped(imagined).tolist()))


class ScatterMenu(QMenu):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge, self._bench = bridge, bridge.bench
        self.axes = QMenu("Across", self), QMenu("Up", self)
        self.aboutToShow.connect(self.fill)

    def fill(self) -> None:
        if not (view := self._bridge.view):
            return
        display, names = self._bench.display, list(axis_columns(view.trace.stream))
        chosen = display.scatter_axes if all(name in names for name in display.scatter_axes or ()) else None
        for menu in (self, *self.axes):
            menu.clear()
        self._add(self, "Colour by label", not display.by_outcome, by_outcome=False)
        self._add(self, "Colour by outcome", display.by_outcome, by_outcome=True)
        if not names:
            return
        self.addSeparator()
        usual = "Largest probabilities" if has_many_outputs(view.trace.stream) else "Principal components"
        self._add(self, usual, not chosen, scatter_axes=None)
        for axis, menu in enumerate(self.axes):
            self.addMenu(menu)
            for name in names[:_MOST_OFFERED]:
                other = chosen[1 - axis] if chosen else next(each for each in names if each != name)
                pair = (other, name) if axis else (name, other)
                self._add(menu, literal(shortened(name, 40)), pair == chosen, scatter_axes=pair)

    def _add(self, menu: QMenu, text: str, on: bool, **changes: Any) -> None:
        action = menu.addAction(text, partial(self._change, changes))
        action.setCheckable(True)
        action.setChecked(on)

    def _change(self, changes: dict[str, Any]) -> None:
        display = replace(self._bench.display, **changes)
        if "scatter_axes" in changes:
            display = display.with_plot("examples", x=None, y=None).with_plot("why-object", x=None, y=None)
        self._bench.display = display
