"""The success curves, with the shares observed so far at every δ."""

import math

import numpy as np

from tcmviz.analysis.counts import RunCounts
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.pins import draw_overlay, identify
from tcmviz.gui.panels.shared_axes import (
    delta_axis,
    make_draggable,
    mark_critical,
    mark_delta,
    meaning_of_bound,
    share_axis,
    visible_levels,
)
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import percent
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.promises import why_no_target
from tcmviz.workbench.view import View

_TALL = 380
"""The height from which the plot has room for figures as well as names."""


class SuccessPanel(Panel):
    key = "success"
    title = "Against the best: the success curve"
    explanation = (
        "S(δ) is the least share of uncertain regions that any well-calibrated predictor can have in the "
        "long run. Past the critical level δ₀ none need be uncertain, and a predictor that is never "
        "uncertain can leave at most a share C(δ) empty. Solid curves are this run's shares so far, at "
        "every δ at once.\nFor real data nobody knows S and C. The dashed curves are then those of a "
        "cross-validated reference classifier, which a TCM may beat, and the shading allows roughly "
        "for its noise and bias. For a model's given probabilities they are that model's own, and the "
        "shading allows only for noise.\nDrag anywhere to move δ."
    )

    def build(self) -> None:
        super().build()
        make_draggable(self.plot, self.bridge)

    def draw(self, view: View) -> None:
        plot = self.plot
        # A few more trials cannot visibly move a share, so quick playback keeps the curves for a while.
        trials = int(math.log(view.scored or 1) * plot.height() / 2) if view.playing_fast else view.scored
        curves = (view.run_counts, view.theory, view.overlays, view.playing_fast, trials)
        if self.is_drawn_for(curves, view.delta, plot.dragging) and view.playing_fast:
            return
        plot.begin(delta_axis(plot, view), share_axis(plot, "share of trials"))
        self.retitle(self._title_for(view))
        plot.backdrop(curves, lambda: self._draw_curves(view))
        mark_delta(plot, view)
        if view.scored and plot.height() > self.look.px(_TALL):
            self._read_off(view)

    def _read_off(self, view: View) -> None:
        """Write the share of uncertain regions at the chosen δ, beside the best possible."""
        plot, colour, delta = self.plot, self.look.uncertain, view.delta
        found = view.counts.uncertain.at(view.scored) / view.scored
        words = f"this run: {percent(found)}"
        if (
            view.theory
            and view.theory.exact
            and not why_no_target(view.experiment)
            and plot.shows("uncertain/theory")
        ):
            words += f"\nbest possible: {percent(float(view.theory.success(delta)))}"
        plot.points(delta, found, colour, 9, series="uncertain")
        plot.label(words, delta, found, colour, bold=True, points_at=True, series="uncertain")

    def _title_for(self, view: View) -> str:
        if why_no_target(view.experiment):
            return "The success curve is no target here"
        if view.theory is None:
            return f"Estimating from {estimated_from(view.experiment)}…"
        return self.title if view.theory.exact else f"Against {estimated_from(view.experiment)}"

    def _draw_curves(self, view: View) -> None:
        plot, look = self.plot, self.look
        positions, levels = visible_levels(plot.x_axis)
        if reason := why_no_target(view.experiment):
            plot.label(f"…as {reason}", plot.x_axis.high, plot.y_axis.at(0.9), look.error)
        mark_critical(plot, view)
        theory = self._draw_theory(view, levels)
        for other in view.overlays:
            for kind, values in _shares(other.run_counts, view.scored, positions).items():
                colour = getattr(look, kind)
                draw_overlay(plot, other, levels, values, colour, kind, under=kind)
                if kind == ("uncertain" if plot.shows("uncertain") else "empty"):
                    identify(plot, other, *_spots(levels, values), colour, under=kind)
        for kind, values in _shares(view.run_counts, view.scored, positions).items():
            colour, spots = getattr(look, kind), _spots(levels, values)
            plot.curve(levels, values, colour, name=kind)
            plot.label(f"{kind} so far", *spots, colour, bold=True, points_at=True, series=kind)
        for name, values, kind in theory:
            colour, symbol = getattr(look, kind), name.removesuffix(" estimate")
            text = f"╌ {meaning_of_bound(view, kind)}, {symbol}"
            x, y = _spots(levels, values)
            if kind == "uncertain" and not plot.y_axis.before_zoom:
                y = np.full(len(x), plot.y_axis.low)
            plot.label(text, x, y, colour, points_at=True, series=f"{kind}/theory")

    def _draw_theory(self, view: View, levels: Floats) -> list[tuple[str, Floats, str]]:
        """Draw S and C. Return their names, which are placed after those of the observed curves."""
        if view.theory is None:
            return []
        suffix = "" if view.theory.exact else " estimate"
        if ends := view.theory.interval:
            low, high = (each.success(levels) for each in ends)
            self.plot.band(
                levels, low, high, self.look.uncertain, name="interval for S(δ)", series="uncertain/theory"
            )
            high, low = (each.complementary(levels) for each in ends)
            self.plot.band(
                levels, low, high, self.look.empty, name="interval for C(δ)", series="empty/theory"
            )
        curves = [
            (f"S(δ){suffix}", view.theory.success(levels), "uncertain"),
            (f"C(δ){suffix}", view.theory.complementary(levels), "empty"),
        ]
        for name, values, kind in curves:
            colour = self.look.faded(getattr(self.look, kind), 0.4 if why_no_target(view.experiment) else 1)
            self.plot.curve(levels, values, colour, Stroke.THEORY, name, f"{kind}/theory")
        return curves


def _shares(run_counts: RunCounts, trial: int, positions: Ints) -> dict[str, Floats]:
    if not (trial := min(trial, len(run_counts.trace))):
        return {}
    shares = run_counts.shares(trial)
    return {"uncertain": shares.uncertain[positions], "empty": shares.empty[positions]}


def _spots(levels: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return places for a curve's name, on the part of it that is clear of the floor if it has one."""
    lifted = np.flatnonzero((values > 0.02) & (values < 0.8))
    candidates = lifted if len(lifted) else np.arange(len(values))
    along = [0.97, 0.85, 0.7, 0.5] if values[-1] >= values[0] else [0.45, 0.6, 0.3, 0.75, 0.15, 0.05]
    spots = candidates[(np.array(along) * len(candidates)).astype(int)]
    return levels[spots], values[spots]
