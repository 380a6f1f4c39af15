"""Ask the user for a file. No dialog blocks, so each takes a function to call with the answer."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from tcmviz.data.tables.choices import TABLE_SUFFIXES
from tcmviz.errors import Refusal
from tcmviz.formats.destination import FileKind, require_destination, spare_inputs, tables_of
from tcmviz.gui.bridge import Bridge

_TABLES = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
_ANY = "All files (*)"
TABLE_FILTERS = [f"Tables ({_TABLES})", _ANY]
OPEN_FILTERS = [
    f"Tables, experiments and lessons ({_TABLES} *.json *.toml)",
    "Experiments (*.json)",
    *TABLE_FILTERS,
]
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


def ask_to_save(
    parent: QWidget,
    title: str,
    suggestion: Path,
    kinds: str,
    then: Callable[[Path], object],
    *,
    adds: bool = False,
) -> None:
    """Ask for a file to write. If the caller only `adds` to it, an existing file needs no warning."""
    picker = _saving_picker(parent, title, suggestion, kinds, then)
    picker.setOption(QFileDialog.Option.DontConfirmOverwrite, adds)
    picker.setDefaultSuffix(suggestion.suffix)
    picker.open()


def _saving_picker(
    parent: QWidget, title: str, suggestion: Path, kinds: str, then: Callable[[Path], object]
) -> QFileDialog:
    picker = _picker(parent, title, suggestion.parent, [f"{kinds} (*{suggestion.suffix})"], then)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.selectFile(suggestion.name)
    return picker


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
    """Asks where to write an export, starting in the folder of the last one."""

    def __init__(self, parent: QWidget, bridge: Bridge) -> None:
        self._window, self._bridge, self._folder = parent, bridge, Path()

    def ask(
        self,
        name: str,
        save: Callable[[Path], object],
        other_suffixes: Sequence[str] = (),
        *,
        kind: FileKind | None = None,
    ) -> None:
        """Suggest `name`, and call `save` with the answer. Its suffix is added unless the user typed it or
        one of the others. Give the file's `kind` if `save` is slow, so that a bad name is refused at once.
        """
        suffix = Path(name).suffix

        def checked(path: Path) -> None:
            if kind:
                require_destination(path, kind)
            save(path)

        def chosen(typed: Path) -> None:
            if typed.suffix.lower() in (suffix, *other_suffixes):
                self._save(typed, checked)
            elif (path := Path(f"{typed}{suffix}")).exists():
                self._confirm(path, checked)  # The dialog has asked only about the name as typed.
            else:
                self._save(path, checked)

        _saving_picker(self._window, "Export", self._folder / name, _KINDS[suffix], chosen).open()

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
