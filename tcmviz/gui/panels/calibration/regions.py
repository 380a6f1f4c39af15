"""The kinds of region at every δ, and what becomes of them when one label must be named."""

import numpy as np

from tcmviz.gui.panels.calibration.base import AuditPanel, label_along
from tcmviz.gui.panels.overlays import draw_overlay
from tcmviz.gui.panels.significance_axis import (
    make_draggable,
    mark_significance,
    significance_axis,
    visible_levels,
)
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import percent
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View


class _SharesPanel(AuditPanel):
    has_reading = True

    def build(self) -> None:
        super().build()
        make_draggable(self.plot, self.bridge)

    def begin(self, view: View) -> tuple[Ints, Floats]:
        self.plot.begin(significance_axis(self.plot, view), Axis(0, 1, "share of trials", share))
        return visible_levels(self.plot.x_axis)


class RegionSharesPanel(_SharesPanel):
    key = "region-shares"
    title = "Kinds of region at every δ"
    explanation = (
        "The shares of the regions so far that hold several labels (uncertain), one label, or none (empty), "
        "stacked to 100%. A larger δ allows more errors and so gives smaller regions. An empty region is "
        "always an error: it says that no label would be typical.\nDrag anywhere to move δ."
    )

    def draw_audit(self, audit: Audit) -> None:
        plot, look, view = self.plot, self.look, audit.view
        positions, levels = self.begin(view)
        shares = view.run_counts.shares(view.scored)
        several, not_empty = shares.uncertain[positions], 1 - shares.empty[positions]
        mark_significance(plot, view)
        for name, low, high, colour in (
            ("several labels", np.zeros(len(levels)), several, look.uncertain),
            ("one label", several, not_empty, look.label(0)),
            ("empty", not_empty, np.ones(len(levels)), look.empty),
        ):
            plot.band(levels, low, high, colour, 0.15 if name == "one label" else 0.4, name)
            widest = np.argsort(-(high - low) * np.sin(np.pi * levels / levels[-1]))[:15:5]
            if (high - low)[widest[0]] > 0.01:
                plot.label(name, levels[widest], (low + high)[widest] / 2, colour, bold=True, series=name)
        for other in audit.overlays:
            others = other.stats.run_counts.shares(other.scored)
            self.overlay_curve(other, levels, others.uncertain[positions], look.uncertain, "several labels")
            draw_overlay(plot, other.run, levels, 1 - others.empty[positions], look.empty, "not empty")
        uncertain, empty = (
            each.at(view.scored) / view.scored for each in (view.counts.uncertain, view.counts.empty)
        )
        single = max(1 - uncertain - empty, 0)
        self.reading.say(
            f"{percent(uncertain)} several, {percent(single)} one label, {percent(empty)} empty.", "ink"
        )


class ForcedChoicePanel(_SharesPanel):
    key = "forced-choice"
    title = "Name one label, or abstain"
    explanation = (
        "The Remark of §2 turns the TCM into a predictor that must name one label or abstain. It abstains "
        "where the region has several labels, and names a random label where it is empty. Abstaining is "
        "never an error and a guess may be lucky, so its error rate is at most δ in the long run.\n"
        "Drag anywhere to move δ."
    )

    def draw_audit(self, audit: Audit) -> None:
        plot, look, view = self.plot, self.look, audit.view
        positions, levels = self.begin(view)
        mark_significance(plot, view)
        plot.straight(0, 1, look.error, name="δ", series="errors/theory")
        abstains = view.run_counts.shares(view.scored).uncertain[positions]
        errs = audit.stats.forced.error_shares(view.scored)[positions]
        early = np.argsort(np.abs(abstains - 0.4))[:20:4]
        plot.label(
            "abstains", levels[early], abstains[early], look.uncertain, bold=True, series="abstentions"
        )
        label_along(plot, "names a wrong label", levels, errs, look.error, "errors", bold=True)
        label_along(plot, "δ", levels, levels, look.error, "errors/theory")
        for other in audit.overlays:
            others = other.stats.run_counts.shares(other.scored).uncertain[positions]
            self.overlay_curve(other, levels, others, look.uncertain, "abstentions", under="abstentions")
            others = other.stats.forced.error_shares(other.scored)[positions]
            draw_overlay(plot, other.run, levels, others, look.error, "errors", under="errors")
        plot.curve(levels, abstains, look.uncertain, name="abstentions")
        plot.curve(levels, errs, look.error, name="errors")
        abstained, wrong = (
            percent(each.at(view.scored) / view.scored)
            for each in (view.counts.uncertain, audit.stats.forced_errors(view.significance))
        )
        guesses = view.counts.empty.at(view.scored)
        counting = ", guessing where Γ is empty" if guesses else ""
        self.reading.say(f"Abstains on {abstained}; wrong on {wrong}{counting}.", "ink")
