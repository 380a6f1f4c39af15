"""How many labels the regions hold, and how often those of each size are wrong."""

import numpy as np

from tcmviz.analysis.calibration.intervals import shares_of
from tcmviz.analysis.listing import OutcomeFilter, TrialQuery
from tcmviz.gui.panels.calibration.base import (
    ROOM_FOR_A_LABEL,
    AuditPanel,
    draw_intervals,
    highest_worth_showing,
    mark_promised_rate,
    rate_axis,
)
from tcmviz.gui.panels.panel import NO_MARK, MarkMeaning
from tcmviz.gui.panels.pins import symbol_of
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.painting import GLYPHS
from tcmviz.support.arrays import Ints
from tcmviz.text.wording import counted, percent, shortened
from tcmviz.workbench.audit import Audit


def _size_axis(trials: Ints) -> Axis:
    right = ROOM_FOR_A_LABEL * len(trials) - 0.4
    return Axis(-0.6, right, "labels in the region", whole, highest_tick=len(trials) - 1)


def _about_size(errors: Ints, trials: Ints, size: int, outcome: OutcomeFilter) -> MarkMeaning:
    if not 0 <= size < len(trials):
        return NO_MARK
    words = f"{counted(size, 'label')}: {counted(int(trials[size]), 'region')}, {errors[size]:,} wrong"
    return words, TrialQuery(outcome, size=size) if trials[size] else None


class RegionSizesPanel(AuditPanel):
    key = "region-sizes"
    title = "Region sizes"
    explanation = (
        "The share of the regions so far that hold 0, 1, 2, … labels. The papers count every region of "
        "several labels as uncertain, but two labels say far more than twenty. Equation (11) gives the same "
        "score to every label but one, so its regions tend to hold one label or all."
    )
    has_reading = True

    def draw_audit(self, audit: Audit) -> None:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.significance
        errors, trials = audit.stats.errors_by_size(delta, view.scored)
        others = [(other, other.stats.errors_by_size(delta, other.scored)[1]) for other in audit.overlays]
        highest = max(each.max() / max(each.sum(), 1) for each in (trials, *(counts for _, counts in others)))
        plot.begin(_size_axis(trials), rate_axis(highest, "share of trials"))
        sizes, shares = np.arange(len(trials)), trials / view.scored
        for part, colour in (
            (slice(1), look.empty),
            (slice(1, 2), look.muted),
            (slice(2, None), look.uncertain),
        ):
            plot.boxes((sizes[part] - 0.36, sizes[part] + 0.36), (0, shares[part]), colour, 0.8, "share")
        for other, counts in others:
            symbol, name = symbol_of(other.run), f"share, {other.title}"
            plot.points(np.arange(len(counts)), counts / max(counts.sum(), 1), look.ink, 9, symbol, name=name)
        self.legend.list_out(
            [(GLYPHS[symbol_of(o.run)], look.ink, shortened(o.title, 16)) for o, _ in others]
        )
        self.selector.offer(lambda x, y: _about_size(errors, trials, round(x), "all"))
        self.reading.say(f"The mean size is {sizes @ shares:.2f} of {len(trials) - 1} labels.", "ink")


class ErrorsBySizePanel(AuditPanel):
    key = "errors-by-size"
    title = "Errors by region size"
    explanation = (
        "How often the regions of each size miss the true label. Only the rate over all trials is promised: "
        "an empty region is always wrong, one of every label never is, and single labels can be wrong far "
        "more often than δ.\nThe lines are approximate 95% intervals, widened for a slow or lazy teacher."
    )
    has_reading = True

    def draw_audit(self, audit: Audit) -> None:
        plot, view, delta = self.plot, audit.view, audit.view.significance
        errors, trials = audit.stats.errors_by_size(delta, view.scored)
        rates, (low, high) = shares_of(errors, trials), audit.stats.interval(errors, trials, delta)
        seen = 1 + np.flatnonzero(trials[1:-1])
        highest = highest_worth_showing(rates[seen], high[seen], delta) if len(seen) else delta
        plot.begin(_size_axis(trials), rate_axis(highest))
        plot.boxes((seen - 0.36, seen + 0.36), (0, rates[seen]), self.look.error, 0.55, "error rate")
        draw_intervals(plot, seen, low[seen], high[seen])
        self.legend.list_out([("│", self.look.ink, "≈95% interval")])
        mark_promised_rate(plot, delta)
        self.selector.offer(lambda x, y: _about_size(errors, trials, round(x), "errors"))
        single = f"Single labels are wrong on {percent(rates[1])}. " if trials[1] else ""
        self.reading.say(f"{single}Empty regions always are, and full ones never.", "ink")
