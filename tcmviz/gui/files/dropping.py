"""Dropping a file anywhere on the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent

from tcmviz.gui.window import Window


class DropZone(QObject):
    """Watches the native window too, which hears of a drag before any plot or text box can claim it."""

    def __init__(self, window: Window, open_path: Callable[[Path], object]) -> None:
        super().__init__(window)
        self._window, self._open_path = window, open_path
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and isinstance(watched, Window):
            watched.windowHandle().installEventFilter(self)
        if not isinstance(event, QDropEvent):  # Entering and moving are kinds of it.
            return False
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if not files:
            return False
        # Accepting a proposed move would let the file manager delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            if len(files) == 1:
                self._open_path(Path(files[0]))
            else:
                self._window.bench.tell(f"{len(files):,} files were dropped: drop one at a time.")
        return True
