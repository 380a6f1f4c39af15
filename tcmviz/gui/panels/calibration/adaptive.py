"""The adaptive level over time, and the error rate that it holds within its bound."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from tcmviz.gui.panels.calibration.base import AuditPanel, label_along, mark_promised_rate, rate_axis
from tcmviz.gui.panels.shared_axes import mark_events, time_axis, trials_on
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import adapted_level, counted, level, percent, round_up, score_text
from tcmviz.workbench.audit import Audit

if TYPE_CHECKING:
    from tcmviz.engine.adaptive import AdaptiveLevel

_STRETCHES = 200


class _AdaptivePanel(AuditPanel):
    has_remark = True

    def draw_audit(self, audit: Audit) -> None:
        if adaptive := audit.view.trace.adaptive:
            self.draw_adaptive(audit, adaptive)
        else:
            self.say_instead("The level is fixed at δ. “Adaptive level” is under Predictor, more.")

    def draw_adaptive(self, audit: Audit, adaptive: "AdaptiveLevel") -> None:
        raise NotImplementedError


def _outline(levels: Floats, axis: Axis, last: int) -> tuple[Ints, Floats]:
    """Choose the trials with the lowest and the highest level of each stretch, so that no swing is lost."""
    edges = trials_on(axis, last, _STRETCHES, first=1).tolist()
    extremes = [
        start + int(find(levels[start - 1 : stop]))
        for start, stop in pairwise(edges)
        for find in (np.ndarray.argmin, np.ndarray.argmax)
    ]
    trials = np.unique(np.array([*edges[:1], *extremes, *edges[-1:]], dtype=np.int64))
    return trials, levels[trials - 1]


class LevelPanel(_AdaptivePanel):
    key = "adaptive-level"
    title = "The adaptive level, δₜ"
    explanation = (
        "Each trial's region holds the labels whose p-value is above δₜ. The level starts at δ. A revealed "
        "label lowers it by γ·(1 − δ) if its region missed, and otherwise raises it by γ·δ. So the level "
        "falls, and the regions grow, while errors are too frequent.\nBelow 0 every region holds every label "
        "and cannot miss, so only labels that are already on their way can push the level further. It "
        "therefore stays above −γ·(L + 1), and likewise below 1 + γ·(L + 1). The bound on the error rate "
        "follows from that."
    )

    def draw_adaptive(self, audit: Audit, adaptive: "AdaptiveLevel") -> None:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.delta
        x_axis, path, (floor, ceiling) = time_axis(plot, view), view.trace.levels(delta), adaptive.limits()
        trials, levels = _outline(path, x_axis, view.scored)
        others = [
            (other, _outline(other.stats.trace.levels(delta), x_axis, other.scored))
            for other in audit.overlays
            if other.stats.trace.adaptive
        ]
        drawn = np.concatenate([[0, 1.2 * delta], levels, *(each for _, (_, each) in others)])
        top = round_up(1.1 * drawn.max())
        plot.begin(x_axis, Axis(-round_up(max(-1.1 * drawn.min(), top / 5)), top, "level", share))
        plot.boxes(x_axis.ends, (plot.y_axis.low, 0), look.uncertain, 0.14)
        mark_events(plot, view)
        for limit, name in ((floor, "never below"), (ceiling, "never above")):
            if plot.y_axis.low <= limit <= plot.y_axis.high:
                plot.horizontal(limit, look.muted, Stroke.THEORY, "bound")
                words = f"{name} {adapted_level(limit)}"
                plot.label(words, x_axis.at([0.02, 0.3, 0.6]), limit, look.muted, series="bound")
        for other, series in others:
            self.overlay_curve(other, *series, look.accent, "level")
        plot.curve(trials, levels, look.accent, Stroke.PLAIN, "level")
        mark_promised_rate(plot, delta)
        plot.label("below 0: every label", x_axis.at([0.98, 0.02, 0.5]), plot.y_axis.low, look.uncertain)
        late = f", with up to L = {counted(adaptive.most_waiting, 'label')} on the way"
        self.remark.say(
            f"Now {view.trace.level_at(view.scored, delta)}. The step is γ = {score_text(adaptive.step)}"
            f"{late if adaptive.most_waiting else ''}, so δₜ stays between {adapted_level(floor)} and "
            f"{adapted_level(ceiling)}."
        )


class AdaptiveBoundPanel(_AdaptivePanel):
    key = "adaptive-bound"
    title = "What it promises"
    explanation = (
        "The error rate so far, among the trials whose labels have been revealed. With N such labels, a step "
        "γ and at most L labels on their way at once, it is within (max(δ, 1 − δ) + γ·(L + 1)) / (γ·N) of δ. "
        "That is certain, and holds on any data, so the curve never leaves the shaded area.\nIt is a promise "
        "about that average alone: not about one trial, one stretch, one label, or the trials whose labels "
        "never come."
    )

    def draw_adaptive(self, audit: Audit, adaptive: "AdaptiveLevel") -> None:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.delta
        if not (known := int(adaptive.known[view.scored])):
            self.say_instead("No label has been revealed yet.")
            return
        x_axis, first = time_axis(plot, view), int(np.searchsorted(adaptive.known, 1))
        trials, ahead = (trials_on(x_axis, last, first=first) for last in (view.scored, len(view.trace)))
        rates, reach = adaptive.errors(delta, trials) / adaptive.known[trials], adaptive.bound(delta, ahead)
        # The first few labels swing from 0 to 1, and would flatten the rest.
        settled = rates[len(rates) // 8 :].max(initial=delta)
        plot.begin(x_axis, rate_axis(max(settled, delta + max(0.5 * delta, 1.5 * reach.min(initial=1)))))
        mark_events(plot, view)
        low, high = np.clip([delta - reach, delta + reach], 0, 1)
        plot.band(ahead, low, high, look.error, name="bound", series="theory")
        plot.curve(trials, rates, look.error, name="error rate")
        mark_promised_rate(plot, delta)
        if len(trials):
            label_along(plot, percent(rates[-1]), trials, rates, look.error, "error rate", bold=True)
            label_along(plot, "certain bound", ahead, high, look.muted, "theory")
        least, most = map(percent, adaptive.promised_range(delta, view.scored))
        self.remark.say(
            f"At δ = {level(delta)}, on any data, {least} to {most} of {counted(known, 'revealed label')} "
            "are missed."
        )
