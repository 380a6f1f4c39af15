"""The table of true label against region."""

import numpy as np

from tcmviz.analysis.calibration.outcomes import OutcomeTable
from tcmviz.analysis.listing import OutcomeFilter, TrialQuery
from tcmviz.gui import theme
from tcmviz.gui.panels.calibration.base import AuditPanel
from tcmviz.gui.panels.selecting import NO_MARK, MarkMeaning
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Floats
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import counted, percent, shortened
from tcmviz.workbench.audit import Audit

_OTHER_REGIONS = ("several,\nright", "several,\nwrong", "empty")
_SIZES = (theme.SMALL, 10.5, 9)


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
        table, names = audit.stats.outcomes(view.significance, view.scored), view.trace.label_names
        rows, columns = table.counts.shape
        widths = np.append(np.ones(columns - 3), np.full(3, max(1, columns / 8)))
        edges = np.append(0, np.cumsum(widths))
        y_ticks = tuple((rows - 0.5 - row, name) for row, name in enumerate(short_names(names, 15)))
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
        """The largest type in which these texts fit a cell of this size, in the plot's units."""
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
