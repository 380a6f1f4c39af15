"""The error rate against δ, and against time."""

import numpy as np

from tcmviz.analysis.counts import RunCounts
from tcmviz.gui.panels.calibration.base import (
    AuditPanel,
    draw_error_band,
    label_along,
    mark_promised_rate,
    rate_axis,
)
from tcmviz.gui.panels.shared_axes import (
    delta_axis,
    make_draggable,
    mark_delta,
    mark_events,
    time_axis,
    trials_on,
    visible_levels,
)
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, number, percent, round_up
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_ABOUT_THE_BAND = (
    "At any one point the shaded band holds 95% of runs under this teacher, so a curve may leave it for a "
    "while. It is exact for the ideal teacher and an approximation for others. The adaptive level has none."
)


class CalibrationCurvePanel(AuditPanel):
    key = "calibration-curve"
    title = "Error rate at every δ"
    explanation = (
        "The share of errors so far, at every significance level at once. A well-calibrated predictor "
        f"follows the diagonal, and a deterministic TCM stays below it. {_ABOUT_THE_BAND}\n"
        "Drag anywhere to move δ."
    )

    def build(self) -> None:
        super().build()
        make_draggable(self.plot, self.bridge)

    def reach(self, view: View) -> float:
        return 1.0

    def draw_audit(self, audit: Audit) -> None:
        plot, colour, view = self.plot, self.look.error, audit.view
        x_axis, shares = delta_axis(plot, view, self.reach(view)), view.run_counts.shares(view.scored)
        positions, levels = visible_levels(x_axis)
        rates = shares.errors[positions]
        top = min(round_up(max(1.15 * x_axis.unzoomed.high, 1.15 * x_axis.high, rates[-1])), 1)
        plot.begin(x_axis, Axis(0, top, "error rate", share, limits=(0, 1)))
        band = draw_error_band(
            plot, view, levels, np.array(view.run_counts.band.limits(levels, view.scored)) / view.scored
        )
        if view.delta <= x_axis.high:
            mark_delta(plot, view)
            rate = view.counts.errors.at(view.scored) / view.scored
            plot.points(view.delta, rate, colour, 9, series="error rate")
            beside = view.delta + np.array([0.03, -0.03]) * (x_axis.high - x_axis.low)
            plot.label(f"{percent(rate)} errors", beside, rate, colour, bold=True, series="error rate")
        for other in audit.overlays:
            others = other.stats.run_counts.shares(other.scored).errors[positions]
            self.overlay_curve(other, levels, others, colour, "error rate")
        plot.straight(0, 1, self.look.ink, name="diagonal", series="theory")
        plot.curve(levels, rates, colour, name="error rate")
        label_along(
            plot, f"diagonal, {band}" if band else "diagonal", levels, levels, self.look.muted, "theory"
        )


class CalibrationZoomPanel(CalibrationCurvePanel):
    key = "calibration-zoom"
    title = "Zoom on small δ"

    def reach(self, view: View) -> float:
        return 0.02 if view.delta <= 0.01 else 0.1


def _excess(axis: Axis, run_counts: RunCounts, delta: float, scored: int) -> tuple[Ints, Floats]:
    trials = trials_on(axis, scored)
    return trials, run_counts.counts(delta).errors.upto(trials) - delta * trials


class ExcessErrorsPanel(AuditPanel):
    key = "excess-errors"
    title = "Errors beyond the promise"
    explanation = (
        "The errors so far, Errₙ, less the δ·n that are promised. It should wander about 0 like a random "
        f"walk. A steady climb or a sudden jump means that the examples have changed. {_ABOUT_THE_BAND}"
    )

    def draw_audit(self, audit: Audit) -> None:
        plot, colour, view = self.plot, self.look.error, audit.view
        x_axis, delta = time_axis(plot, view), view.delta
        ahead = trials_on(x_axis, view.experiment.length, 80, first=1)
        limits = np.array(view.run_counts.band.limits(delta, ahead)) - delta * ahead
        trials, excess = _excess(x_axis, view.run_counts, delta, view.scored)
        others = [_excess(x_axis, other.stats.run_counts, delta, other.scored) for other in audit.overlays]
        drawn = np.concatenate([[-1, 1], *limits, excess, *(values for _, values in others)])
        plot.begin(
            x_axis, Axis(-round_up(-1.1 * drawn.min()), round_up(1.1 * drawn.max()), "excess errors", whole)
        )
        mark_events(plot, view)
        band = draw_error_band(plot, view, ahead, limits, -delta * ahead)
        plot.horizontal(0, colour, Stroke.THEORY, "theory")
        words = f"{'+' if excess[-1] > 0 else ''}{number(round(excess[-1], 1))} errors"
        label_along(plot, words, trials, excess, colour, "excess errors", bold=True)
        for other, series in zip(audit.overlays, others, strict=True):
            self.overlay_curve(other, *series, colour, "excess errors")
        plot.curve(trials, excess, colour, name="excess errors")
        label_along(plot, band, ahead, limits[1], self.look.muted, "theory")


class MovingWindowPanel(AuditPanel):
    key = "moving-window"
    title = "Recent error rate"
    explanation = (
        "The share of errors among the latest trials only, which shows a change that the total would hide. "
        f"Until the window has filled, it is the share of all trials so far. {_ABOUT_THE_BAND}"
    )

    def draw_audit(self, audit: Audit) -> None:
        plot, colour, view = self.plot, self.look.error, audit.view
        x_axis, delta, window = time_axis(plot, view), view.delta, audit.stats.window_band
        self.retitle(f"Error rate in the last {counted(window.width, 'trial')}")
        ahead = trials_on(x_axis, view.experiment.length, 80, first=1)
        trials = trials_on(x_axis, view.scored, first=1)
        limits = np.array(window.limits(delta, ahead))
        rates = view.counts.errors.recent_rates(trials, window.width)
        # The first few trials swing from 0 to 1, and would flatten the rest.
        settled = min(window.width, x_axis.high / 8)
        others = [
            (ends, other.stats.run_counts.counts(delta).errors.recent_rates(ends, window.width))
            for other in audit.overlays
            for ends in [trials_on(x_axis, other.scored, first=1)]
        ]
        peaks = (each[ends >= min(settled, ends[-1])].max() for ends, each in [(trials, rates), *others])
        highest = max(limits[1, ahead >= settled].max(), *peaks)
        plot.begin(x_axis, rate_axis(max(highest, 1.3 * delta)))
        mark_events(plot, view)
        band = draw_error_band(plot, view, ahead, limits)
        # Anywhere else along the curve, the number would be read as the height there.
        last = f"ends at {percent(rates[-1])}"
        plot.label(last, trials[-1], rates[-1], colour, bold=True, points_at=True, series="recent error rate")
        for other, series in zip(audit.overlays, others, strict=True):
            self.overlay_curve(other, *series, colour, "recent error rate")
        mark_promised_rate(plot, delta)
        plot.curve(trials, rates, colour, name="recent error rate")
        label_along(plot, band, ahead, limits[1], self.look.muted, "theory")
