"""The one place where changes in the workbench become Qt signals."""

from dataclasses import replace
from time import monotonic

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.view import View

_FRAME_MILLISECONDS = 16


class Bridge(QObject):
    """Ticks the workbench on every frame, and emits a signal for whatever differs from the last frame.

    Controls therefore change `bench` directly, and nothing has to be marked as dirty.
    """

    settings_changed = Signal()
    """Something that a control shows has changed, other than δ and the playhead."""
    delta_changed = Signal()
    view_changed = Signal()
    ticked = Signal()
    table_wanted = Signal()
    """The user asks to open a table."""
    model_wanted = Signal()
    """The user asks to add another model's outputs from a file."""
    list_wanted = Signal()
    """The user asks to save the Trials page's list."""

    def __init__(self, bench: Workbench, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.bench = bench
        self.view: View | None = None
        self.only_zoomed = False
        """Whether nothing but a plot's range has changed since the last frame."""
        self._settings: object = None
        self._delta = bench.delta
        self._news = -1
        self._last_frame = monotonic()
        self.timer = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.frame)

    def redraw(self) -> None:
        """Draw on the next frame even if the view is the same, as after a resize."""
        self._news = -1

    def refresh(self) -> None:
        """Bring the controls, as well as the panels, up to date on the next frame."""
        self._settings = None

    def frame(self) -> None:
        """Tick the workbench, and emit the signals for what has changed."""
        bench, now = self.bench, monotonic()
        bench.tick(now - self._last_frame)
        self._last_frame = now
        view, settings = bench.view, bench.settings
        earlier, quiet = self.view, (bench.news, settings) == (self._news, self._settings)
        changed = view != earlier or not quiet
        self.only_zoomed = bool(
            quiet
            and view
            and earlier
            and view.display != earlier.display
            and view == replace(earlier, display=view.display)
        )
        self.view, self._news = view, bench.news
        if settings != self._settings:
            self._settings = settings
            self.settings_changed.emit()
        if bench.delta != self._delta:
            self._delta = bench.delta
            self.delta_changed.emit()
        if changed:
            self.view_changed.emit()
        self.ticked.emit()
