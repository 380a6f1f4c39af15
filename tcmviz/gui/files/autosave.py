"""Keep the window's work without being asked, and bring it back at the next launch, even after a kill."""

import base64
import os
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QLockFile, Qt, QTimer

from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import load_session
from tcmviz.formats.saved.tables import tables_in
from tcmviz.formats.session import Session
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.window import Window, WindowPart
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Remedy
from tcmviz.workbench.document import Document, Snapshot, is_laborious, runs_of
from tcmviz.workbench.settings import WHERE_KEPT, SettingsStore, UnsavedWork

_MILLISECONDS = 3_000


def ready_session() -> Session | None:
    """Return the last experiment, if the window can start on it with nothing to check or explain first."""
    store = SettingsStore()
    if store.settings.closed_cleanly:
        with suppress(Refusal):
            session = load_session(store.last_session_path)
            return None if tables_in(session) else session
    return None


class Autosave(WindowPart):
    """Copies unsaved work to the settings folder: every few seconds, when it is displaced, and on closing.

    After `make_resumable` it also records the window and its experiment for the next launch. The `tcmviz`
    command asks for that, and a window opened from Python does not.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._bench, self._store = window, window.bench, window.store
        self._files, self._worker = FileController.of(window), window.bench.worker("autosave")
        self.unsaved = UnsavedWork(window.store)
        self._problem_told = ""
        self._lock: QLockFile | None = None
        """Held while a resumable window is open, so that a second window is not taken for a crash."""
        self._was_killed = False
        self._stand_in: Session | None = None
        self._last_noted: Session | None = None
        self.timer = QTimer(self, interval=_MILLISECONDS)
        self.timer.timeout.connect(self._keep)
        self.timer.start()
        window.bridge.ticked.connect(self._follow)
        window.closing.connect(self._close)

    def make_resumable(self, *, stand_in: bool = False) -> None:
        """Restore the window's place, and from now on record it and the experiment for the next launch.

        With `stand_in`, the experiment on screen only fills the window while the real one is read. It does
        not replace the last experiment unless the user changes it.
        """
        window, was_closed = self._window, self._store.settings.closed_cleanly
        self._stand_in = replace(self._bench.session, trial=0) if stand_in else None
        self._store.update(closed_cleanly=False)
        self._lock = lock = QLockFile(str(self._store.folder / "window.lock"))
        lock.setStaleLockTime(0)  # A lock is then stale only once its process is gone.
        another_is_open = not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError
        self._was_killed = not was_closed and not another_is_open
        with suppress(ValueError):
            window.restoreGeometry(base64.b64decode(self._store.settings.geometry))
        # Presentation mode is not restored, so neither is its full screen.
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        if self._was_killed:
            # The experiment is offered and not opened, as it may be what brought the program down.
            self.unsaved.take_in_last()
            self._offer_newest("tcmviz was not closed properly last time, but your experiment was kept")
        elif self._last_is_version_1():
            self.unsaved.take_in_last(leave_original=True)

    def resume(self, delta: float | None = None) -> None:
        """Go back to the last experiment. If there is none to go back to, the one on screen plays."""

        def last_session(_: Progress) -> Snapshot:
            try:
                session = load_session(self._store.last_session_path)
            except Refusal as refusal:
                raise Refusal(f"The last experiment cannot be restored. {refusal}") from None
            session = replace(session, delta=delta or session.delta)
            return Snapshot(session, Document(baseline=session))

        def give_up() -> None:
            self.unsaved.take_in_last()
            self._files.play()

        if self._was_killed or not os.path.lexists(self._store.last_session_path):
            self._files.play()
        else:
            self._files.open_session(last_session, on_failure=give_up)

    def mention_last(self) -> None:
        """When the launch opens something else, say where the last experiment's drawing or pins are kept."""
        with suppress(Refusal):
            if is_laborious(last := load_session(self._store.last_session_path)):
                newest = next(self.unsaved.newest_first(), None)
                if newest and runs_of(newest.session) == runs_of(last):
                    self._offer_newest("Your last experiment was kept")

    def _offer_newest(self, words: str) -> None:
        if newest := next(self.unsaved.newest_first(), None):
            remedy = Remedy("Reopen it", partial(self._files.open_path, newest.path))
            self._bench.tell(f"{words}, under {WHERE_KEPT}.", remedy)

    def _last_is_version_1(self) -> bool:
        """Say whether release 0.1.0 left the last experiment. It kept no other copy of unsaved work."""
        with suppress(OSError), self._store.last_session_path.open("rb") as file:
            return b'"version": 1,' in file.read(100)
        return False

    def _follow(self) -> None:
        if self._bench.displaced:
            self._keep()
        if self._store.problem != self._problem_told and self._bench.notice is None:
            self._problem_told = self._store.problem
            self._bench.tell(self._problem_told)

    def _keep(self) -> None:
        self._note(ignore_playhead=self._bench.playback.playing)
        if self.unsaved.pending:
            settings = self._window_settings(closed_cleanly=False)
            self._worker.request(object(), lambda _: self._write(settings), interrupt=False)

    def _close(self) -> None:
        self.timer.stop()
        self._worker.close()
        self._last_noted = None  # Of two windows, the one that closes last is resumed.
        self._note()
        self._write(self._window_settings(closed_cleanly=True))
        self.unsaved.remove_unused_arrays()
        if self._lock:
            self._lock.unlock()

    def _note(self, *, ignore_playhead: bool = False) -> None:
        """Queue whatever has changed since the last call."""
        for snapshot in (*self._bench.displaced, self._bench.snapshot):
            self.unsaved.note(snapshot)
        self._bench.displaced.clear()
        session, noted = LessonController.of(self._window).own_work.session, self._last_noted
        if not self._lock or replace(session, trial=0) == self._stand_in:
            return
        self._stand_in = None
        if session != (replace(noted, trial=session.trial) if noted and ignore_playhead else noted):
            self._last_noted = session
            self.unsaved.note_last(session)

    def _window_settings(self, *, closed_cleanly: bool) -> dict[str, Any]:
        geometry = base64.b64encode(self._window.saveGeometry().data()).decode()
        return {"closed_cleanly": closed_cleanly, "geometry": geometry} if self._lock else {}

    def _write(self, settings: dict[str, Any]) -> tuple[()]:
        if settings:
            self._store.update(**settings)
        self.unsaved.write()
        return ()  # As a worker's job, it has no results.
