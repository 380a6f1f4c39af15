"""The success curves, with the shares observed so far at every δ."""

import numpy as np

from tcmviz.arrays import Floats
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.significance_axis import (
    make_draggable,
    mark_critical,
    mark_significance,
    significance_axis,
    visible_levels,
)
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.marks import Stroke
from tcmviz.wording import shortened
from tcmviz.workbench.view import View


class SuccessPanel(Panel):
    key = "success"
    title = "Against the best: the success curve"
    explanation = (
        "S(δ) is the least share of uncertain regions that any well-calibrated predictor can have in the "
        "long run. Past the critical level δ₀ none need be uncertain, and a share C(δ) can be empty. Solid "
        "curves are this run's shares so far, at every δ at once. For real data the dashed curves are an "
        "estimate from a cross-validated classifier, which a TCM may beat.\nDrag anywhere to move δ."
    )

    def build(self) -> None:
        super().build()
        make_draggable(self.plot, self.bridge)

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        plot.begin(significance_axis(plot, view), Axis(0, 1, "share of trials", share))
        positions, levels = visible_levels(plot)
        self.retitle(self.title if view.theory else "The success curve is being estimated…")
        if broken := view.experiment.broken_assumption:
            self.retitle("The success curve no longer applies")
            plot.label(f"…as {broken}", plot.x_axis.high, 0.9, look.error)
        mark_significance(plot, view)
        mark_critical(plot, view)
        later = self._draw_theory(view, levels)
        for other in view.overlays:
            if trial := min(view.scored, len(other.tally.trace)):
                shares = other.tally.shares(trial)
                for name, values, colour in (
                    ("empty", shares.empty, look.empty),
                    ("uncertain", shares.uncertain, look.uncertain),
                ):
                    plot.curve(
                        levels,
                        values[positions],
                        look.faded(colour, 0.5),
                        Stroke.PLAIN,
                        f"{name}, {other.title}",
                    )
                later.append((shortened(other.title, 22), shares.uncertain[positions], look.uncertain))
        if view.scored:
            shares = view.tally.shares(view.scored)
            for name, values, colour in (
                ("uncertain", shares.uncertain, look.uncertain),
                ("empty", shares.empty, look.empty),
            ):
                plot.curve(levels, values[positions], colour, name=name)
                self._label(f"{name} so far", levels, values[positions], colour, bold=True)
        for text, values, colour in later:
            self._label(text, levels, values, colour)

    def _draw_theory(self, view: View, levels: Floats) -> list[tuple[str, Floats, str]]:
        """Returns the labels to place once the observed curves have had their pick."""
        if view.theory is None:
            return []
        suffix = "" if view.theory.exact else " estimate"
        curves = [
            (f"S(δ){suffix}", view.theory.success(levels), self.look.uncertain),
            (f"C(δ){suffix}", view.theory.complementary(levels), self.look.empty),
        ]
        for name, values, colour in curves:
            strength = 0.4 if view.experiment.broken_assumption else 1
            self.plot.curve(levels, values, self.look.faded(colour, strength), Stroke.THEORY, name)
        return curves

    def _label(self, text: str, levels: Floats, values: Floats, colour: str, bold: bool = False) -> None:
        """Beside the part of a curve that is clear of the floor, if it has one."""
        lifted = np.flatnonzero((values > 0.02) & (values < 0.8))
        candidates = lifted if len(lifted) else np.arange(len(values))
        rising = values[-1] >= values[0]
        along = np.array([0.97, 0.85, 0.7, 0.5] if rising else [0.45, 0.6, 0.3, 0.75, 0.15])
        spots = candidates[(along * len(candidates)).astype(int)]
        self.plot.label(text, levels[spots], values[spots], colour, bold)
