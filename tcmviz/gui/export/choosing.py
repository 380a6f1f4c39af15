"""Asking where to save, without blocking the window's event loop."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from tcmviz.errors import Refusal
from tcmviz.formats.destination import spare_inputs, tables_of
from tcmviz.gui.window import Window

_KINDS = {
    ".png": "PNG image",
    ".pdf": "PDF document",
    ".svg": "SVG drawing",
    ".csv": "CSV table",
    ".gif": "Animated GIF",
    ".html": "Web page",
}


class Chooser:
    """It starts in the folder of the last export."""

    def __init__(self, window: Window) -> None:
        self._window, self._folder = window, Path()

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
        bench, view = self._window.bench, self._window.bridge.view
        self._folder = path.parent
        try:
            spare_inputs(path, tables_of(bench.wanted, *bench.pins, *([view.experiment] if view else [])))
            save(path)
        except Refusal as refusal:
            bench.fail(refusal)
