"""The controls for how a table is read and run."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QListView, QVBoxLayout

from tcmviz.data.probabilities import HELD_OUT
from tcmviz.data.tables.choices import ENCODINGS, SEPARATOR_NAMES, ImportChoices, Preview
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.buttons import literal, push_button
from tcmviz.gui.controls.bound import DIVIDER, Combo, Entry
from tcmviz.gui.dialogs.import_table_draft import Draft
from tcmviz.gui.text import Text, describe
from tcmviz.text.wording import shortened

_DECIMALS: list[Entry] = [("Decimal point: 3.14", ".", ""), ("Decimal comma: 3,14", ",", "")]
_DAY_ORDERS: list[Entry] = [("Day first: 31/01/2024", True, ""), ("Month first: 01/31/2024", False, "")]
_OTHER_FILE = "Labels from another file…"


class ChoicesForm(QFrame):
    """Each control reports a field's name and its new value, and shows whatever it is told."""

    choice_made = Signal(str, object)
    """A field of `ImportChoices`."""
    setting_made = Signal(str, object)
    """A field of `Experiment`."""
    label_file_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("side")
        self._unshuffled = "file"
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(*[theme.current().px(14)] * 4)
        self._column.setSpacing(theme.current().px(6))

        self._heading("Label: what to predict")
        self.label = self._combo("label", "Label column", "The column that holds each example's class.")
        self.label.setPlaceholderText("Choose a column…")
        self.label_file = push_button(
            _OTHER_FILE,
            "Join the labels from a second file: by an identifier that both files have, or else row by row.",
            self.label_file_wanted.emit,
        )
        self.label_file.setAutoDefault(False)
        self._column.addWidget(self.label_file)
        self.waiting = self._combo(
            "unlabelled",
            "No label yet",
            "A value, such as -1 or pending, that marks a row whose label has not come.",
        )
        self.merge_case = self._box(
            "Count Yes and yes as one", "Merge words that differ only in case or surrounding space."
        )
        self._heading("How the file is written")
        self.sheet = self._combo("sheet", "Sheet", "The sheet of the workbook that holds the table.")
        self.encoding = self._combo(
            "encoding", "Encoding", "How letters are stored. Try another if accents or signs look wrong."
        )
        self.separator = self._combo("separator", "Separator", "What stands between the cells of a row.")
        self.decimal = self._combo("decimal", "Decimal mark", "How numbers with a fraction are written.")
        self.decimal.setPlaceholderText("Choose the decimal mark…")
        self.day_first = self._combo("day_first", "Dates", "Whether the day or the month comes first.")
        self.day_first.setPlaceholderText("Choose how dates are written…")
        self.header = self._switch(
            "header", "The first row holds names", "Untick it if the first row is an example."
        )
        self._heading("Examples")
        self.images = self._switch(
            "images", "Show rows as images", "For a square number of pixels, stored line by line."
        )
        self.outputs = self._box(
            "Use model outputs",
            f"Take the columns as a trained model's outputs, and not as features. {HELD_OUT}",
        )
        self.logits = self._switch("logits", "The outputs are logits", "Put each row through a softmax.")
        self._offered: tuple[str, ...] = ()
        self.outputs.clicked.connect(
            lambda on: self.choice_made.emit("model_outputs", self._offered if on else ())
        )
        self.scale = self._box(
            "Standardise the features",
            "Give each feature mean 0 and standard deviation 1, so that none outweighs the rest by its "
            "units.",
        )
        self.merge_case.clicked.connect(lambda on: self.choice_made.emit("keep_case", not on))
        self.scale.clicked.connect(lambda on: self.setting_made.emit("scale", "standard" if on else "none"))
        self.shuffle = self._box(
            "Shuffle the rows", "The guarantee needs an order that carries no information."
        )
        self.shuffle.clicked.connect(
            lambda on: self.setting_made.emit("order", "shuffled" if on else self._unshuffled)
        )
        self.scale.setChecked(True)
        self.shuffle.setChecked(True)
        self.warning = Text(size=theme.SMALL, tone="error", lines=2)
        self._column.addWidget(self.warning)
        self._column.addStretch()

    def show_reading(self, preview: Preview, draft: Draft) -> None:
        """Show a reading. The preview is an earlier one if the draft's choices make the file unreadable."""
        choices, is_in_doubt = draft.choices, "choose the decimal mark" in draft.problem
        self.label.offer(_label_entries(preview), preview.label)
        self.merge_case.setChecked(not choices.keep_case)
        self.sheet.offer([(f"Sheet: {name}", name, "") for name in preview.sheets], _sheet(preview, choices))
        separator = choices.separator or preview.separator
        names = SEPARATOR_NAMES | {
            preview.separator: SEPARATOR_NAMES.get(preview.separator or "", preview.separator)
        }
        self.separator.offer(
            [(f"Separated by {name}", mark, "") for mark, name in names.items() if mark], separator
        )
        self.decimal.offer(_DECIMALS, choices.decimal or (None if is_in_doubt else preview.decimal))
        self.header.setChecked(preview.header if choices.header is None else choices.header)
        self.images.setChecked(bool(choices.images or preview.image_side))
        encoding = choices.encoding or preview.encoding
        known = ENCODINGS | ({} if not encoding or encoding in ENCODINGS else {encoding: "Encoding"})
        self.encoding.offer([(f"{script}: {name}", name, "") for name, script in known.items()], encoding)
        self.encoding.setVisible(preview.encoding is not None)
        self._show_labels_source(preview, draft)
        self.day_first.offer(_DAY_ORDERS, choices.day_first)
        self.day_first.setVisible(preview.unclear_dates or choices.day_first is not None)
        outputs = preview.named("output")
        self.logits.setVisible(bool(outputs))
        self.logits.setChecked(preview.logits if choices.logits is None else choices.logits)
        self._offered = outputs or choices.model_outputs or preview.offered_outputs
        self.outputs.setVisible(bool(self._offered))
        self.outputs.setChecked(bool(outputs or choices.model_outputs))
        for box in (self.images, self.scale):
            box.setVisible(not self.outputs.isChecked())
        self.sheet.setVisible(bool(preview.sheets))
        self.separator.setVisible(preview.separator is not None)
        for control in (self.header, self.decimal):
            control.setEnabled(preview.separator is not None or bool(preview.sheets))

    def _show_labels_source(self, preview: Preview, draft: Draft) -> None:
        """Show the label file, and offer the values of the label that could mean no label yet."""
        name = Path(preview.label_file).name if preview.label_file else ""
        self.label_file.setText(literal(f"From {shortened(name, 24)}") if name else _OTHER_FILE)
        waiting = (draft.table.choices if draft.table else draft.choices).unlabelled
        values = [(value,) for value in preview.label_values]
        entries: list[Entry] = [
            (f"No label yet: {shortened(', '.join(each), 30)}", each, "")
            for each in dict.fromkeys([*([waiting] if waiting else []), *values])
        ]
        self.waiting.offer([("No label yet: blank cells", None, ""), *entries], waiting)
        self.waiting.setVisible(bool(waiting or preview.named("output")) and bool(preview.label))

    def show_experiment(self, experiment: Experiment) -> None:
        self._unshuffled = "time" if experiment.source.facts.time_name else "file"
        self.scale.setChecked(experiment.scale == "standard")
        self.shuffle.setChecked(experiment.order == "shuffled")
        broken = experiment.broken_assumption
        self.warning.say(f"✕ No guarantee: {broken}" if broken else "")

    def _heading(self, text: str) -> None:
        if self._column.count():
            self._column.addSpacing(theme.current().px(12))
        self._column.addWidget(Text(text, bold=True))

    def _combo(self, field: str, name: str, explanation: str) -> Combo:
        combo = Combo(name, explanation)
        # Qt would otherwise measure each of 10,000 names.
        combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if isinstance(view := combo.view(), QListView):
            view.setLayoutMode(QListView.LayoutMode.Batched)
        combo.activated.connect(lambda: self.choice_made.emit(field, combo.value))
        self._column.addWidget(combo)
        return combo

    def _box(self, text: str, explanation: str) -> QCheckBox:
        box = QCheckBox(text)
        describe(box, text, explanation)
        self._column.addWidget(box)
        return box

    def _switch(self, field: str, text: str, explanation: str) -> QCheckBox:
        box = self._box(text, explanation)
        box.clicked.connect(lambda on: self.choice_made.emit(field, on))
        return box


def _sheet(preview: Preview, choices: ImportChoices) -> str | None:
    return choices.sheet if choices.sheet in preview.sheets else preview.sheet


def _label_entries(preview: Preview) -> list[Entry]:
    """Return the likely columns, and below a line the others."""
    likely = set(preview.label_candidates)
    others = [column.name for column in preview.columns if column.name not in likely]
    first, rest = (
        [(shortened(name, 60), name, "") for name in names] for names in (preview.label_candidates, others)
    )
    return [*first, DIVIDER, *rest] if first and rest else [*first, *rest]
