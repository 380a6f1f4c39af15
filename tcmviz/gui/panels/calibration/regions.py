"""The kinds of region: at every δ, when one label must be named, and in a table against the true label."""

import numpy as np

from tcmviz.analysis.calibration.stats import OutcomeTable
from tcmviz.analysis.listing import OutcomeFilter, TrialQuery
from tcmviz.gui import theme
from tcmviz.gui.panels.calibration.base import AuditPanel, label_along, worst_in_words, worst_missed
from tcmviz.gui.panels.panel import NO_MARK, MarkMeaning
from tcmviz.gui.panels.pins import draw_overlay
from tcmviz.gui.panels.shared_axes import delta_axis, make_draggable, mark_delta, visible_levels
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.abbreviation import MANY_LABELS, short_names
from tcmviz.text.wording import counted, percent, shortened
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_OTHER_REGIONS = ("several,\nright", "several,\nwrong", "empty")
_SIZES = (theme.SMALL, 10.5, 9)


class _SharesPanel(AuditPanel):
    has_remark = True

    def build(self) -> None:
        super().build()
        make_draggable(self.plot, self.bridge)

    def begin(self, view: View) -> tuple[Ints, Floats]:
        self.plot.begin(delta_axis(self.plot, view), Axis(0, 1, "share of trials", share))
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
        mark_delta(plot, view)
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
        self.remark.say(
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
        mark_delta(plot, view)
        plot.straight(0, 1, look.error, name="δ", series="errors/theory")
        abstains = view.run_counts.shares(view.scored).uncertain[positions]
        errs = audit.stats.forced.error_shares(view.scored)[positions]
        early = np.argsort(np.abs(abstains - 0.4))[:20:4]
        plot.label(
            "abstains", levels[early], abstains[early], look.uncertain, bold=True, series="abstentions"
        )
        label_along(plot, "names a wrong label", levels, errs, look.error, "errors", bold=True)
        label_along(plot, "level δ", levels, levels, look.error, "errors/theory")
        for other in audit.overlays:
            others = other.stats.run_counts.shares(other.scored).uncertain[positions]
            self.overlay_curve(other, levels, others, look.uncertain, "abstentions", under="abstentions")
            others = other.stats.forced.error_shares(other.scored)[positions]
            draw_overlay(plot, other.run, levels, others, look.error, "errors", under="errors")
        plot.curve(levels, abstains, look.uncertain, name="abstentions")
        plot.curve(levels, errs, look.error, name="errors")
        abstained, wrong = (
            percent(each.at(view.scored) / view.scored)
            for each in (view.counts.uncertain, audit.stats.forced_errors(view.delta))
        )
        guesses = view.counts.empty.at(view.scored)
        counting = ", guessing where it is empty" if guesses else ""
        self.remark.say(f"Abstains on {abstained}; wrong on {wrong}{counting}.", "ink")


def _headings(table: OutcomeTable, names: tuple[str, ...], letters: int) -> list[str]:
    if not table.names_singles:
        return ["one label,\nright", "one label,\nwrong", *_OTHER_REGIONS]
    return [*(f"{{{name}}}" for name in short_names(names, letters)), *_OTHER_REGIONS]


class RegionTablePanel(AuditPanel):
    key = "region-table"
    title = "True label against region"
    explanation = (
        "A row for each true label, and a column for each kind of region: one label, several labels with or "
        "without the true one, or none. Numbers count trials, and a bar shows a cell's share of its row. "
        "Red cells are errors. With more than ten labels, regions of one label are only right or wrong.\n"
        "Point at a cell to read it, and click to list its trials."
    )

    def draw_audit(self, audit: Audit) -> None:
        plot, look, view = self.plot, self.look, audit.view
        table, names = audit.stats.outcomes(view.delta, view.scored), view.trace.label_names
        self.remark.setVisible(len(names) > MANY_LABELS)
        self.body.activate()
        chosen = worst_missed(plot, table.errors, table.trials, spare_lines=4)
        self.remark.say(worst_in_words(chosen, "labels"), "muted")
        short, table = plot.axis_names(names), table.of_labels(chosen.labels)
        names = tuple(names[label] for label in chosen.labels)
        rows, columns = table.counts.shape
        widths = np.append(np.ones(columns - 3), np.full(3, max(1, columns / 8)))
        edges = np.append(0, np.cumsum(widths))
        y_ticks = tuple((rows - 0.5 - row, short[label]) for row, label in enumerate(chosen.labels))
        heading = rows * 2.3 * plot.text_size("0")[1] / max(plot.height() - 3 * plot.text_size("0")[1], 30)
        plot.begin(Axis(0, edges[-1], ticks=None), Axis(0, rows + heading, "true label", y_ticks))
        self.legend.list_out([("■", look.faded(look.error, 0.5), "error")])
        headings = [words.replace("\n", " ") for words in _headings(table, names, 60)]
        self._draw_cells(table, edges, headings)
        self._write_headings(table, names, edges, rows + heading / 2)
        self._write_counts(table, edges)
        self.selector.offer(
            lambda x, y: _about_cell(
                table, names, headings, rows - 1 - int(np.floor(y)), int(np.searchsorted(edges, x)) - 1
            )
        )

    def _draw_cells(self, table: OutcomeTable, edges: Floats, headings: list[str]) -> None:
        plot, look, is_error = self.plot, self.look, table.is_error
        bottoms = np.arange(len(table.counts))[::-1]
        shares = table.counts / np.maximum(table.trials, 1)[:, None]
        down, across = np.nonzero(is_error & (table.counts > 0))
        plot.boxes((edges[across], edges[across + 1]), (bottoms[down], bottoms[down] + 1), look.error, 0.12)
        for column, name in enumerate(headings):
            left, width = edges[column], edges[column + 1] - edges[column]
            right_colour = look.uncertain if column == len(headings) - 3 else look.label(0)
            for rows, colour in ((is_error[:, column], look.error), (~is_error[:, column], right_colour)):
                bars = (left, left + width * shares[rows, column])
                plot.boxes(bars, (bottoms[rows], bottoms[rows] + 1), colour, 0.4, name)
            plot.vertical(left, look.rule, Stroke.THIN)
        for top in range(len(bottoms), 0, -1) if table.names_singles else [len(bottoms)]:
            plot.horizontal(top, look.rule, Stroke.THIN)

    def _fitting_size(self, texts: list[str], width: float, height: float) -> float | None:
        """Return the largest type in which the texts fit a cell, whose size is in the plot's units."""
        plot = self.plot
        cell = plot.frame.point(width, 0) - plot.frame.point(0, height)
        room = (cell.x() - 1, cell.y() + 2)
        return next(
            (size for size in _SIZES if (np.array([plot.text_size(t, size) for t in texts]) <= room).all()),
            None,
        )

    def _write_headings(self, table: OutcomeTable, names: tuple[str, ...], edges: Floats, y: float) -> None:
        choices = [_headings(table, names, letters) for letters in (16, 10, 6, 4, 3)]
        for column, texts in enumerate(zip(*choices, strict=True)):
            left, right = edges[column : column + 2]
            fits = ((text, self._fitting_size([text], right - left, np.inf)) for text in texts)
            text, size = next((each for each in fits if each[1]), (texts[-1], None))
            self.plot.text(text, (left + right) / 2, y, self.look.muted, size=size or _SIZES[-1])

    def _write_counts(self, table: OutcomeTable, edges: Floats) -> None:
        size = self._fitting_size([f"{table.counts.max():,}"], 1, 1)
        if size is None:
            self.legend.list_out([*self.legend.entries, ("", self.look.muted, "point at a cell to read it")])
            return
        for row, column in np.argwhere(table.counts).tolist():
            x, y = (edges[column] + edges[column + 1]) / 2, len(table.counts) - 0.5 - row
            self.plot.text(f"{table.counts[row, column]:,}", x, y, self.look.ink, size=size)


def _about_cell(
    table: OutcomeTable, names: tuple[str, ...], headings: list[str], row: int, column: int
) -> MarkMeaning:
    if not (0 <= row < len(names) and 0 <= column < len(headings) and table.trials[row]):
        return NO_MARK
    count = int(table.counts[row, column])
    words = (
        f"True label: {shortened(names[row], 60)}\nRegion: {headings[column]}\n"
        f"{counted(count, 'trial')} ({percent(count / table.trials[row])} of this label)"
    )
    return words, _trials_of_cell(table, names, row, column) if count else None


def _trials_of_cell(table: OutcomeTable, names: tuple[str, ...], row: int, column: int) -> TrialQuery:
    singles, label = table.counts.shape[1] - len(_OTHER_REGIONS), names[row]
    outcome: OutcomeFilter = "errors" if table.is_error[row, column] else "right"
    if column < singles:
        return TrialQuery(outcome, label, size=1, holds=names[column] if table.names_singles else None)
    return TrialQuery(outcome, label, uncertain=True) if column < singles + 2 else TrialQuery("empty", label)
