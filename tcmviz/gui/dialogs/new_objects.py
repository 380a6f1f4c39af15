"""Regions for rows that have no label: the table's own, or another file's."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QVBoxLayout

from tcmviz.data.tables.new_rows import NewObjects, new_objects, unlabelled_rows
from tcmviz.engine.predictions import Predictions, predict_new
from tcmviz.engine.regions import region_of
from tcmviz.engine.replay import run
from tcmviz.errors import Refusal
from tcmviz.formats.destination import spare_inputs
from tcmviz.formats.export.tables import write_predictions
from tcmviz.gui import theme
from tcmviz.gui.buttons import push_button
from tcmviz.gui.files.background import BackgroundTask
from tcmviz.gui.files.pickers import TABLE_FILTERS, Chooser, ask_to_open
from tcmviz.gui.text import Text
from tcmviz.gui.text_table import TextCell, TextTable
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.text.wording import p_value_text, percent_short_of_ends
from tcmviz.workbench.view import View

_TITLE = "Regions for new objects"
_HOW = (
    "Choose a table that has the same feature columns. Each of its rows gets the region that it would get "
    "after the last trial."
)


class NewObjectsDialog(QDialog):
    """It is modal, so the experiment and δ hold still."""

    def __init__(self, window: Window, view: View) -> None:
        super().__init__(window)
        self.setWindowTitle(_TITLE)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(window.size() * 0.8)
        self._window, self._trace, self._delta = window, view.trace, view.significance
        self._task, self._path = BackgroundTask(window.bridge, "new objects", self), Path()
        self.finished.connect(self._task.cancel)
        self.summary = Text("Every known row has a label.", size=theme.TITLE, bold=True)
        self.notes = QLabel(_HOW, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.table = TextTable(_TITLE, "Each new row's region and p-values, and then its own values")
        choose = push_button("Choose a file…", _HOW, self._choose)
        self.save = push_button("Save as CSV…", "A line for each new row", self._ask_where, primary=True)
        self.save.setEnabled(False)
        column, buttons = QVBoxLayout(self), QHBoxLayout()
        column.addWidget(self.summary)
        column.addWidget(self.notes)
        column.addWidget(self.table, 1)
        column.addLayout(buttons)
        buttons.addWidget(choose)
        buttons.addStretch()
        buttons.addWidget(self.save)
        buttons.addWidget(push_button("Close", "Back to the window", self.reject))
        if len(unlabelled_rows(self._trace.stream.dataset)):
            self.predict(None)

    def _choose(self) -> None:
        ask_to_open(self, "Open new rows", self._window.store.latest_folder, TABLE_FILTERS, self.predict)

    def predict(self, path: Path | None) -> None:
        trace = self._trace

        def job(progress: Progress) -> tuple[NewObjects, Predictions]:
            new = new_objects(path, trace.stream.dataset, trace.experiment.source, progress)
            finished = trace if trace.finished else run(trace.experiment, progress)
            return new, predict_new(finished, new, progress)

        self._path = path or Path()
        self.summary.say("Predicting…", "muted")
        self.notes.clear()
        self.table.show_cells((), 0, lambda row, column: TextCell(""))
        self.save.setEnabled(False)
        self._task.start(job, self._show)

    def _show(self, answer: tuple[NewObjects, Predictions] | Exception) -> None:
        if isinstance(answer, Exception):
            self._show_failure("These rows cannot be predicted.", answer)
            return
        (new, predictions), delta = answer, self._delta
        self._predictions, names = predictions, predictions.label_names

        def cell(line: int, column: int) -> TextCell:
            row, p_values = int(new.rows[line]), predictions.p_values[line]
            if (own := column - 4 - len(names)) >= 0:
                return TextCell(new.columns[own].cell(row), "muted")
            if column >= 4:
                return TextCell(p_value_text(p_values[column - 4], delta))
            region = region_of(p_values, delta)
            if column == 1:
                tone = ("empty", "ink", "uncertain")[min(len(region.members), 2)]
                return TextCell(region.written(names, 200), tone)
            shares = region.confidence, region.credibility
            return TextCell(percent_short_of_ends(shares[column - 2]) if column else f"{row:,}")

        headings = ["row", "region", "confidence", "credibility", *(f"p({name})" for name in names)]
        self.table.show_cells([*headings, *(column.name for column in new.columns)], len(predictions), cell)
        source = self._path.name or self._trace.experiment.source.facts.title
        self.summary.say(f"{source}, {predictions.in_words(delta)}", "ink")
        self.notes.setText("\n".join(predictions.notes))
        self.save.setEnabled(True)

    def _show_failure(self, what: str, failure: Exception) -> None:
        self.summary.say(what, "error")
        self.notes.setText(str(failure))
        if not isinstance(failure, Refusal):
            self._window.bench.fail(failure)

    def _ask_where(self) -> None:
        Chooser(self._window, self._window.bridge).ask("regions.csv", self.save_to)

    def save_to(self, path: Path) -> None:
        predictions, delta, source = self._predictions, self._delta, self._path

        def job(progress: Progress) -> None:
            spare_inputs(path, [source])
            write_predictions(predictions, delta, path, progress)

        def done(failure: Exception | None) -> None:
            if failure:
                self._show_failure("Nothing was saved.", failure)
            else:
                self.summary.say(f"Saved {path}", "good")
                self.notes.setText("\n".join(predictions.notes))

        self.summary.say(f"Writing {path.name}…", "muted")
        self._task.start(job, done)
