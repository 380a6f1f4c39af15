"""The theme, presentation mode, and a size of type that suits the window."""

import math
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer

from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.window import Window

# At a scale of 1, the layout is comfortable in the first size and just fits the second.
_COMFORTABLE, _TIGHTEST = QSize(1280, 720), QSize(1120, 630)
# A presentation fits a smaller size, since it folds the sidebar or the header away.
_PRESENTING = QSize(1024, 576)
_TYPE_STEP, _FEWEST_STEPS, _MOST_STEPS = 0.1, -3, 5
_SETTLING_MILLISECONDS = 120


def scale_for(size: QSize, presenting: bool, steps: int = 0) -> float:
    """Choose how much to enlarge the type. A presentation uses all its spare room, a window half of it.

    `steps` counts the presses of A+, less those of A−. Only a negative count changes this scale, since the
    layout has no room to grow. A positive count sets `Theme.enlargement` instead.
    """

    def times(other: QSize) -> float:
        return min(size.width() / other.width(), size.height() / other.height())

    if presenting:
        wanted = times(_PRESENTING) * (1 + _TYPE_STEP * min(steps, 0))
    else:
        wanted = min(times(_TIGHTEST), max((1 + times(_COMFORTABLE)) / 2, 1))
    return max(math.floor(wanted * 16) / 16, 0.75)


class Appearance(QObject):
    """Adds the commands that change the look of a window, and restyles it when it is resized."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._state_before = Qt.WindowState.WindowNoState
        self.dark = window.command("View", "Dark theme", self._switch_theme, "D")
        self.presenting = window.command(
            "View", "Presentation mode", self._switch_mode, "F5", "F11", "Shift+F5"
        )
        for action in (self.dark, self.presenting):
            action.setCheckable(True)
        self._is_side_shown = self._is_in_lesson = False
        self._tools = []
        for text, name, act, keys in (
            ("Sidebar", "Show or hide the sidebar", self._switch_side, ["C"]),
            ("A−", "Smaller type", partial(self._scale_type, -1), ["Ctrl+-"]),
            ("A+", "Larger type", partial(self._scale_type, 1), ["Ctrl++", "Ctrl+="]),
        ):
            action = window.command("View", f"{name}, when presenting", act, *keys)
            button = flat_button(text, f"{name} ({keys[0]})", action.trigger, "quiet")
            window.header.top.insertWidget(window.header.top.count() - 1, button)
            button.hide()
            self._tools.append((action, button))
        window.bridge.settings_changed.connect(self._sync_side)
        window.command("View", "Dismiss, shrink, or stop presenting", self._back_out, "Esc")
        self.button = flat_button("Present", "Full screen, with large type (F5)", self.presenting.trigger)
        window.header.top.insertWidget(window.header.top.count() - 1, self.button)
        # Restyling takes a moment, so it waits until a drag of the window's edge pauses.
        self._resized = QTimer(self, singleShot=True, interval=_SETTLING_MILLISECONDS)
        self._resized.timeout.connect(self.restyle)
        window.installEventFilter(self)

    def restyle(self) -> None:
        window, presenting = self._window, self.presenting.isChecked()
        self._resized.stop()
        scale = scale_for(window.size(), presenting, self._steps())
        enlargement = 1 + _TYPE_STEP * max(self._steps(), 0) if presenting else 1
        theme.apply(theme.current().dark, scale, presenting, enlargement)
        for action, button in self._tools:
            action.setEnabled(presenting)
            button.setVisible(presenting)
        self.dark.setChecked(theme.current().dark)
        window.menu_bar.setVisible(not presenting)
        self.button.setText("Leave" if presenting else "Present")
        window.bridge.refresh()

    def _steps(self, more: int = 0) -> int:
        return min(max(self._window.store.settings.presenting_type + more, _FEWEST_STEPS), _MOST_STEPS)

    def _scale_type(self, more: int) -> None:
        self._window.store.update(presenting_type=self._steps(more))
        self.restyle()
        bench, area = self._window.bench, self._window.panel_area
        is_full = all(plot.canvas.magnification == 1 for panel in area.panels for plot in panel.plots)
        if more > 0 and self._steps() > 0 and is_full and len(area.panels) > 1 and not self._is_in_lesson:
            bench.tell("These panels have no room for larger type. Press E to let one fill the window.")

    def _switch_side(self) -> None:
        self._is_side_shown = not self._is_side_shown
        self._window.bridge.refresh()

    def _sync_side(self) -> None:
        """Hide the sidebar while presenting, unless it holds a lesson or the user has asked for it."""
        is_in_lesson = LessonController.of(self._window).player is not None
        if is_in_lesson != self._is_in_lesson or not theme.current().presenting:
            self._is_side_shown = self._is_in_lesson = is_in_lesson
        self._window.side.setVisible(self._is_side_shown or not theme.current().presenting)

    def _switch_theme(self) -> None:
        theme.apply(self.dark.isChecked(), theme.current().scale, theme.current().presenting)
        self.restyle()
        self._window.store.update(dark=self.dark.isChecked())

    def _switch_mode(self) -> None:
        window = self._window
        if self.presenting.isChecked():
            self._state_before = window.windowState()
            window.showFullScreen()
        else:
            window.setWindowState(self._state_before)
        self.restyle()

    def _back_out(self) -> None:
        bench = self._window.bench
        if bench.notice:
            bench.notice = None
        elif bench.enlarged:
            bench.enlarged = ()
        elif self.presenting.isChecked():
            self.presenting.trigger()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self.restyle()
        elif event.type() == QEvent.Type.Resize:
            self._resized.start()
        return False
