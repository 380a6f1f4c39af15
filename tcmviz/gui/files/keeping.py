"""Keeping a copy of whatever is unsaved: as it changes, when it is displaced, and on closing."""

from PySide6.QtCore import QTimer

from tcmviz.gui.window import Window, WindowPart
from tcmviz.support.progress import Progress
from tcmviz.workbench.unsaved import UnsavedWork

WHERE_KEPT = "File ▸ Unsaved work"
_MILLISECONDS = 3_000


class WorkKeeper(WindowPart):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._bench, self._store, self._worker = window.bench, window.store, window.bench.worker("unsaved")
        self.unsaved = UnsavedWork(window.store)
        self._told = ""
        self.timer = QTimer(self, interval=_MILLISECONDS)
        self.timer.timeout.connect(self._keep)
        self.timer.start()
        window.bridge.ticked.connect(self._follow)
        window.closing.connect(self._close)

    def _follow(self) -> None:
        if self._bench.displaced:
            self._keep()
        if self._store.problem != self._told and self._bench.notice is None:
            self._told = self._store.problem
            self._bench.tell(self._told)

    def _note(self) -> None:
        for snapshot in (*self._bench.displaced, self._bench.snapshot):
            self.unsaved.note(snapshot)
        self._bench.displaced.clear()

    def _keep(self) -> None:
        self._note()
        if self.unsaved.pending:
            self._worker.request(object(), self._write, interrupt=False)

    def _write(self, _: Progress) -> tuple[()]:
        self.unsaved.write()
        return ()

    def _close(self) -> None:
        self.timer.stop()
        self._worker.close()
        self._note()
        self.unsaved.write()
