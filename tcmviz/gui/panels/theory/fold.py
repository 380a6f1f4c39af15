"""How interleaving binary digits folds a plane on a line (Vovk 2004, §3.3)."""

from dataclasses import dataclass

import numpy as np

from tcmviz.data.embedding import Interleaving
from tcmviz.engine.explain import neighbours_at
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.panels.examples.plane import begin_plane
from tcmviz.gui.panels.examples.scene import MOST_DOTS, dots_by_label
from tcmviz.gui.panels.theory.method import MethodPanel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import shortened
from tcmviz.workbench.view import View

_UNIT_SQUARE = Interleaving((0.0, 0.0), (1.0, 1.0))
_CELL_DIGITS, _WRITTEN_DIGITS = 2, 4
_SIDE = 2**_CELL_DIGITS
_CELLS = _SIDE**2
_QUARTERS = ((0, "0"), (0.25, "¼"), (0.5, "½"), (0.75, "¾"), (1, "1"))


@dataclass(frozen=True, eq=False)
class _Folded:
    """Some known examples, then the new object's neighbours, and last the new object itself."""

    shares: Floats
    """How far across the fold's box each lies, from 0 to 1, for both features."""
    keys: Floats
    labels: Ints
    jitter: Floats
    neighbours: slice

    @property
    def cell(self) -> int:
        """The new object's cell, counted from 0 along the line."""
        return int(self.keys[-1] * _CELLS)


class _FoldPanel(MethodPanel[_Folded]):
    needs = "This needs two features, and the predictor “Vote, folded on a line”."
    worker = "fold"

    @staticmethod
    def applies(experiment: Experiment) -> bool:
        return experiment.predictor.interleaves and experiment.source.facts.features == 2

    @staticmethod
    def work_out(trace: Trace, trial: int, progress: Progress) -> _Folded:
        known, near = trace.timetable.members(trial - 1)[-MOST_DOTS:], neighbours_at(trace, trial)[:MOST_DOTS]
        shown, fold = np.r_[known, near, trial - 1], trace.stream.interleaving
        examples, width = trace.stream.examples, np.subtract(fold.high, fold.low)
        objects = examples.objects[shown]
        shares = np.clip((objects - fold.low) / np.where(width > 0, width, 1), 0, 1)
        return _Folded(
            shares, fold(objects), examples.labels[shown], examples.sigma[shown], slice(len(known), -1)
        )

    def draw_examples(self, folded: _Folded, x: Floats, y: Floats) -> None:
        plot, look, near = self.plot, self.look, folded.neighbours
        dots_by_label(plot, x[: near.start], y[: near.start], folded.labels[: near.start], 4.5, 0.7)
        plot.points(x[near], y[near], look.ink, 8, "ring", series="neighbours")
        plot.points(x[-1], y[-1], look.paper, 20, "diamond")
        plot.points(x[-1], y[-1], look.ink, 15, "diamond")
        rings = [("○", look.ink, "its neighbours")] if plot.shows("neighbours") else []
        self.legend.list_out([("◆", look.ink, "new"), *rings], [])


class FoldPlanePanel(_FoldPanel):
    key = "fold-plane"
    title = "The plane, in cells"
    explanation = (
        "Each feature is scaled to run from 0 to 1. The first two binary digits of both pick one of 16 "
        "cells, and the path visits the cells in their order on the line. Further digits cut each cell in "
        "the same way. Rings mark the new object's nearest neighbours on the line."
    )

    def show_working(self, working: _Folded, view: View) -> str:
        plot, look, names = self.plot, self.look, view.trace.stream.feature_names
        square = begin_plane(plot, np.zeros(2), np.ones(2), names, true_shape=True)
        titles = (f"{shortened(name, 16)}, scaled" for name in names)
        plot.begin(*(Axis(*square.span(axis), title, _QUARTERS) for axis, title in enumerate(titles)))
        x, y = _UNIT_SQUARE.curve(_CELL_DIGITS).T
        half, own = 0.5 / _SIDE, working.cell
        plot.boxes((x[own] - half, x[own] + half), (y[own] - half, y[own] + half), look.accent, 0.14)
        for border in np.linspace(0, 1, _SIDE + 1):
            colour, stroke = (look.muted, Stroke.PLAIN) if border == 0.5 else (look.rule, Stroke.THIN)
            plot.curve(border, (0, 1), colour, stroke)
            plot.curve((0, 1), border, colour, stroke)
        plot.curve(x, y, look.faded(look.ink, 0.4), Stroke.OBSERVED, series="path")
        self.draw_examples(working, *working.shares.T)
        plot.points(x, y, look.paper, 22)
        for cell in range(_CELLS):
            plot.text(str(cell), x[cell], y[cell], look.ink, size=theme.TITLE, bold=True)
        return f"The new object is in cell {own}."


class FoldDigitsPanel(_FoldPanel):
    key = "fold-digits"
    title = "The new object's digits"
    explanation = (
        "Both scaled features are written in binary, where the digits are worth ½, ¼, ⅛ and so on. Taking "
        "a digit from each in turn gives one number: the object's place on the line."
    )

    def show_working(self, working: _Folded, view: View) -> str:
        plot, look, count = self.plot, self.look, 2 * _WRITTEN_DIGITS
        digits = f"{int(working.keys[-1] * 2**count):0{count}b}"
        names = [shortened(name, 8) for name in view.trace.stream.feature_names]
        rows = {1: (names[0], working.shares[-1, 0]), -1: (names[1], working.shares[-1, 1])}
        rows[0] = ("place", working.keys[-1])
        openings = {y: f"{name} = {value:.3f} → 0." for y, (name, value) in rows.items()}
        widest = max(plot.text_size(text, theme.TITLE, bold=True)[0] for text in openings.values()) + 16
        margin = (count + 1.2) * widest / max(plot.width() - widest, widest / 2)
        reach = max(plot.height() / look.px(150), 1.5)
        plot.begin(Axis(-0.5 - margin, count + 0.7, ticks=None), Axis(-reach, reach, ticks=None))
        plot.boxes((-0.5, 2 * _CELL_DIGITS - 0.5), (-0.3, 0.3), look.accent, 0.14)
        for y, text in openings.items():
            plot.text(text, -0.5, y, look.ink, (1, 0.5), theme.TITLE, bold=not y)
            plot.text("…", count, y, look.muted, size=theme.TITLE)
        for x, digit in enumerate(digits):
            y, colour = (-1, look.muted) if x % 2 else (1, look.accent)
            plot.curve(x, (0.7 * y, 0.35 * y), colour, Stroke.PLAIN)
            for height in (y, 0):
                plot.text(digit, x, height, colour, size=theme.LARGE, bold=True)
        first = digits[: 2 * _CELL_DIGITS]
        return f"The first four digits, {first}, are binary for {working.cell}. That is its cell."


class FoldLinePanel(_FoldPanel):
    key = "fold-line"
    title = "The same cells, along the line"
    explanation = (
        "The same examples at their places on the line, with a row for each label. The numbers are those of "
        "the cells in the plane. Objects that are near in the plane can be far apart here."
    )

    def build(self) -> None:
        super().build()
        self.remark.hide()

    def show_working(self, working: _Folded, view: View) -> str:
        plot, look, rows = self.plot, self.look, len(view.trace.label_names)
        plot.begin(Axis(0, 1, "place on the line", _QUARTERS), Axis(0, 1.25, ticks=None))
        plot.boxes((working.cell / _CELLS, (working.cell + 1) / _CELLS), (0, 1.25), look.accent, 0.14)
        is_roomy = _CELLS * plot.text_size("16", bold=True)[0] < plot.frame.area.width()
        for cell in range(_CELLS):
            plot.vertical(cell / _CELLS, look.rule if cell % _SIDE else look.muted, Stroke.THIN)
            if is_roomy or not cell % 2:
                plot.text(str(cell), (cell + 0.5) / _CELLS, 1.25, look.ink, (0.5, 0), bold=True)
        self.draw_examples(working, working.keys, 1 - (working.labels + 0.15 + 0.7 * working.jitter) / rows)
        return ""
