"""The preview of a table: what was understood, and the choices that change it."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from string import Template
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QProgressBar, QSizePolicy, QVBoxLayout

from tcmviz.captions import preparation
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ImportChoices, Preview
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment, longest_run
from tcmviz.gui import theme
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.buttons import flat_button, push_button
from tcmviz.gui.controls.bound import Combo
from tcmviz.gui.dialogs.import_table_cells import CellsView
from tcmviz.gui.dialogs.import_table_draft import Draft, read_draft, revised, with_role, without_flags
from tcmviz.gui.dialogs.import_table_form import ChoicesForm
from tcmviz.gui.dialogs.import_table_summary import Summary
from tcmviz.gui.pickers import TABLE_FILTERS, ask_to_open
from tcmviz.gui.text import Text, describe
from tcmviz.gui.window import Window
from tcmviz.support.resources import asset
from tcmviz.text.wording import counted

_SIZE = (1120, 640)
_SAMPLES = (5_000, 10_000, 20_000, 50_000)
_STYLE = Template("""
QTableView { border: 1px solid $rule; gridline-color: $wash; background: $paper; }
QTableView::corner { border: none; }
QTableView::indicator { width: 12px; height: 12px; border: 1px solid $faint; border-radius: 3px; }
QTableView::indicator:checked { background: $accent; border-color: $accent; image: url("$tick"); }
QHeaderView, QTableCornerButton::section { background: $surface; border: none; }
QHeaderView::section { background: $surface; color: $muted; border: none; padding: 3px 4px;
    font-size: $small; }
QHeaderView::section:horizontal { color: $ink; font-weight: bold; }
QScrollBar:horizontal { height: 10px; background: transparent; }
QScrollBar::handle:horizontal { background: $faint; border-radius: 4px; min-width: 30px; }
QScrollBar::add-line:horizontal, QScrollBar::sub-line:horizontal { width: 0px; }
QScrollBar::add-page:horizontal, QScrollBar::sub-page:horizontal { background: transparent; }
QPlainTextEdit { border: none; background: $paper; font-size: $small; }
QCheckBox:disabled { color: $faint; }
""")


class ImportDialog(QDialog):
    """Each change reads the table again in the background. The window changes only when it is accepted."""

    chosen = Signal(object)
    """The experiment."""

    def __init__(self, window: Window, draft: Draft, experiment_on: Callable[[Table], Experiment]) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Open a table")
        self._bench, self._experiment_on = window.bench, experiment_on
        self._task = BackgroundTask(window.bridge, "files-preview", self)
        self.draft, self._choices = draft, draft.choices
        self._preview = draft.preview or Preview(0, ())
        self._settings: dict[str, Any] = {}
        self._is_reading = False
        self.experiment: Experiment | None = None
        self._make_parts()
        self._lay_out()
        room, look = window.screen().availableSize(), theme.current()
        self.resize(min(look.px(_SIZE[0]), room.width() - 40), min(look.px(_SIZE[1]), room.height() - 60))
        window.bridge.ticked.connect(self._show_progress)
        window.closing.connect(self.reject)
        self._show(draft)
        (self.open_button if self.experiment else self.form.label).setFocus()

    def _make_parts(self) -> None:
        look = theme.current()
        tick = (asset("icons") / "tick.svg").as_posix()
        self.setStyleSheet(_STYLE.substitute(asdict(look), tick=tick, small=f"{look.px(theme.SMALL)}px"))
        self.form, self.cells, self.summary = ChoicesForm(), CellsView(), Summary()
        self.form.choice_made.connect(self._choose)
        self.form.setting_made.connect(self._set)
        self.summary.candidates.chosen.connect(partial(self._choose, "label"))
        self.cells.ticks_changed.connect(self._choose_ticked_columns)
        self.cells.role_chosen.connect(self._choose_role)
        self.form.label_file_wanted.connect(self._pick_label_file)
        self.cells.categories_changed.connect(partial(self._choose, "categorical"))
        self.layout_text, self.status = Text(tone="muted", lines=2), Text(lines=3)
        self.use_all = flat_button(
            "Tick the usual",
            "Use every column that is fit to be a feature",
            partial(self._choose, "features", None),
            "link",
        )
        self.use_none = flat_button(
            "Untick all",
            "Untick every column, to pick a few",
            lambda: self.cells.tick(set()),
            "link",
        )
        self.progress = QProgressBar(textVisible=False, minimum=0, maximum=0)
        self.progress.setFixedWidth(look.px(80))
        describe(self.progress, "Progress", "The table is being read again")
        self.progress.hide()
        self.sample = Combo("Sample", "How many rows to run. The time grows with the square of this.")
        self.sample.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.sample.setFixedWidth(look.px(140))
        self.sample.activated.connect(lambda: self._set("length", self.sample.value))
        self.cancel_button = push_button("Cancel", "Leave the window as it is (Esc)", self.reject)
        self.open_button = push_button("Open", "Run the experiment on this table", self.accept, primary=True)
        self.cancel_button.setAutoDefault(False)
        self.open_button.setDefault(True)

    def _lay_out(self) -> None:
        look = theme.current()
        top, bottom, column = QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        for row, parts in (
            (top, (self.layout_text, self.use_all, self.use_none)),
            (bottom, (self.status, self.progress, self.sample, self.cancel_button, self.open_button)),
        ):
            for part in parts:
                row.addWidget(part)
            row.setStretch(0, 1)
        column.setContentsMargins(look.px(16), look.px(12), look.px(16), look.px(6))
        column.setSpacing(look.px(6))
        column.addWidget(Text(self.draft.file.path.name, size=theme.LARGE, bold=True))
        column.addLayout(top)
        column.addWidget(self.cells, 1)
        column.addWidget(self.summary)
        column.addLayout(bottom)
        self.form.setFixedWidth(look.px(260))
        whole = QHBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(0)
        whole.addWidget(self.form)
        whole.addLayout(column, 1)

    def _choose(self, name: str, value: object) -> None:
        self._read(revised(self._choices, name, value))

    def _choose_role(self, column: str, role: str) -> None:
        self._read(with_role(self._choices, self._preview, column, role))

    def _pick_label_file(self) -> None:
        folder, title = self.draft.file.path.parent, "Choose the file that holds the labels"
        ask_to_open(self, title, folder, TABLE_FILTERS, lambda path: self._choose("label_file", str(path)))

    def _read(self, choices: ImportChoices) -> None:
        if choices.time != self._choices.time:
            self._settings.pop("order", None)  # The order follows a time column that has just been chosen.
        self._choices, self._is_reading = choices, True
        self.open_button.setEnabled(False)
        self._task.start(partial(read_draft, self.draft.file, self._choices), self._show)

    def _choose_ticked_columns(self) -> None:
        ticked, label = self.cells.cells.ticked, self._choices.label or self._preview.label
        names = tuple(
            each.name for each in self._preview.columns if each.name in ticked and each.name != label
        )
        # Left to the reader, a column that has just been unticked might be guessed to be the label.
        field = "model_outputs" if self.cells.cells.has_outputs else "features"
        if label is None:
            self._choices = revised(self._choices, field, names or None)
        elif names:
            self._choices = revised(self._choices, "label", label)
            self._choose(field, names)
        else:
            self._task.cancel()
            self._is_reading = False
            problem = "No column is ticked: tick at least one in the Role row."
            self.draft = replace(self.draft, table=None, problem=problem, pictures=None)
            self.summary.show_draft(self.draft)
            self._conclude()

    def _set(self, name: str, value: object) -> None:
        self._settings[name] = value
        self._conclude()

    def _show(self, answer: Draft | Exception) -> None:
        if isinstance(answer, Exception):
            self._bench.fail(answer)
            self.reject()
            return
        self.draft, self._preview, self._is_reading = answer, answer.preview or self._preview, False
        self.form.show_reading(self._preview, answer)
        self.cells.show_preview(answer.preview or Preview(0, ()))
        self.summary.show_draft(answer)
        for button in (self.use_all, self.use_none):
            button.setVisible(not self.cells.cells.has_outputs)
        self.layout_text.say(answer.preview.lines()[0] if answer.preview else "")
        self._conclude()

    def _conclude(self) -> None:
        """Make the experiment, and say what it is or what stands in its way."""
        table, preview = self.draft.table, self.draft.preview
        self.experiment = None
        self.sample.hide()
        self.open_button.setEnabled(table is not None and not self._is_reading)
        if table is None:
            is_question = preview and (preview.label is None or preview.unclear_dates)
            self.status.say(without_flags(self.draft.problem), "accent" if is_question else "error")
            return
        try:
            start, misfit = self._experiment_on(table), ""
        except Refusal as refusal:
            start = self._bench.wanted.with_source(table)
            misfit = f"The options given do not fit this table, so they are left out. {refusal} "
        self.experiment = self._with_settings(start)
        self.form.show_experiment(self.experiment)
        self.status.say(misfit + self._offer(self.experiment, table), "error" if misfit else "ink")

    def _with_settings(self, experiment: Experiment) -> Experiment:
        settings = dict(self._settings)
        length = settings.pop("length", None)
        is_sample = longest_run(experiment.source, experiment.predictor) < (experiment.source.facts.rows or 0)
        return (experiment.with_length(length) if length and is_sample else experiment).but(**settings)

    def _offer(self, experiment: Experiment, table: Table) -> str:
        """Say what Open will run, and offer a choice of samples if the table is too long."""
        most, length = longest_run(table, experiment.predictor), experiment.length
        which = "the first" if experiment.order in ("file", "time") else "a random sample of"
        self.open_button.setText("Open a sample" if most < table.rows else "Open")
        if most < table.rows:
            self.sample.offer(
                [(f"{size:,} rows", size, "") for size in sorted({*_SAMPLES, most, length})], length
            )
            self.sample.show()
            return (
                f"A predictor that compares all pairs takes at most {most:,} examples. "
                f"Of these {table.rows:,}, run {which}:"
            )
        if length < table.rows:
            text = f"Ready: {which} {length:,} of {table.rows:,} examples."
        else:
            text = f"Ready: {counted(length, 'example')}."
        return " ".join([text, *preparation(experiment)])

    def _show_progress(self) -> None:
        self.progress.setVisible(self._task.lasting)

    def done(self, result: int) -> None:
        is_accepted = result == QDialog.DialogCode.Accepted
        if is_accepted and not self.open_button.isEnabled():
            return
        self._task.cancel()
        self.draft.file.forget()
        super().done(result)
        if is_accepted:
            self.chosen.emit(self.experiment)
