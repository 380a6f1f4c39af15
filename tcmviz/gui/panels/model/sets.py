"""A model's naive sets beside the conformal regions: their errors and sizes against δ, and over time."""

from collections.abc import Callable, Sequence

import numpy as np

from tcmviz.analysis.claims import Claims, SetCurves
from tcmviz.gui.panels.calibration.base import label_along
from tcmviz.gui.panels.model.base import ClaimsPanel
from tcmviz.gui.panels.shared_axes import (
    delta_axis,
    make_draggable,
    mark_delta,
    mark_events,
    time_axis,
    trials_on,
    visible_levels,
)
from tcmviz.gui.plotting.axes import Axis, decimal, share, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import percent, round_up
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

NAIVE, CONFORMAL = "naive sets", "conformal"
_ABOUT = (
    "A naive set is the model's own answer: its likeliest labels, until their probabilities add up to 1 − δ. "
    "It promises nothing unless those probabilities are true. Only trials that had a model are counted."
)
_REACHES = (0.2, 0.5, 1.0)


class _AgainstDeltaPanel(ClaimsPanel):
    has_remark = True

    def build(self) -> None:
        super().build()
        make_draggable(self.plot, self.bridge)

    def against_delta(
        self, view: View, claims: Claims, measure: Callable[[SetCurves, int], Floats]
    ) -> tuple[Axis, Floats, Floats, Floats]:
        """Return the axis of δ, its levels, and `measure` at each for the naive sets and the regions."""
        reach = next((each for each in _REACHES if each >= 1.15 * view.delta), 1.0)
        x_axis, count = delta_axis(self.plot, view, reach), claims.count(view.scored)
        positions, levels = visible_levels(x_axis)
        naive, conformal = measure(claims.naive_curves, count), measure(claims.conformal_curves, count)
        return x_axis, levels, naive[positions], conformal[positions]

    def draw_sets(
        self, view: View, levels: Floats, curves: Sequence[Floats], now: Sequence[float], colour: str
    ) -> None:
        """Draw the naive sets' curve and then the regions', each with its point at the present δ."""
        plot, colours = self.plot, (self.look.accent, colour)
        # Under the adaptive level the regions are known at the present δ only. The curve is of the fixed one.
        names = NAIVE, f"{CONFORMAL}, level fixed" if view.experiment.adapt else CONFORMAL
        for name, curve, value, tone in zip(names, curves, now, colours, strict=True):
            plot.curve(levels, curve, tone, name=name)
            plot.points(view.delta, value, tone, 9, series=name)
        # The curves cross at large δ, so each is named where it is furthest from the other.
        gaps = np.abs(curves[0] - curves[1]) * (levels > plot.x_axis.at(0.3))
        spots = np.argsort(-gaps, kind="stable")[: len(levels) // 3 + 1 : 3]
        for name, curve, tone in zip(names, curves, colours, strict=True):
            plot.label(name, levels[spots], curve[spots], tone, bold=True, points_at=True, series=name)


class NaiveErrorsPanel(_AgainstDeltaPanel):
    key = "naive-errors"
    title = "Errors at every δ"
    explanation = (
        f"How often each kind of set misses the true label. The promise is the diagonal. {_ABOUT} "
        "Even true probabilities give naive sets that miss less than δ, since the last label added "
        "overshoots.\nDrag anywhere to move δ."
    )

    def draw_claims(self, audit: Audit, claims: Claims) -> None:
        plot, look, view = self.plot, self.look, audit.view
        delta, count = view.delta, claims.count(view.scored)
        x_axis, levels, naive, conformal = self.against_delta(view, claims, SetCurves.error_rates)
        top = min(round_up(1.1 * max(x_axis.high, naive[-1], conformal[-1])), 1)
        plot.begin(x_axis, Axis(0, top, "error rate", share, limits=(0, 1)))
        mark_delta(plot, view)
        plot.straight(0, 1, look.ink, name="promise", series="theory")
        own = claims.naive_sets(delta, view.scored).errors / count
        regions = claims.regions(delta, view.scored, view.run_counts.sizes(delta)).errors / count
        self.draw_sets(view, levels, (naive, conformal), (own, regions), look.error)
        self.remark.say(f"Its naive sets miss {percent(own)}, conformal {percent(regions)}.", "ink")


class NaiveSizesPanel(_AgainstDeltaPanel):
    key = "naive-sizes"
    title = "Size at every δ"
    explanation = (
        f"The mean number of labels in each kind of set. {_ABOUT} Smaller sets are no gain if they miss "
        "more often than δ.\nDrag anywhere to move δ."
    )

    def draw_claims(self, audit: Audit, claims: Claims) -> None:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.delta
        x_axis, levels, naive, conformal = self.against_delta(view, claims, SetCurves.mean_sizes)
        own = claims.naive_sets(delta, view.scored).mean_size
        regions = claims.regions(delta, view.scored, view.run_counts.sizes(delta)).mean_size
        # Near δ = 0 the sets hold every label, which would flatten the rest of the curves.
        most, shoulder = 1.05 * len(view.trace.label_names), np.searchsorted(levels, x_axis.at(0.1))
        top = min(round_up(1.3 * max(own, regions, *naive[shoulder:], *conformal[shoulder:])), most)
        plot.begin(x_axis, Axis(0, top, "mean labels", decimal, limits=(0, most)))
        mark_delta(plot, view)
        self.draw_sets(view, levels, (naive, conformal), (own, regions), look.uncertain)
        self.remark.say(f"Its naive sets hold {own:.2f}, conformal {regions:.2f}.", "ink")


class NaiveCountsPanel(ClaimsPanel):
    key = "naive-counts"
    title = "Errors so far"
    explanation = f"The errors of each kind of set at the present δ. The dashed line is the promise. {_ABOUT}"

    def draw_claims(self, audit: Audit, claims: Claims) -> None:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.delta
        x_axis = time_axis(plot, view)
        trials = trials_on(x_axis, view.scored, 160)
        counts = np.searchsorted(claims.trials, trials)
        naive, conformal = (
            np.searchsorted(np.flatnonzero(errors), counts)
            for errors in (claims.naive_errors(delta), view.trace.errors(delta)[claims.trials])
        )
        top = round_up(1.15 * max(4, delta * x_axis.high, naive[-1], conformal[-1]))
        plot.begin(x_axis, Axis(0, top, "errors", whole))
        mark_events(plot, view)
        plot.curve(trials, delta * counts, look.ink, Stroke.THEORY, "δ·n", "theory")
        for name, errors, colour in ((NAIVE, naive, look.accent), (CONFORMAL, conformal, look.error)):
            plot.curve(trials, errors, colour, name=name)
            label_along(plot, f"{name}: {errors[-1]:,}", trials, errors, colour, name, bold=True)
