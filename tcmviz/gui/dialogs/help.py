"""The help window: what the program shows, each symbol, and each key."""

import html
import tomllib
from collections.abc import Iterable

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTabWidget, QTextBrowser, QVBoxLayout, QWidget

from tcmviz.gui import theme
from tcmviz.support.resources import asset

_GESTURES = [
    ("Wheel", "Zoom a plot; over an axis, that axis alone"),
    ("Drag", "Zoom to a box, or pan once zoomed, unless the plot moves δ or an object"),
    ("Ctrl+drag", "Zoom to a box, on any plot"),
    ("Shift+drag", "Pan, as does a drag on an axis or with the middle button"),
    ("Click a name", "Hide that curve"),
]


def _table(rows: Iterable[tuple[str, str]]) -> str:
    cells = "".join(
        f"<tr><td style='white-space: pre'><b>{html.escape(term)}</b></td>"
        f"<td>{html.escape(meaning)}</td></tr>"
        for term, meaning in rows
    )
    return f"<table cellpadding='4'>{cells}</table>"


def _shortcuts(window: QWidget) -> list[tuple[str, str]]:
    """List the keys of the window's own commands, so that the help cannot fall behind them."""
    native = QKeySequence.SequenceFormat.NativeText
    rows = [
        (" or ".join(keys.toString(native) for keys in action.shortcuts()), action.text().replace("&", ""))
        for action in window.actions()
    ]
    return [*rows, ("Tab", "Go to the next control; Space and the arrows then work that control"), *_GESTURES]


class HelpDialog(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("tcmviz help")
        glossary = tomllib.loads(asset("glossary.toml").read_text("utf-8"))
        pages = {name: _table(entries.items()) for name, entries in glossary.items()}
        self.pages = QTabWidget()
        for name, text in {**pages, "Keys": _table(_shortcuts(window))}.items():
            page = QTextBrowser()
            page.setHtml(text)
            page.setTabChangesFocus(True)
            page.setAccessibleName(name)
            self.pages.addTab(page, name)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addWidget(self.pages)
        column.addWidget(buttons)
        self.resize(theme.current().px(780), min(theme.current().px(620), window.height() - 40))
        self.finished.connect(self.deleteLater)
