"""The main window, which lays out the sidebar, the header, the panels and the playback controls."""

from collections.abc import Callable
from typing import Self

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QCursor, QIcon, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QMenu,
    QMenuBar,
    QVBoxLayout,
    QWidget,
)

from tcmviz.errors import Refusal
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.sidebar import Sidebar
from tcmviz.gui.controls.transport import Transport
from tcmviz.gui.header import Header, NoticeBar
from tcmviz.gui.panel_area import PanelArea
from tcmviz.gui.panels.panel import Panel
from tcmviz.support.resources import asset
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.settings import SettingsStore

SMALLEST = (840, 470)
_SIDE_WIDTH = 280
_KEYS_OF_CONTROLS = {
    QAbstractSlider: {
        Qt.Key.Key_Left,
        Qt.Key.Key_Right,
        Qt.Key.Key_Up,
        Qt.Key.Key_Down,
        Qt.Key.Key_Home,
        Qt.Key.Key_End,
    },
    QComboBox: {Qt.Key.Key_Space, Qt.Key.Key_Up, Qt.Key.Key_Down},
    QAbstractButton: {Qt.Key.Key_Space},
}


class Window(QWidget):
    closing = Signal()
    panel_menu_opening = Signal(QMenu, Panel)
    """Emitted as a panel's menu opens, so that other parts can add their entries to it."""

    def __init__(self, bench: Workbench, store: SettingsStore) -> None:
        super().__init__(windowTitle="tcmviz")
        theme.dress(self)
        self.is_told_to_close = False
        """Whether tcmviz itself is closing the window, and not its close button or the system's Quit."""
        self.setWindowIcon(QIcon(str(asset("icon.png"))))
        self.setMinimumSize(*SMALLEST)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.bench, self.bridge, self.store = bench, Bridge(bench, self), store
        self.sidebar, self.header = Sidebar(self.bridge), Header(self.bridge)
        self.notice_bar, self.panel_area = NoticeBar(self.bridge), PanelArea(self.bridge)
        self.transport = Transport(self.bridge)
        self.menu_bar = QMenuBar(nativeMenuBar=False)
        self.menus = {
            name: self.menu_bar.addMenu(f"&{name}") for name in ("File", "Edit", "View", "Play", "Help")
        }
        for name, purpose in (
            ("Lessons", "Guided walks through the subject"),
            ("Export", "Figures and numbers"),
        ):
            self.menus[name] = QMenu(self)
            self.header.top.addWidget(flat_button(f"{name} ▾", purpose, self.menus[name]))
        self._lay_out()
        self.panel_area.menu_wanted.connect(self._open_panel_menu)
        self.side_width = _SIDE_WIDTH
        self.bridge.settings_changed.connect(
            lambda: self.side.setFixedWidth(theme.current().px(self.side_width))
        )
        self.setFocus()

    def _lay_out(self) -> None:
        self.side = QFrame()
        self.side.setObjectName("side")
        self.side_column, self.main_column, row = QVBoxLayout(self.side), QVBoxLayout(), QHBoxLayout(self)
        for layout in (self.side_column, self.main_column, row):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self.side_column.setContentsMargins(0, 4, 0, 0)
        self.side_column.addWidget(self.menu_bar)
        self.side_column.addWidget(self.sidebar, 1)
        for part in (self.header, self.notice_bar, self.panel_area, self.transport):
            self.main_column.addWidget(part, stretch=int(part is self.panel_area))
        row.addWidget(self.side)
        row.addLayout(self.main_column, 1)

    def command(self, menu: str | QMenu, text: str, act: Callable[[], object], *keys: str) -> QAction:
        """Add a menu entry, which the help lists if it has keys. A refusal from `act` becomes a notice."""

        def attempt() -> None:
            try:
                act()
            except Refusal as refusal:
                self.bench.fail(refusal)

        action = (self.menus[menu] if isinstance(menu, str) else menu).addAction(text, attempt)
        if keys:
            action.setShortcuts([QKeySequence(key) for key in keys])
            self.addAction(action)  # So that the keys work while the menus are hidden.
        return action

    def _open_panel_menu(self, panel: Panel) -> None:
        alone = self.bench.enlarged == (panel.key,)

        def resize() -> None:
            self.bench.enlarged = () if alone else (panel.key,)

        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        self.command(menu, "Show all panels" if alone else "Fill the window", resize)
        self.panel_menu_opening.emit(menu, panel)
        corner = panel.menu_button.mapToGlobal(panel.menu_button.rect().bottomLeft())
        menu.popup(QCursor.pos() if panel.underMouse() else corner)

    def event(self, event: QEvent) -> bool:
        # A control reached with Tab keeps the keys that work it, which are otherwise shortcuts.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            focused = self.focusWidget()
            if any(
                isinstance(focused, kind) and event.key() in keys for kind, keys in _KEYS_OF_CONTROLS.items()
            ):
                event.accept()
                return True
        return super().event(event)

    def close(self) -> bool:
        """Close without asking about unsaved changes. Qt's own ways of closing do not come through here."""
        self.is_told_to_close = True
        return super().close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.bridge.timer.stop()
        self.closing.emit()
        self.bench.close()


class WindowPart(QObject):
    """A helper that a window has exactly one of, as its child. `of` finds it."""

    @classmethod
    def of(cls, window: Window) -> Self:
        part = window.findChild(cls)
        assert part is not None
        return part
