"""Errors, uncertainty and region size, group by group."""

from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from tcmviz.analysis.band import joint_intervals, shares_of
from tcmviz.analysis.calibration.stats import GroupCounts
from tcmviz.analysis.groups import groups_of, has_column, usual_groupings
from tcmviz.analysis.listing import OutcomeFilter, TrialQuery
from tcmviz.analysis.placement import output_columns
from tcmviz.data.groups import Groups
from tcmviz.engine.stream import Stream
from tcmviz.gui.controls.bound import Choice, Entry
from tcmviz.gui.panels.calibration.base import (
    AuditPanel,
    draw_intervals,
    highest_worth_showing,
    mark_promised_rate,
    outcomes_in_words,
    row_axis,
    worst_in_words,
    worst_missed,
)
from tcmviz.gui.panels.panel import NO_MARK, MarkMeaning
from tcmviz.gui.panels.pins import symbol_of
from tcmviz.gui.plotting.axes import Axis, decimal, share
from tcmviz.gui.plotting.painting import GLYPHS
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import percent, round_up, shortened
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_MOST_OFFERED = 500
_HOW = "A column of numbers is cut into bins of about equally many rows. Click a bar to list its trials."


def _groups_shown(stream: Stream, wanted: str) -> Groups:
    """Group by the wanted column, or else by the first on offer that is not one of many probabilities."""
    if has_column(stream, wanted):
        return groups_of(stream, wanted)
    outputs = output_columns(stream)
    return groups_of(stream, next(name for name in usual_groupings(stream) if name not in outputs))


class _GroupsPanel(AuditPanel):
    """A horizontal bar for each group, with its name on the axis."""

    has_remark = True
    measured: ClassVar[str]
    lists: ClassVar[OutcomeFilter]

    def build(self) -> None:
        super().build()
        self.remark.set_lines(2)
        self.header.addStrut(self.look.px(29))  # As tall as with a list in it, so that the bars line up.

    def values(self, counts: GroupCounts) -> Floats:
        raise NotImplementedError

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        """Draw the bars, and return the sentences that stand above them."""
        raise NotImplementedError

    def draw_audit(self, audit: Audit) -> None:
        view = audit.view
        groups = _groups_shown(view.trace.stream, view.display.group)
        counts = audit.stats.by_group(groups, view.significance, view.scored)
        self.retitle(self.title.replace("group", shortened(groups.column, 24)))
        self.rows = worst_missed(self.plot, counts.errors, counts.trials)
        self.remark.set_lines(3 if self.rows.left_out else 2)
        self.remark.say(worst_in_words(self.rows, "groups") + self.draw_groups(audit, groups, counts), "ink")
        self._draw_pins(audit, groups)

        def about(x: float, y: float) -> MarkMeaning:
            shown, row = self.rows.labels, round(-y)
            if not 0 <= row < len(shown) or not counts.trials[group := shown[row]]:
                return NO_MARK
            name, trials = groups.names[group], int(counts.trials[group])
            words = outcomes_in_words(name, trials, int(counts.errors[group]), int(counts.uncertain[group]))
            words += f"\nmean size {counts.sizes[group] / trials:.2f}"
            return words, TrialQuery(self.lists, group=(groups.column, name))

        self.selector.offer(about)

    def begin(self, groups: Groups, x_axis: Axis) -> None:
        self.plot.begin(x_axis, row_axis(self.plot, groups.names, self.rows, shortened(groups.column, 30)))

    def draw_bars(self, values: Floats, colour: str, opacity: float = 0.55) -> None:
        values = values[self.rows.labels]
        seen = np.flatnonzero(~np.isnan(values))
        self.plot.boxes((0, values[seen]), (-seen - 0.36, -seen + 0.36), colour, opacity, self.measured)

    def mark_overall(self, value: float) -> None:
        self.plot.vertical(value, self.look.muted, series="overall")
        self.plot.label("overall", value, self.plot.y_axis.high, self.look.muted, series="overall")

    def _draw_pins(self, audit: Audit, groups: Groups) -> None:
        legend, places = [], -np.arange(len(self.rows.labels))
        for other in audit.overlays:
            theirs, symbol = _groups_shown(other.stats.trace.stream, groups.column), symbol_of(other.run)
            if (theirs.column, theirs.names) == (groups.column, groups.names):
                values = self.values(other.stats.by_group(theirs, audit.view.significance, other.scored))
                self.plot.points(
                    values[self.rows.labels],
                    places,
                    self.look.ink,
                    8,
                    symbol,
                    name=f"{self.measured}, {other.title}",
                )
                legend.append((GLYPHS[symbol], self.look.ink, shortened(other.title, 16)))
        self.legend.list_out(legend)

    def highest(self, groups: Groups, values: Floats | Ints) -> tuple[str, float]:
        group = int(np.nanargmax(values))
        ties = np.count_nonzero(values == values[group]) - 1
        name = shortened(groups.names[group], 20)
        return f"{name} and {ties} more" if ties else name, float(values[group])


class ErrorsByGroupPanel(_GroupsPanel):
    key = "errors-by-group"
    title = "Errors by group"
    measured, lists = "error rate", "errors"
    explanation = (
        "How often the region misses, for each value of a column, which need not be a feature. δ is promised "
        "over all trials, so a hard group is missed more often, and that is no fault of the TCM. The lines "
        "are approximate 95% intervals that hold for all groups at once, widened for a slow or lazy teacher. "
        f"A bar is dark if its interval lies above δ.\n{_HOW}"
    )

    def build(self) -> None:
        super().build()
        self.column = Choice(self.bridge, "Group by", "The column to group by", self._columns, self._choose)
        self.header.addWidget(self.column)

    def _columns(self) -> tuple[list[Entry], object] | None:
        if not (view := self.bridge.view):
            return None
        shown = _groups_shown(view.trace.stream, view.display.group).column
        outputs = output_columns(view.trace.stream)
        offered = [name for name in usual_groupings(view.trace.stream) if name not in outputs]
        names = dict.fromkeys([*offered[:_MOST_OFFERED], shown])
        return [(f"by {shortened(name, 40)}", name, "") for name in names], shown

    def _choose(self, name: str) -> None:
        display = replace(self.bench.display, group=name)
        for panel in (ErrorsByGroupPanel, UncertainByGroupPanel, SizeByGroupPanel):
            display = display.with_plot(panel.key, x=None, y=None)
        self.bench.display = display

    def draw(self, view: View) -> None:
        self.column.sync()
        self.column.setFixedWidth(self.look.px(130))
        super().draw(view)

    def values(self, counts: GroupCounts) -> Floats:
        return shares_of(counts.errors, counts.trials)

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        plot, look, view, delta = self.plot, self.look, audit.view, audit.view.significance
        inflation = float(view.run_counts.band.inflation(delta, view.scored))
        rates, (low, high) = self.values(counts), joint_intervals(counts.errors, counts.trials, inflation)
        reach = min(round_up(1.05 * highest_worth_showing(rates, high[counts.trials > 0], delta)), 1.04)
        self.begin(groups, Axis(0, reach, "error rate, with joint ≈95% intervals", share))
        self.draw_bars(np.where(low > delta, np.nan, rates), look.error, 0.4)
        self.draw_bars(np.where(low > delta, rates, np.nan), look.error, 0.9)
        shown = np.array(self.rows.labels)
        seen = np.flatnonzero(counts.trials[shown])
        draw_intervals(plot, -seen, low[shown[seen]], high[shown[seen]], lying=True)
        mark_promised_rate(plot, delta, lying=True)
        (worst, rate), (most, errors) = self.highest(groups, rates), self.highest(groups, counts.errors)
        above = int(np.count_nonzero(low > delta))
        words = f"Highest rate: {percent(rate)} ({worst}). Most errors: {errors:,.0f} ({most}). "
        clearly = (
            f"{above} of {np.count_nonzero(counts.trials):,} {'is' if above == 1 else 'are'}"
            if above
            else "None is"
        )
        wanted = view.display.group
        if wanted and not has_column(view.trace.stream, wanted):
            words = f"There is no column “{shortened(wanted, 24)}”. "
        elif not errors:
            words = ""
        return f"{words}{clearly} clearly above δ."


class UncertainByGroupPanel(_GroupsPanel):
    key = "uncertain-by-group"
    title = "Uncertain by group"
    measured, lists = "uncertain", "uncertain"
    explanation = f"The share of each group's regions that hold several labels.\n{_HOW}"

    def values(self, counts: GroupCounts) -> Floats:
        return shares_of(counts.uncertain, counts.trials)

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        shares, overall = self.values(counts), counts.uncertain.sum() / audit.view.scored
        name, highest = self.highest(groups, shares)
        self.begin(groups, Axis(0, min(round_up(1.05 * max(highest, 0.01)), 1.04), self.measured, share))
        self.draw_bars(shares, self.look.uncertain, 0.8)
        self.mark_overall(overall)
        return f"{percent(overall)} overall." + (f" Highest: {percent(highest)} ({name})." if highest else "")


class SizeByGroupPanel(_GroupsPanel):
    key = "size-by-group"
    title = "Size by group"
    measured, lists = "mean size", "all"
    explanation = f"The mean number of labels in each group's regions.\n{_HOW}"

    def values(self, counts: GroupCounts) -> Floats:
        return shares_of(counts.sizes, counts.trials)

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        sizes, overall = self.values(counts), counts.sizes.sum() / audit.view.scored
        name, highest = self.highest(groups, sizes)
        self.begin(groups, Axis(0, round_up(1.05 * max(highest, 1)), self.measured, decimal))
        self.draw_bars(sizes, self.look.muted)
        self.mark_overall(overall)
        return f"{overall:.2f} overall. Largest: {highest:.2f} ({name})."
