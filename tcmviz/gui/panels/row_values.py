"""The table that shows a trial's row beside its neighbours' rows, in the source's own words and units."""

import math

from tcmviz.analysis.placement import output_columns
from tcmviz.data.dataset import SourceColumn
from tcmviz.gui import theme
from tcmviz.gui.text_table import TextCell, TextTable
from tcmviz.support.arrays import Ints
from tcmviz.text.wording import ordinal
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

_MOST_NEIGHBOURS = 10


def has_rows(view: View) -> bool:
    """Say whether the examples come from the rows of a table, whose values can be shown."""
    return not (view.trace.stream.distribution or view.experiment.source.facts.by_hand) and bool(view.columns)


class RowValues(TextTable):
    def __init__(self) -> None:
        explanation = (
            f"This trial's row, and then up to {_MOST_NEIGHBOURS} of the neighbours that its score rests on, "
            "nearest first, by row. A value that is the same as its own is grey. A column in brackets is no "
            "feature."
        )
        super().__init__("This row and its neighbours", explanation)
        self._shown_for: object = None

    def show_row(self, view: View, neighbours: Ints) -> None:
        stream, is_told = view.trace.stream, view.phase >= Phase.TRUE_LABEL
        examples = [view.trial - 1, *neighbours[:_MOST_NEIGHBOURS].tolist()] if view.trial else []
        earlier, self._shown_for = (
            self._shown_for,
            (stream, view.withheld, examples, is_told, theme.of_widgets()),
        )
        if earlier == self._shown_for:
            return
        rows, origin = stream.rows[examples].tolist(), stream.dataset.origin
        features = set(origin.features if origin else stream.feature_names)
        # A left-out column may be a copy of the label, so it is hidden for as long as the label is.
        columns = [column for column in view.columns if is_told or column.name in features]
        if (outputs := output_columns(stream)) and rows:  # Of many probabilities, the largest matter.
            columns.sort(key=lambda each: -each.values[rows[0] - 1] if each.name in outputs else -math.inf)

        def of_column(column: SourceColumn, place: int) -> TextCell:
            if not place:
                return TextCell(column.name if column.name in features else f"({column.name})", "muted")
            text = column.cell(rows[place - 1])
            return TextCell(text or "–", "faint" if place > 1 and text == column.cell(rows[0]) else "ink")

        def cell(line: int, place: int) -> TextCell:
            if line:
                return of_column(columns[line - 1], place)
            if not place:
                return TextCell("label", "muted")
            if place == 1 and not is_told:
                return TextCell("?")
            label, look = int(stream.labels[examples[place - 1]]), theme.of_widgets()
            return TextCell(stream.label_names[label], look.readable(look.label(label)))

        headings = [
            "",
            *(f"{ordinal(place)}: {row:,}" if place else f"row {row:,}" for place, row in enumerate(rows)),
        ]
        self.show_cells(headings, len(columns) + 1, cell)
