"""Errors, uncertainty and region size, group by group."""

from functools import partial
from typing import ClassVar

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout, QWidget

from tcmviz.analysis.band import shares_of
from tcmviz.analysis.calibration.stats import CalibrationStats, GroupCounts
from tcmviz.analysis.groups import can_calibrate, groups_asked_for, groups_of, has_column, usual_groupings
from tcmviz.analysis.listing import OutcomeFilter, TrialQuery
from tcmviz.analysis.placement import output_columns
from tcmviz.data.groups import Groups
from tcmviz.engine.stream import Stream
from tcmviz.experiment import Experiment
from tcmviz.gui.controls.bound import Choice, Entry, Switch
from tcmviz.gui.controls.data import BY_GROUP, MOST_COLUMNS_OFFERED
from tcmviz.gui.panels.calibration.base import (
    draw_intervals,
    highest_worth_showing,
    mark_promised_rate,
    outcomes_in_words,
    row_axis,
    worst_in_words,
    worst_missed,
)
from tcmviz.gui.panels.calibration.twins import Twin, TwinPanel, by_group_twin, by_label_twin, highest_of
from tcmviz.gui.panels.panel import NO_MARK, MarkMeaning
from tcmviz.gui.plotting.axes import Axis, decimal, share
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import named, percent, round_up, shortened
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_HOW = "A column of numbers is cut into bins of about equally many rows. Click a bar to list its trials."


def _groups_shown(view: View) -> Groups:
    """Group by the column that was asked for, or else by the first that is not one of many probabilities."""
    stream = view.trace.stream
    return groups_asked_for(view.trace, view.display.group) or groups_of(stream, _offered(stream)[0])


def _offered(stream: Stream) -> list[str]:
    outputs = output_columns(stream)
    return [name for name in usual_groupings(stream) if name not in outputs]


def _twin(experiment: Experiment, stream: Stream, groups: Groups) -> Twin | None:
    """Return the run in which these groups are calibrated, or no longer are, if they can be."""
    if groups.place is None:
        return by_label_twin(experiment)
    return by_group_twin(experiment, groups.column) if can_calibrate(stream, groups) else None


class _GroupsPanel(TwinPanel):
    """A horizontal bar for each group, with its name on the axis."""

    measured: ClassVar[str]
    lists: ClassVar[OutcomeFilter]

    def build(self) -> None:
        row = QWidget()
        row.setFixedHeight(self.look.px(30))  # The same with controls or without, so that the bars line up.
        self.controls = QHBoxLayout(row)
        self.controls.setContentsMargins(0, 0, 0, 0)
        self.body.addWidget(row)
        super().build()
        self.remark.set_lines(2)

    def values(self, counts: GroupCounts) -> Floats:
        raise NotImplementedError

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        """Draw the bars, and return the sentences that stand above them."""
        raise NotImplementedError

    def draw_audit(self, audit: Audit) -> None:
        view = audit.view
        groups = _groups_shown(view)
        counts = audit.stats.by_group(groups, view.delta, view.scored)
        self.retitle(self.title.replace("group", shortened(groups.column, 24)))
        self.rows = worst_missed(self.plot, counts.errors, counts.trials)
        self.remark.set_lines(3 if self.rows.left_out else 2)
        self.twin = _twin(view.experiment, view.trace.stream, groups)
        self.others = self.other_runs(audit, self.twin, partial(self._values_of, groups, view.delta))
        self.remark.say(worst_in_words(self.rows, "groups") + self.draw_groups(audit, groups, counts), "ink")
        places = -np.arange(len(self.rows.labels))
        marks = self.mark_other_runs(self.others, self.rows.labels, places, self.measured, lying=True)
        own = [("■", self.look.faded(self.colour, 0.6), self.twin.own_name)] if self.twin else []
        self.legend.list_out([*own, *marks])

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

    @property
    def colour(self) -> str:
        return {"errors": self.look.error, "uncertain": self.look.uncertain}.get(self.lists, self.look.muted)

    def draw_bars(self, values: Floats, opacity: float = 0.55) -> None:
        values = values[self.rows.labels]
        seen = np.flatnonzero(~np.isnan(values))
        self.plot.boxes((0, values[seen]), (-seen - 0.36, -seen + 0.36), self.colour, opacity, self.measured)

    def mark_overall(self, value: float) -> None:
        self.plot.vertical(value, self.look.muted, series="overall")
        self.plot.label("overall", value, self.plot.y_axis.high, self.look.muted, series="overall")

    def _values_of(self, groups: Groups, delta: float, other: CalibrationStats, trial: int) -> Floats | None:
        if not has_column(other.trace.stream, groups.column):
            return None
        theirs = groups_of(other.trace.stream, groups.column)
        return self.values(other.by_group(theirs, delta, trial)) if theirs.names == groups.names else None

    def reach(self, least: float) -> float:
        """Return the end of an axis that shows this value, and those of the other runs."""
        return round_up(1.05 * highest_of(self.others, self.rows.labels, least))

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
        "over all trials, so a hard group is missed more often. Calibrating each group evens them out. Rings "
        "show the same run with that switch the other way.\nThe lines "
        "are approximate 95% intervals that hold for all groups at once, widened for a slow or lazy teacher. "
        f"A bar is dark if its interval lies above δ.\n{_HOW}"
    )

    def build(self) -> None:
        super().build()
        self.column = Choice(self.bridge, "Group by", "The column to group by", self._columns, self._choose)
        self.switch = Switch(
            self.bridge, "Calibrate each group", BY_GROUP, self._is_calibrated, self._calibrate
        )
        self.controls.addWidget(self.column)
        self.controls.addWidget(self.switch, 1)

    def _columns(self) -> tuple[list[Entry], object] | None:
        if not (view := self.bridge.view):
            return None
        shown = _groups_shown(view).column
        names = dict.fromkeys([*_offered(view.trace.stream)[:MOST_COLUMNS_OFFERED], shown])
        return [(f"by {shortened(name, 40)}", name, "") for name in names], shown

    def _wanted_twin(self) -> Twin | None:
        view, wanted = self.bridge.view, self.bench.wanted
        if not view or view.experiment.source.facts != wanted.source.facts:
            return None
        return _twin(wanted, view.trace.stream, _groups_shown(view))

    def _is_calibrated(self) -> bool | None:
        twin = self._wanted_twin()
        return twin.is_on if twin else None

    def _calibrate(self, on: bool) -> None:
        if (view := self.bridge.view) and (twin := self._wanted_twin()) and twin.is_on != on:
            # The page must stay on this column once the run no longer names it.
            self.bench.display = replace(self.bench.display, group=_groups_shown(view).column)
            self.bench.change(twin.experiment)

    def _choose(self, name: str) -> None:
        display = replace(self.bench.display, group=name)
        for panel in (ErrorsByGroupPanel, UncertainByGroupPanel, SizeByGroupPanel):
            display = display.with_plot(panel.key, x=None, y=None)
        self.bench.display = display

    def draw(self, view: View) -> None:
        self.column.sync()
        self.switch.setEnabled(self.switch.sync())
        self.column.setFixedWidth(self.look.px(130))
        super().draw(view)

    def values(self, counts: GroupCounts) -> Floats:
        return shares_of(counts.errors, counts.trials)

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        plot, view, delta = self.plot, audit.view, audit.view.delta
        rates = self.values(counts)
        low, high = audit.stats.joint_intervals(counts.errors, counts.trials, delta)
        reach = min(self.reach(highest_worth_showing(rates, high[counts.trials > 0], delta)), 1.04)
        self.begin(groups, Axis(0, reach, "error rate, with joint ≈95% intervals", share))
        self.draw_bars(np.where(low > delta, np.nan, rates), 0.4)
        self.draw_bars(np.where(low > delta, rates, np.nan), 0.9)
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
            words = f"There is no column {named(wanted)}. "
        elif not errors:
            words = ""
        return f"{words}{clearly} clearly above δ."


class UncertainByGroupPanel(_GroupsPanel):
    key = "uncertain-by-group"
    title = "Uncertain by group"
    measured, lists = "uncertain", "uncertain"
    explanation = (
        "The share of each group's regions that hold several labels. To miss a hard group no more often than "
        "δ, the TCM must keep more labels in its regions. That is the price of calibrating each group. Rings "
        f"show the same run with that switch the other way.\n{_HOW}"
    )

    def values(self, counts: GroupCounts) -> Floats:
        return shares_of(counts.uncertain, counts.trials)

    def draw_groups(self, audit: Audit, groups: Groups, counts: GroupCounts) -> str:
        shares, overall = self.values(counts), counts.uncertain.sum() / audit.view.scored
        name, highest = self.highest(groups, shares)
        self.begin(groups, Axis(0, min(self.reach(max(highest, 0.01)), 1.04), self.measured, share))
        self.draw_bars(shares, 0.8)
        self.mark_overall(overall)
        in_all = self.price_in_uncertainty(audit, self.twin) if self.twin else percent(overall)
        return f"In all: {in_all}." + (f" Highest: {percent(highest)} ({name})." if highest else "")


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
        self.begin(groups, Axis(0, self.reach(max(highest, 1)), self.measured, decimal))
        self.draw_bars(sizes)
        self.mark_overall(overall)
        delta, trial = audit.view.delta, audit.view.scored

        def mean_size(stats: CalibrationStats) -> str:
            return f"{stats.by_group(groups, delta, trial).sizes.sum() / trial:.2f}"

        in_all = self.before_and_after(audit, self.twin, mean_size) if self.twin else f"{overall:.2f}"
        return f"In all: {in_all}. Largest: {highest:.2f} ({name})."
