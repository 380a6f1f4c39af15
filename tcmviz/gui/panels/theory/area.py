"""Figure 4: the area δ under the predictability distribution F decides S(δ) and C(δ)."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.shared_axes import share_axis
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.text.wording import level, percent
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.success import BestPredictor, outline_of_distribution
from tcmviz.workbench.following import predictability_sample
from tcmviz.workbench.view import View

_ROWS = 20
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
            best = BestPredictor.at(view.theory, view.significance)
            # Stopping just short of the floor keeps a drag on one side of δ₀.
            significance = best.significance_for(min(max(y, 0.005), 1))
            self.bench.set_significance(min(max(round(significance, 4), 0.0001), 0.999))

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        classifier = "model" if view.experiment.source.facts.model_outputs else "reference classifier"
        title = "predictability β" if view.trace.stream.distribution else f"the {classifier}'s accuracy, β"
        plot.begin(Axis(0, 1, title), share_axis(plot, "share of objects"))
        if view.theory is None:
            plot.message(f"Estimating F from {estimated_from(view.experiment)}…")
            return
        best, (beta, below) = BestPredictor.at(view.theory, view.significance), _outline(view.theory)
        about, suffix = ("=", "") if view.theory.exact else ("≈", " estimate")
        colour = look.empty if best.leaves_empty else look.uncertain
        middles = (np.arange(_ROWS) + 0.5) / _ROWS
        rows = (middles - 0.3 / _ROWS, middles + 0.3 / _ROWS)
        plot.boxes((np.interp(middles, below, beta), 1), rows, look.muted, 0.2, series="rows")
        plot.band(beta, best.share, np.maximum(below, best.share), look.error, 0.3)
        if best.leaves_empty:
            plot.boxes((0, 1), (0, best.share), look.empty, 0.25)
        if (learned := predictability_sample(self.bench, view)) is not None:
            values, first = np.unique(np.sort(learned), return_index=True)
            steps = np.append(first, len(learned)) / len(learned)
            corners = np.r_[0, np.repeat(values, 2), 1], np.repeat(steps, 2)
            plot.curve(*corners, look.muted, Stroke.THIN, "empirical F", "estimate")
        plot.curve(beta, below, look.ink, Stroke.BOLD_THEORY, f"F{suffix}", "F/theory")
        plot.horizontal(best.share, colour, Stroke.OBSERVED)
        symbol = "C" if best.leaves_empty else "S"
        plot.label(
            f"share {best.kind}, {symbol}(δ) {about} {percent(best.share)}",
            plot.x_axis.at([0, 0.3]),
            best.share,
            colour,
            bold=True,
        )
        heights = best.share + (1 - best.share) * np.array([0.25, 0.45, 0.1])
        area = f"both areas {about} δ" if best.leaves_empty else f"area {about} δ"
        plot.label(
            f"{area} = {level(view.significance)}",
            np.interp(heights, below, beta),
            heights,
            look.error,
            bold=True,
        )
        heights = np.array([0.9, 0.75, 0.6])
        plot.label(
            f"share below β, F(β){suffix}",
            np.interp(heights, below, beta),
            heights,
            look.ink,
            bold=True,
            series="F/theory",
        )
        plot.label("each row: a chance of an error", 1, middles[[2, 5]], look.muted, series="rows")
        if learned is not None:
            heights = np.array([0.12, 0.25, 0.4, 0.6])
            plot.label(
                "the TCM's estimate", np.quantile(learned, heights), heights, look.muted, series="estimate"
            )
