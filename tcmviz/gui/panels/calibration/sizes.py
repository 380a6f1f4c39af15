"""How many labels the regions hold, and how often those of each size are wrong."""

import numpy as np

from tcmviz.analysis.band import shares_of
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
from tcmviz.text.abbreviation import MANY_LABELS
from tcmviz.text.wording import counted, percent, shortened
from tcmviz.workbench.audit import Audit

_STARTS_OF_RANGES = (0, 1, 2, 3, 6, 21, 100)


class _SizeBars:
    """The sizes that each bar stands for: one each or, with many labels, a range."""

    def __init__(self, label_count: int) -> None:
        self._in_ranges = label_count > MANY_LABELS
        starts = [start for start in _STARTS_OF_RANGES if start < label_count]
        self._starts = [*(starts if self._in_ranges else range(label_count)), label_count]
        self._ends = [*(start - 1 for start in self._starts[1:]), label_count]

    def totals(self, by_size: Ints) -> Ints:
        """Add up a count for each size to one for each bar. A pinned run may have other labels."""
        bars = np.searchsorted(self._starts, np.arange(len(by_size)), side="right") - 1
        return np.bincount(bars, by_size, len(self._starts)).astype(np.int64)

    def _name(self, bar: int) -> str:
        start, end = self._starts[bar], self._ends[bar]
        if self._in_ranges and bar >= len(self._starts) - 2:
            return "all" if start == self._starts[-1] else f"{start}+"
        return str(start) if start == end else f"{start}–{end}"

    def axis(self, trials: Ints) -> Axis:
        """Return the x axis. Of ranges it shows only those up to the largest region so far."""
        count = max(int(np.flatnonzero(trials)[-1]) + 1, 4) if self._in_ranges else len(trials)
        ticks = tuple((bar, self._name(bar)) for bar in range(count)) if self._in_ranges else whole
        return Axis(
            -0.6, ROOM_FOR_A_LABEL * count - 0.4, "labels in the region", ticks, highest_tick=count - 1
        )

    def about(self, errors: Ints, trials: Ints, bar: int, outcome: OutcomeFilter) -> MarkMeaning:
        if not 0 <= bar < len(trials):
            return NO_MARK
        start, end = self._starts[bar], self._ends[bar]
        sizes = counted(start, "label") if start == end else f"{start} to {end} labels"
        words = f"{sizes}: {counted(int(trials[bar]), 'region')}, {errors[bar]:,} wrong"
        query = TrialQuery(outcome, size=start, largest_size=None if start == end else end)
        return words, query if trials[bar] else None


class RegionSizesPanel(AuditPanel):
    key = "region-sizes"
    title = "Region sizes"
    explanation = (
        "The share of the regions so far that hold 0, 1, 2, … labels. The papers count every region of "
        "several labels as uncertain, but two labels say far more than twenty. Equation (11) gives the same "
        "score to every label but one, so its regions tend to hold one label or all."
    )
    has_remark = True

    def draw_audit(self, audit: Audit) -> None:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.delta
        label_count = len(view.trace.label_names)
        bars = _SizeBars(label_count)
        errors, trials = map(bars.totals, audit.stats.errors_by_size(delta, view.scored))
        others = [
            (other, bars.totals(other.stats.errors_by_size(delta, other.scored)[1]))
            for other in audit.overlays
        ]
        highest = max(each.max() / max(each.sum(), 1) for each in (trials, *(counts for _, counts in others)))
        plot.begin(bars.axis(trials), rate_axis(highest, "share of trials"))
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
        self.selector.offer(lambda x, y: bars.about(errors, trials, round(x), "all"))
        mean = view.run_counts.mean_size(delta, view.scored)
        self.remark.say(f"The mean size is {mean:.2f} of {label_count:,} labels.", "ink")


class ErrorsBySizePanel(AuditPanel):
    key = "errors-by-size"
    title = "Errors by region size"
    explanation = (
        "How often the regions of each size miss the true label. Only the rate over all trials is promised: "
        "an empty region is always wrong, one of every label never is, and single labels can be wrong far "
        "more often than δ.\nThe lines are approximate 95% intervals, widened for a slow or lazy teacher."
    )
    has_remark = True

    def draw_audit(self, audit: Audit) -> None:
        plot, view, delta = self.plot, audit.view, audit.view.delta
        bars = _SizeBars(len(view.trace.label_names))
        errors, trials = map(bars.totals, audit.stats.errors_by_size(delta, view.scored))
        rates, (low, high) = shares_of(errors, trials), audit.stats.interval(errors, trials, delta)
        seen = 1 + np.flatnonzero(trials[1:-1])
        highest = highest_worth_showing(rates[seen], high[seen], delta) if len(seen) else delta
        plot.begin(bars.axis(trials), rate_axis(highest))
        plot.boxes((seen - 0.36, seen + 0.36), (0, rates[seen]), self.look.error, 0.55, "error rate")
        draw_intervals(plot, seen, low[seen], high[seen])
        self.legend.list_out([("│", self.look.ink, "≈95% interval")])
        mark_promised_rate(plot, delta)
        self.selector.offer(lambda x, y: bars.about(errors, trials, round(x), "errors"))
        single = f"Single labels are wrong on {percent(rates[1])}. " if trials[1] else ""
        self.remark.say(f"{single}Empty regions are always wrong, and full ones never.", "ink")
