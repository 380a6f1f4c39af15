"""Errors label by label, what it costs to even them out, and errors by part of the object space."""

from functools import partial
from typing import ClassVar

import numpy as np

from tcmviz.analysis.band import shares_of
from tcmviz.analysis.calibration.stats import CalibrationStats, OutcomeTable
from tcmviz.analysis.listing import OutcomeFilter, TrialQuery
from tcmviz.analysis.placement import Parts, placement_of
from tcmviz.gui.controls.predictor import by_label_switch
from tcmviz.gui.panels.calibration.base import (
    ROOM_FOR_A_LABEL,
    AuditPanel,
    draw_intervals,
    highest_worth_showing,
    mark_promised_rate,
    outcomes_in_words,
    rate_axis,
    row_axis,
    worst_in_words,
    worst_missed,
)
from tcmviz.gui.panels.calibration.twins import TwinPanel, by_label_twin, highest_of
from tcmviz.gui.panels.examples.scene import dots_by_label
from tcmviz.gui.panels.panel import NO_MARK, MarkMeaning
from tcmviz.gui.plotting.axes import Axis
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.abbreviation import MANY_LABELS, ShownLabels, short_names
from tcmviz.text.wording import counted, percent, shortened
from tcmviz.theory.promises import promise_to_labels
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_MOST_DOTS = 600
_TRIALS_FOR_A_RATE = 10


class _ByLabelPanel(TwinPanel):
    """A bar for each label, with rings for the same run with the by-label switch the other way."""

    measured: ClassVar[str]
    lists: ClassVar[OutcomeFilter]
    room: ClassVar[float] = 1

    def draw(self, view: View) -> None:
        self.remark.set_lines(3 if len(view.trace.label_names) > MANY_LABELS else 1)
        self.body.activate()
        super().draw(view)

    def rates(self, table: OutcomeTable) -> Floats:
        raise NotImplementedError

    def draw_bars(
        self, audit: Audit, table: OutcomeTable, colour: str, tops: Floats | None = None
    ) -> ShownLabels:
        """Draw the bars, and return the labels that have one. The axis leaves room for `tops`, if given.

        A few labels stand side by side. Of many, the worst missed lie one under another, beside their names.
        """
        plot, view, names = self.plot, audit.view, audit.view.trace.label_names
        chosen = worst_missed(plot, table.errors, table.trials)
        shown, lying = chosen.labels, len(names) > MANY_LABELS
        twin = by_label_twin(view.experiment)
        rates, others = self.rates(table)[shown], self.other_runs(audit, twin, partial(self._rates_of, view))
        highest = highest_of(others, shown, np.fmax.reduce(rates, initial=0.01))
        if tops is not None:
            highest = max(highest, highest_worth_showing(rates, tops[shown], view.delta))
        places = np.arange(len(shown)) * (-1 if lying else 1)
        if lying:
            plot.begin(rate_axis(highest, self.measured), row_axis(plot, names, chosen, "true label"))
        else:
            ticks = tuple(enumerate(short_names(names, max(60 // len(names), 5))))
            x_axis = Axis(-0.6, self.room * len(names) - 0.4, "true label", ticks)
            plot.begin(x_axis, rate_axis(highest, self.measured))
        seen = table.trials[shown] > 0
        sides, lengths = (places[seen] - 0.36, places[seen] + 0.36), (0, rates[seen])
        plot.boxes(lengths if lying else sides, sides if lying else lengths, colour, 0.55, self.measured)
        marks = self.mark_other_runs(others, shown, places, self.measured, lying=lying)
        self.legend.list_out([("■", self.look.faded(colour, 0.55), twin.own_name), *marks])

        def about(x: float, y: float) -> MarkMeaning:
            place = round(-y if lying else x)
            return (
                _about_label(names, table, shown[place], self.lists) if 0 <= place < len(shown) else NO_MARK
            )

        self.selector.offer(about)
        return chosen

    def _rates_of(self, view: View, other: CalibrationStats, trial: int) -> Floats | None:
        is_alike = other.trace.label_names == view.trace.label_names
        return self.rates(other.outcomes(view.delta, trial)) if is_alike else None


def _about_label(
    names: tuple[str, ...], table: OutcomeTable, label: int, outcome: OutcomeFilter
) -> MarkMeaning:
    if not table.trials[label]:
        return NO_MARK
    trials, errors, uncertain = (int(each[label]) for each in (table.trials, table.errors, table.uncertain))
    return outcomes_in_words(names[label], trials, errors, uncertain), TrialQuery(outcome, names[label])


class ErrorsByLabelPanel(_ByLabelPanel):
    key = "errors-by-label"
    title = "Errors by label"
    measured, lists = "error rate", "errors"
    room = ROOM_FOR_A_LABEL
    explanation = (
        "How often each true label is left out of the region. The ordinary TCM promises δ only over all "
        "labels together, so hard labels are missed more often and easy ones less: that is no fault. "
        "Calibrating each label evens them out. Rings show the same run with that switch the other way.\n"
        "The lines are approximate 95% intervals, widened for a slow or lazy teacher. Of many labels, those "
        "whose intervals start highest are shown, and the intervals hold for all labels at once."
    )

    def rates(self, table: OutcomeTable) -> Floats:
        return shares_of(table.errors, table.trials)

    def draw_audit(self, audit: Audit) -> None:
        view, delta = audit.view, audit.view.delta
        table = audit.stats.outcomes(delta, view.scored)
        lying = len(table.trials) > MANY_LABELS
        # Of many labels, some look bad by chance, and those are the very ones that are shown.
        intervals = audit.stats.joint_intervals if lying else audit.stats.interval
        low, high = intervals(table.errors, table.trials, delta)
        chosen = self.draw_bars(audit, table, self.look.error, high)
        seen = np.flatnonzero(table.trials[chosen.labels])
        low, high = low[chosen.labels][seen], high[chosen.labels][seen]
        draw_intervals(self.plot, -seen if lying else seen, low, high, lying=lying)
        mark_promised_rate(self.plot, delta, lying=lying)
        promised = promise_to_labels(view.experiment)
        lines = "joint ≈95% intervals" if lying else "≈95% intervals"
        self.remark.say(
            f"{worst_in_words(chosen, 'labels')}δ is promised {promised}. Lines are {lines}.", "muted"
        )


class UncertainByLabelPanel(_ByLabelPanel):
    key = "uncertain-by-label"
    title = "Uncertainty: the price"
    measured, lists = "uncertain", "uncertain"
    explanation = (
        "The share of regions with several labels, for each true label. To miss a hard label no more often "
        "than δ, the TCM must keep it in more regions, so calibrating each label usually makes more of them "
        "uncertain. Rings show the same run with the switch the other way."
    )

    def build(self) -> None:
        self.switch = by_label_switch(self.bridge)
        self.body.addWidget(self.switch)
        super().build()

    def rates(self, table: OutcomeTable) -> Floats:
        return shares_of(table.uncertain, table.trials)

    def draw(self, view: View) -> None:
        self.switch.sync()
        super().draw(view)

    def draw_audit(self, audit: Audit) -> None:
        view = audit.view
        table = audit.stats.outcomes(view.delta, view.scored)
        chosen = self.draw_bars(audit, table, self.look.uncertain)
        overall = (
            f"Uncertain regions in all: {self.price_in_uncertainty(audit, by_label_twin(view.experiment))}."
        )
        self.remark.say(worst_in_words(chosen, "labels") + overall, "ink")


class ErrorsByPartPanel(AuditPanel):
    key = "errors-by-part"
    title = "Errors by part of the object space"
    explanation = (
        "No TCM promises δ in each part of the space: errors gather where labels mix, and that is no fault. "
        "One feature, or the largest of a model's many probabilities, is cut into slices with equally many "
        "objects, each with an approximate 95% interval "
        "that allows for the teacher. Several features are shown as a grid over the plane, or over two "
        "principal components, with a dot for each recent object. A cell is red where its interval lies "
        f"above δ and blue where below, and has no number until it has {_TRIALS_FOR_A_RATE} trials."
    )

    def draw_audit(self, audit: Audit) -> None:
        view, parts = audit.view, audit.stats.parts()
        errors, trials = audit.stats.errors_by_part(parts, view.delta, view.scored)
        draw = self._draw_slices if len(parts.edges) == 1 else self._draw_grid
        draw(audit, parts, errors, trials)

    def _draw_slices(self, audit: Audit, parts: Parts, errors: Ints, trials: Ints) -> None:
        """Draw the slices equally wide, so that a far outlier does not squeeze the rest."""
        plot, look, delta = self.plot, self.look, audit.view.delta
        rates, (low, high) = shares_of(errors, trials), audit.stats.interval(errors, trials, delta)
        ticks = tuple(enumerate(_edge_texts(parts.edges[0])))
        x_axis = Axis(
            0, ROOM_FOR_A_LABEL * len(trials), f"{shortened(parts.axis_names[0], 30)}, in slices", ticks
        )
        plot.begin(x_axis, rate_axis(highest_worth_showing(rates, high, delta)))
        seen = np.flatnonzero(trials)
        plot.boxes((seen + 0.03, seen + 0.97), (0, rates[seen]), look.error, 0.55, "error rate")
        draw_intervals(plot, seen + 0.5, low[seen], high[seen])
        mark_promised_rate(plot, delta)
        self.legend.list_out([("│", look.ink, "≈95% interval; δ is not promised for each part")])
        self.selector.offer(lambda x, y: _about_part(errors, trials, (int(np.floor(x)),)))

    def _draw_grid(self, audit: Audit, parts: Parts, errors: Ints, trials: Ints) -> None:
        plot, look, delta = self.plot, self.look, audit.view.delta
        rates, (low, high) = shares_of(errors, trials), audit.stats.interval(errors, trials, delta)
        across, up = parts.edges
        titles = (shortened(name, 22) for name in parts.axis_names)
        plot.begin(
            *(Axis(edges[0], edges[-1], title) for edges, title in zip(parts.edges, titles, strict=True))
        )
        enough = trials >= _TRIALS_FOR_A_RATE
        above, below = enough & (low > delta), enough & (high < delta)
        kinds = (
            (above, look.error, "above δ"),
            ((trials > 0) & ~above & ~below, look.faint, "could be δ"),
            (below, look.accent, "below δ"),
        )
        for cells, colour, name in kinds:
            column, row = np.nonzero(cells)
            plot.boxes((across[column], across[column + 1]), (up[row], up[row + 1]), colour, 0.25, name)
        self.legend.list_out([("■", look.faded(colour, 0.4), name) for _, colour, name in kinds])
        self._draw_objects(audit.view)
        for column, row in np.argwhere(enough):
            x, y = across[column : column + 2].mean(), up[row : row + 2].mean()
            words = percent(rates[column, row], int(rates[column, row] < 0.1))
            plot.text(words, x, y, look.ink, bold=bool(above[column, row]))
        self.selector.offer(
            lambda x, y: _about_part(
                errors, trials, (int(np.searchsorted(across, x)) - 1, int(np.searchsorted(up, y)) - 1)
            )
        )

    def _draw_objects(self, view: View) -> None:
        recent = slice(max(view.scored - _MOST_DOTS, 0), view.scored)
        x, y = placement_of(view.trace.stream).positions[recent].T
        dots_by_label(self.plot, x, y, view.trace.labels[recent], 4.5, 0.35)


def _edge_texts(edges: Floats) -> list[str]:
    """Write the edges of slices, rounded to a tenth of the narrowest slice or finer."""
    widths = np.diff(edges)
    decimals = 1 - int(np.floor(np.log10(widths[widths > 0].min())))
    return [f"{round(edge, decimals) + 0:,.12g}".replace("-", "−") for edge in edges.tolist()]


def _about_part(errors: Ints, trials: Ints, part: tuple[int, ...]) -> MarkMeaning:
    if not all(0 <= index < size for index, size in zip(part, trials.shape, strict=True)) or not trials[part]:
        return NO_MARK
    share = percent(errors[part] / trials[part])
    words = f"{counted(int(errors[part]), 'error')} in {counted(int(trials[part]), 'trial')} ({share})"
    return words, TrialQuery("errors", part=int(np.ravel_multi_index(part, trials.shape)))
