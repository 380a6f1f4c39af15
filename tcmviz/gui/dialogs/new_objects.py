"""The dialog that gives regions to rows with no label, from the open table or from another file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QVBoxLayout

from tcmviz.analysis.calibration.verdict import Verdict
from tcmviz.analysis.predictions import Predictions, predict_new
from tcmviz.data.dataset import SourceColumn
from tcmviz.data.new_rows import NewObjects, new_objects, unlabelled_rows
from tcmviz.engine.online import run
from tcmviz.engine.regions import region_of
from tcmviz.errors import Refusal
from tcmviz.formats.destination import spare_inputs
from tcmviz.formats.export.tables import write_predictions
from tcmviz.gui import theme
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.buttons import push_button
from tcmviz.gui.pickers import TABLE_FILTERS, Chooser, ask_to_open
from tcmviz.gui.text import Text
from tcmviz.gui.text_table import TextCell, TextTable
from tcmviz.gui.window import Window
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress
from tcmviz.text.wording import p_value_text, percent_short_of_ends, shortened, typeset
from tcmviz.workbench.view import View

_TITLE = "Regions for new objects"
_HOW = (
    "Choose a table that has the same feature columns. Each of its rows gets the region that it would get "
    "after the last trial."
)
_NOTE_LETTERS = 80

_Answer = tuple[NewObjects, Predictions, Verdict]


class NewObjectsDialog(QDialog):
    """Lists the new rows with their regions. It is modal, so the experiment and δ hold still."""

    def __init__(self, window: Window, view: View) -> None:
        super().__init__(window)
        self.setWindowTitle(_TITLE)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(window.size() * 0.8)
        self._window, self._trace, self._delta = window, view.trace, view.delta
        self._task, self._path = BackgroundTask(window.bridge, "new objects", self), Path()
        self.finished.connect(self._task.cancel)
        self.summary = Text("Every known row has a label.", size=theme.TITLE, bold=True)
        self.warnings = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.warnings.hide()
        self.warnings.setStyleSheet(f"color: {theme.current().error}; font-weight: bold")
        self.notes = QLabel(_HOW, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.table = TextTable(_TITLE, "Each new row's region and p-values, and then its own values")
        choose = push_button("Choose a file…", _HOW, self._choose)
        self.save = push_button("Save as CSV…", "A line for each new row", self._ask_where, primary=True)
        self.save.setEnabled(False)
        column, buttons = QVBoxLayout(self), QHBoxLayout()
        column.addWidget(self.summary)
        column.addWidget(self.warnings)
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
        trace, delta = self._trace, self._delta

        def job(progress: Progress) -> _Answer:
            new = new_objects(path, trace.stream.dataset, trace.experiment.source, progress)
            finished = trace if trace.finished else run(trace.experiment, progress)
            predictions = predict_new(finished, new, progress)
            return new, predictions, predictions.verdict(delta, progress)

        self._path = path or Path()
        self.summary.say("Predicting…", "muted")
        self.warnings.hide()
        self.notes.clear()
        self.table.show_cells((), 0, lambda row, column: TextCell(""))
        self.save.setEnabled(False)
        self._task.start(job, self._show)

    def _show(self, answer: _Answer | Exception) -> None:
        if isinstance(answer, Exception):
            self._show_failure("These rows cannot be predicted.", answer)
            return
        new, predictions, verdict = answer
        columns = _columns(new, predictions, self._delta)
        headings = [heading for heading, _ in columns]
        self.table.widest = {"note": shortened(max(predictions.note, key=len), _NOTE_LETTERS)}
        self.table.show_cells(headings, len(predictions), lambda line, column: columns[column][1](line))
        source = self._path.name or self._trace.experiment.source.facts.title
        self.summary.say(f"{source}, {predictions.in_words(self._delta)}", "ink")
        self.warnings.setText("\n".join(predictions.warnings))
        self.warnings.setVisible(bool(predictions.warnings))
        self._predictions = predictions
        self._remarks = "\n".join([*predictions.notes, f"The run on the known rows: {typeset(str(verdict))}"])
        self.notes.setText(self._remarks)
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
                self.notes.setText(self._remarks)

        self.summary.say(f"Writing {path.name}…", "muted")
        self._task.start(job, done)


def _columns(
    new: NewObjects, predictions: Predictions, delta: float
) -> list[tuple[str, Callable[[int], TextCell]]]:
    """Return the heading of each column of the table, with the function that gives its cell in a line."""
    names, p_values, note = predictions.label_names, predictions.p_values, predictions.note
    level = predictions.level(delta)

    def region(line: int) -> TextCell:
        found = region_of(p_values[line], level)
        return TextCell(found.written(names, 200), ("empty", "ink", "uncertain")[min(len(found.labels), 2)])

    def share(shares: Floats, line: int) -> TextCell:
        # A row with a note was not ranked at all, so it has no confidence or credibility to show.
        return TextCell("" if note[line] else percent_short_of_ends(shares[line]))

    def p_value(label: int, line: int) -> TextCell:
        return TextCell("" if note[line] else p_value_text(p_values[line, label], level))

    def own(column: SourceColumn, line: int) -> TextCell:
        return TextCell(column.cell(int(new.rows[line])), "muted")

    named = {column.name for column in new.identifiers}
    return [
        ("row", lambda line: TextCell(f"{new.rows[line]:,}")),
        *((column.name, partial(own, column)) for column in new.identifiers),
        ("region", region),
        *([("note", lambda line: TextCell(note[line], "error", _NOTE_LETTERS))] if any(note) else []),
        ("confidence", partial(share, predictions.confidence)),
        ("credibility", partial(share, predictions.credibility)),
        *((f"p({name})", partial(p_value, label)) for label, name in enumerate(names)),
        *((column.name, partial(own, column)) for column in new.columns if column.name not in named),
    ]
