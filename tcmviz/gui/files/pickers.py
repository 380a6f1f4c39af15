"""Asking for a file without stopping the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from tcmviz.data.tables.choices import TABLE_SUFFIXES

_TABLES = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
_EXPERIMENTS = "Experiments (*.json)"
_ANY = "All files (*)"
TABLE_FILTERS = [f"Tables ({_TABLES})", _ANY]
OPEN_FILTERS = [f"Tables, experiments and lessons ({_TABLES} *.json *.toml)", _EXPERIMENTS, *TABLE_FILTERS]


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
