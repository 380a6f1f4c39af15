"""Asking for a file without stopping the window."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from tcmviz.data.tables.choices import TABLE_SUFFIXES
from tcmviz.errors import Refusal
from tcmviz.formats.destination import spare_inputs, tables_of
from tcmviz.gui.bridge import Bridge

_TABLES = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
_EXPERIMENTS = "Experiments (*.json)"
_ANY = "All files (*)"
TABLE_FILTERS = [f"Tables ({_TABLES})", _ANY]
OPEN_FILTERS = [f"Tables, experiments and lessons ({_TABLES} *.json *.toml)", _EXPERIMENTS, *TABLE_FILTERS]
_KINDS = {
    ".png": "PNG image",
    ".pdf": "PDF document",
    ".svg": "SVG drawing",
    ".csv": "CSV table",
    ".gif": "Animated GIF",
    ".html": "Web page",
}


def ask_to_open(
    parent: QWidget, title: str, folder: Path, filters: list[str], then: Callable[[Path], object]
) -> None:
    picker = _picker(parent, title, folder, filters, then)
    picker.setFileMode(QFileDialog.FileMode.ExistingFile)
    picker.open()


def ask_to_save(parent: QWidget, suggestion: Path, then: Callable[[Path], object]) -> None:
    picker = _picker(parent, "Save the experiment", suggestion.parent, [_EXPERIMENTS], then)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.setDefaultSuffix("json")
    picker.selectFile(suggestion.name)
    picker.open()


def ask_to_extend(
    parent: QWidget, title: str, suggestion: Path, kinds: str, then: Callable[[Path], object]
) -> None:
    """A file that is added to is not replaced, so it needs no warning."""
    picker = _picker(parent, title, suggestion.parent, [f"{kinds} (*{suggestion.suffix})"], then)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.setOption(QFileDialog.Option.DontConfirmOverwrite)
    picker.setDefaultSuffix(suggestion.suffix)
    picker.selectFile(suggestion.name)
    picker.open()


def _picker(
    parent: QWidget, title: str, folder: Path, filters: list[str], then: Callable[[Path], object]
) -> QFileDialog:
    picker = QFileDialog(parent, title, str(folder))
    picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    picker.setNameFilters(filters)
    picker.setOption(QFileDialog.Option.HideNameFilterDetails)
    picker.fileSelected.connect(lambda name: then(Path(name)))
    return picker


class Chooser:
    """It starts in the folder of the last export."""

    def __init__(self, parent: QWidget, bridge: Bridge) -> None:
        self._window, self._bridge, self._folder = parent, bridge, Path()

    def ask(self, name: str, save: Callable[[Path], object], other_suffixes: Sequence[str] = ()) -> None:
        """`name` is a suggestion. Its suffix is added to a name that has neither it nor one of the others."""
        suffix = Path(name).suffix
        dialog = QFileDialog(self._window, "Export", str(self._folder), f"{_KINDS[suffix]} (*{suffix})")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(name)

        def chosen(typed: str) -> None:
            if Path(typed).suffix.lower() in (suffix, *other_suffixes):
                self._save(Path(typed), save)
            elif (path := Path(typed + suffix)).exists():
                self._confirm(path, save)  # The dialog has asked only about the name as typed.
            else:
                self._save(path, save)

        dialog.fileSelected.connect(chosen)
        dialog.open()

    def _confirm(self, path: Path, save: Callable[[Path], object]) -> None:
        yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
        question = f"{path.name} already exists.\nDo you want to replace it?"
        box = QMessageBox(QMessageBox.Icon.Warning, "Export", question, yes | no, self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(no)
        box.button(yes).clicked.connect(lambda: self._save(path, save))
        box.open()

    def _save(self, path: Path, save: Callable[[Path], object]) -> None:
        bench, view = self._bridge.bench, self._bridge.view
        self._folder = path.parent
        try:
            spare_inputs(path, tables_of(bench.wanted, *bench.pins, *([view.experiment] if view else [])))
            save(path)
        except Refusal as refusal:
            bench.fail(refusal)
