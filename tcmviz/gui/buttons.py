"""Buttons in the window's few styles. A click leaves the focus alone, so that shortcuts keep working."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QToolButton

from tcmviz.gui.text import describe

Role = Literal["plain", "caption", "link", "quiet", "chip", "page", "tab"]


def literal(text: str) -> str:
    """Escape a text for a button or a menu, where a single & would mark a shortcut."""
    return text.replace("&", "&&")


def _prepare(
    button: QAbstractButton, text: str, explanation: str, action: Callable[[], object] | None
) -> None:
    button.setText(text)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    describe(button, text if any(map(str.isalpha, text)) else explanation, explanation)
    if action:
        button.clicked.connect(lambda: action())


def push_button(
    text: str, explanation: str, action: Callable[[], object] | None = None, *, primary: bool = False
) -> QPushButton:
    button = QPushButton()
    button.setProperty("primary", primary)
    _prepare(button, text, explanation, action)
    return button


def flat_button(
    text: str, explanation: str, action: Callable[[], object] | QMenu | None = None, role: Role = "plain"
) -> QToolButton:
    button = QToolButton()
    button.setProperty("role", role)
    button.setCheckable(role in ("page", "tab"))
    if isinstance(action, QMenu):
        button.setMenu(action)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        # Qt misses the mouse leaving while the menu is open, and would keep the button lit.
        action.aboutToHide.connect(lambda: button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
        action = None
    _prepare(button, text, explanation, action)
    return button
