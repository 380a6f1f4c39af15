"""Light or dark, ordinary or presentation mode, and a size of type that suits the window."""

import math

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer

from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.window import Window

# At a scale of 1, the layout is comfortable in the first size and just fits the second.
_COMFORTABLE, _TIGHTEST = QSize(1280, 720), QSize(1120, 630)
_SETTLING_MILLISECONDS = 120


def scale_for(size: QSize, presenting: bool) -> float:
    """An ordinary window spends half of its spare room on larger type; a presentation spends it all."""

    def times(other: QSize) -> float:
        return min(size.width() / other.width(), size.height() / other.height())

    wanted = times(_TIGHTEST) if presenting else min(times(_TIGHTEST), max((1 + times(_COMFORTABLE)) / 2, 1))
    return max(math.floor(wanted * 16) / 16, 0.75)


class Appearance(QObject):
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
        theme.apply(theme.current().dark, scale_for(window.size(), presenting), presenting)
        self.dark.setChecked(theme.current().dark)
        window.menu_bar.setVisible(not presenting)
        self.button.setText("Leave" if presenting else "Present")
        window.bridge.refresh()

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
