"""Figure 4: the area δ under the predictability distribution F decides S(δ) and C(δ)."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.shared_axes import share_axis
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import level, percent
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.success import BestPredictor, outline_of_distribution
from tcmviz.workbench.following import predictability_sample
from tcmviz.workbench.view import View

_ROWS = 20
_MIDDLES = (np.arange(_ROWS) + 0.5) / _ROWS
_outline = lru_cache(maxsize=2)(outline_of_distribution)


class AreaPanel(Panel):
    key = "area"
    title = "The area δ under F decides the level"
    explanation = (
        "F(β) is the share of objects whose predictability is at most β. The grey rows are the objects, "
        "sorted by it, and each is as long as its chance of an error. Naming the likeliest label for all of "
        "them makes errors equal to the whole area under F, which is δ₀. With a smaller budget δ, only the "
        "top of that area is affordable, and the objects below the level S(δ) stay uncertain. With a larger "
        "one, the spare errors go on empty regions, up to the level C(δ).\nDrag the level to move δ."
    )

    def build(self) -> None:
        super().build()
        self.plot.setCursor(Qt.CursorShape.SplitVCursor)
        self.plot.takes_drags = True
        self.plot.pressed.connect(self._move_level)
        self.plot.dragged.connect(self._move_level)

    def _move_level(self, x: float, y: float) -> None:
        view = self.bridge.view
        if view and view.theory:
            best = BestPredictor.at(view.theory, view.delta)
            # Stopping just short of the floor keeps a drag on one side of δ₀.
            delta = best.delta_for(min(max(y, 0.005), 1))
            self.bench.set_delta(min(max(round(delta, 4), 0.0001), 0.999))

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        classifier = "model" if view.experiment.source.facts.model_outputs else "reference classifier"
        title = "predictability β" if view.trace.stream.distribution else f"the {classifier}'s accuracy, β"
        plot.begin(Axis(0, 1, title), share_axis(plot, "share of objects"))
        if view.theory is None:
            plot.message(f"Estimating F from {estimated_from(view.experiment)}…")
            return
        best, (beta, below) = BestPredictor.at(view.theory, view.delta), _outline(view.theory)
        about, suffix = ("=", "") if view.theory.exact else ("≈", " estimate")
        colour = look.empty if best.leaves_empty else look.uncertain
        learned = predictability_sample(self.bench, view)

        def on_curve(heights: Floats) -> tuple[Floats, Floats]:
            return np.interp(heights, below, beta), heights

        # The marks, from the back to the front.
        rows = (_MIDDLES - 0.3 / _ROWS, _MIDDLES + 0.3 / _ROWS)
        plot.boxes((np.interp(_MIDDLES, below, beta), 1), rows, look.muted, 0.2, series="rows")
        plot.band(beta, best.share, np.maximum(below, best.share), look.error, 0.3)
        if best.leaves_empty:
            plot.boxes((0, 1), (0, best.share), look.empty, 0.25)
        if learned is not None:
            plot.curve(*_staircase(learned), look.muted, Stroke.THIN, "empirical F", "estimate")
        plot.curve(beta, below, look.ink, Stroke.BOLD_THEORY, f"F{suffix}", "F/theory")
        plot.horizontal(best.share, colour, Stroke.OBSERVED)

        # Their names. Each is offered a few places, and takes one that is free.
        words = f"share {best.kind}, {'C' if best.leaves_empty else 'S'}(δ) {about} {percent(best.share)}"
        plot.label(words, plot.x_axis.at([0, 0.3]), best.share, colour, bold=True)
        words = f"{'both areas' if best.leaves_empty else 'area'} {about} δ = {level(view.delta)}"
        places = on_curve(best.share + (1 - best.share) * np.array([0.25, 0.45, 0.1]))
        plot.label(words, *places, look.error, bold=True)
        places = on_curve(np.array([0.9, 0.75, 0.6]))
        plot.label(f"share below β, F(β){suffix}", *places, look.ink, bold=True, series="F/theory")
        plot.label("each row: a chance of an error", 1, _MIDDLES[[2, 5]], look.muted, series="rows")
        if learned is not None:
            heights = np.array([0.12, 0.25, 0.4, 0.6])
            places = np.quantile(learned, heights), heights
            plot.label("the TCM's estimate", *places, look.muted, series="estimate")


def _staircase(sample: Floats) -> tuple[Floats, Floats]:
    """Return the corners of a sample's empirical distribution function, from 0 to 1."""
    values, first = np.unique(np.sort(sample), return_index=True)
    steps = np.append(first, len(sample)) / len(sample)
    return np.r_[0, np.repeat(values, 2), 1], np.repeat(steps, 2)
