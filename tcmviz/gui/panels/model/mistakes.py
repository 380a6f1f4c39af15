"""The rows on which a model was surest and wrong, and the chosen one in full."""

import math
import re
from collections import defaultdict

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPlainTextEdit, QTableView, QVBoxLayout

from tcmviz.analysis.claims import Claims
from tcmviz.data.dataset import SourceColumn
from tcmviz.data.tables.flaws import are_pixels
from tcmviz.engine.regions import region_of
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.panels.calibration.base import CHECKING
from tcmviz.gui.panels.model.base import why_no_claims
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.painting import shades
from tcmviz.gui.text import describe
from tcmviz.gui.text_table import TextCell, TextTable
from tcmviz.support.arrays import Ints
from tcmviz.text.wording import counted, level, percent_short_of_ends
from tcmviz.workbench.audit import current_audit
from tcmviz.workbench.view import View

_HEADINGS = ("row", "it said", "claiming", "true label", "conformal region")
_LIKELIEST_LISTED = 5


def _probability(share: float) -> str:
    """Write a probability. Near its ends the many digits would say nothing more."""
    if 0 < share < 1e-5 or 1 - 1e-5 < share < 1:
        return "<0.001%" if share < 0.5 else ">99.999%"
    return percent_short_of_ends(share)


def _own_columns(view: View) -> tuple[list[SourceColumn], list[SourceColumn]]:
    """Return the columns to write out, and those to draw as pixels. The model's outputs are neither.

    Pixels that are the run's features are not among the columns. Those that lie beside a model's outputs are,
    and they are known by their numbered names.
    """
    dataset = view.trace.stream.dataset
    hidden = dataset.output_names
    columns = [column for column in view.columns if column.name not in hidden]
    families = defaultdict(list)
    for column in columns if dataset.model_outputs else ():
        if column.categories is None:
            families[re.sub(r"\d+", "", column.name)].append(column)
    pixels = max(families.values(), key=len, default=[])
    if not are_pixels([column.values for column in pixels]):
        return columns, []
    return [column for column in columns if column not in pixels], pixels


def _wordiest(columns: list[SourceColumn]) -> list[SourceColumn]:
    """Return the column whose texts are longest, if any column holds text."""
    texts = [column for column in columns if column.categories]
    return sorted(texts, key=lambda each: np.mean([*map(len, (each.categories or ())[:100])]))[-1:]


class MistakesPanel(Panel):
    key = "model-mistakes"
    title = "Most confident mistakes"
    explanation = (
        "The trials so far on which the model's likeliest label was wrong, with the surest first. These are "
        "where to look for wrong labels and for the model's blind spots. Click a row to read it in full, or "
        "double-click it to see why it got its region."
    )

    def build(self) -> None:
        self._shown: tuple[View, Claims, Ints] | None = None
        self._source: object = None
        self._chosen = -1
        """The chosen mistake's place among the claims. If it is not listed, the first is shown."""
        self.back = flat_button(
            "← Model", "Return to the Model page", lambda: self.bench.go_to("calibration", "model"), "link"
        )
        self.header.addWidget(self.back)
        self.table = TextTable(self.title, "")
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._show_row(index.row()))
        self.table.doubleClicked.connect(lambda index: self._ask_why(index.row()))
        self.plot, self.words = self.new_plot(), QPlainTextEdit(readOnly=True)
        self.words.setFrameShape(QFrame.Shape.NoFrame)
        self.words.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.words.setMinimumSize(1, 1)
        describe(self.words, "The chosen row", "")
        row, side = QHBoxLayout(), QVBoxLayout()
        side.addWidget(self.plot, 1)
        side.addWidget(self.words, 1)
        row.addWidget(self.table, 3)
        row.addLayout(side, 2)
        self.body.addLayout(row, 1)

    def draw(self, view: View) -> None:
        audit = current_audit(self.bench, view)
        claims = audit and audit.stats.claims
        if not (audit and claims and claims.count(audit.view.scored)):
            self._list_nothing(
                BEFORE_FIRST_TRIAL if not view.scored else why_no_claims(view) if audit else CHECKING
            )
        elif not len(places := claims.mistakes(audit.view.scored)):
            self._list_nothing("The model has made no mistake so far.")
        else:
            self._list(audit.view, claims, places)

    def _list_nothing(self, message: str) -> None:
        self._shown = self._drawn_for = None
        self.retitle(self.title)
        self.table.hide()
        self.words.hide()
        self.plot.show()
        self.plot.only_message(message)

    def _list(self, view: View, claims: Claims, places: Ints) -> None:
        trace, names, delta = view.trace, view.trace.label_names, view.delta
        self.table.show()
        self.words.show()
        if (source := (trace.stream.dataset, view.withheld)) != self._source:
            self._source, (self._columns, self._pixels) = source, _own_columns(view)
        self.plot.setVisible(bool(trace.stream.image_side or self._pixels))
        self.body.activate()
        self.retitle(f"The model's {counted(len(places), 'mistake')}, most confident first")
        if self.is_drawn_for(claims, len(places), delta, view.withheld):
            return
        self._shown, texts = (view, claims, places), _wordiest(self._columns)
        missed, levels = trace.errors(delta), trace.levels(delta)

        def cell(line: int, column: int) -> TextCell:
            place = places[line]
            trial = claims.trials[place]
            row = int(trace.stream.rows[trial])
            if column >= len(_HEADINGS):
                return TextCell(texts[0].cell(row), most_letters=60)
            if column == len(_HEADINGS) - 1:
                region = region_of(trace.p_values[trial], levels[trial]).written(names)
                return TextCell(region, "error" if missed[trial] else "ink", 30)
            return (
                TextCell(f"{row:,}", "muted"),
                TextCell(names[claims.predicted[place]]),
                TextCell(_probability(claims.confidence[place]), "accent"),
                TextCell(names[claims.labels[place]]),
            )[column]

        self.table.show_cells([*_HEADINGS, *(each.name for each in texts)], len(places), cell)
        line = int((places == self._chosen).argmax())
        self.table.setAutoScroll(False)  # A new δ or trial must not take the user from where they scrolled.
        self.table.setCurrentIndex(self.table.model().index(line, 0))
        self.table.setAutoScroll(True)
        if not line:
            self._chosen = -1

    def _show_row(self, line: int) -> None:
        if self._shown is None or line < 0:
            return
        view, claims, places = self._shown
        self._chosen = place = int(places[line])
        trial, stream, names = int(claims.trials[place]), view.trace.stream, view.trace.label_names
        row, shares, truth = int(stream.rows[trial]), claims.probabilities[place], int(claims.labels[place])
        likeliest = dict.fromkeys([*np.argsort(-shares, kind="stable")[:_LIKELIEST_LISTED].tolist(), truth])
        held = "misses" if view.trace.errors(view.delta)[trial] else "holds"
        lines = [
            f"Row {row:,}, trial {trial + 1:,}",
            f"At δ = {level(view.delta)} the conformal region {held} the true label.",
            "",
            *(f"{names[y]}{' (true)' if y == truth else ''}:  {_probability(shares[y])}" for y in likeliest),
            "",
            *(f"{column.name}:  {column.cell(row) or '–'}" for column in self._columns),
        ]
        self.words.setFont(self.look.font(theme.NORMAL))
        if (text := "\n".join(lines).strip()) != self.words.toPlainText():
            self.words.setPlainText(text)
        self._draw_picture(view, trial)

    def _draw_picture(self, view: View, trial: int) -> None:
        plot, stream, (width, height) = self.plot, view.trace.stream, (self.plot.width(), self.plot.height())
        plot.begin(Axis(0, width, ticks=None), Axis(0, height, ticks=None))
        if stream.image_side:
            values, lightest, darkest = stream.objects[trial], stream.box[0].min(), stream.box[1].max()
        elif self._pixels:
            values = np.nan_to_num([column.values[stream.rows[trial] - 1] for column in self._pixels])
            lightest, darkest = values.min(), values.max()
        else:
            return
        ink, side = (values - lightest) / (darkest - lightest or 1), min(width, height) - 8
        pixels = shades(self.look.surface, self.look.ink, ink).reshape(math.isqrt(len(values)), -1)
        plot.picture(pixels, (4, 4 + side), (height - 4 - side, height - 4))

    def _ask_why(self, line: int) -> None:
        if self._shown:
            _, claims, places = self._shown
            self.bench.step(int(claims.trials[places[line]]) + 1 - self.bench.trial)
            self.bench.ask_why()
