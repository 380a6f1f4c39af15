"""Bringing the window and its experiment back at the next launch, even after a kill."""

import base64
import os
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QLockFile, QObject, Qt

from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import load_session
from tcmviz.formats.saved.sidecars import remove_sidecars
from tcmviz.formats.saved.tables import tables_in
from tcmviz.formats.session import Session
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.files.keeping import WHERE_KEPT, WorkKeeper
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.workbench.document import Document, Snapshot, is_laborious, runs_of
from tcmviz.workbench.notices import Remedy
from tcmviz.workbench.settings import AUTOSAVED, SettingsStore


def ready_session() -> Session | None:
    """The last experiment, if the window can start on it with nothing to check or explain first."""
    store = SettingsStore()
    if store.settings.closed_cleanly:
        with suppress(Refusal):
            session = load_session(store.last_session_path)
            return None if tables_in(session) else session
    return None


class Autosave(QObject):
    """Only a window that has one is resumed. Those made for scripts have none."""

    def __init__(self, window: Window, *, stand_in: bool = False) -> None:
        """A `stand_in` on screen is not saved over the last experiment until the user changes it."""
        super().__init__(window)
        self._window, self._bench, self._files = window, window.bench, FileController.of(window)
        self._store, self._worker = window.store, window.bench.worker("autosave")
        keeper = WorkKeeper.of(window)
        self._unsaved, self._last = keeper.unsaved, self._store.last_session_path
        self._saved: Session | None = None
        self._stand_in = replace(self._bench.session, trial=0) if stand_in else None
        self._was_killed = self._announce()
        with suppress(ValueError):
            window.restoreGeometry(base64.b64decode(self._store.settings.geometry))
        # Presentation mode is not restored, so neither is its full screen.
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        if self._was_killed:
            # It is offered, not opened, as it may be what brought the program down.
            self._unsaved.take_in(self._last)
            self._offer_newest("tcmviz was not closed properly last time, but your experiment was kept")
        elif self._last_is_version_1():
            self._unsaved.take_in(self._last, leave_original=True)
        keeper.timer.timeout.connect(self._autosave)
        window.closing.connect(self._close)

    def resume(self, significance: float | None = None) -> None:
        """Go back to the last experiment. If there is none to go back to, the one on screen plays."""

        def last_session(_: Progress) -> Snapshot:
            try:
                session = load_session(self._last)
            except Refusal as refusal:
                raise Refusal(f"The last experiment cannot be restored. {refusal}") from None
            session = replace(session, significance=significance or session.significance)
            return Snapshot(session, Document(baseline=session))

        if self._was_killed or not os.path.lexists(self._last):
            self._files.play()
        else:
            self._files.open_session(last_session, on_failure=self._give_up)

    def mention_last(self) -> None:
        """For a launch on something else: a drawing or pins that would have been resumed are not gone."""
        with suppress(Refusal):
            if is_laborious(last := load_session(self._last)):
                newest = next(self._unsaved.newest_first(), None)
                if newest and runs_of(newest.session) == runs_of(last):
                    self._offer_newest("Your last experiment was kept")

    def _offer_newest(self, words: str) -> None:
        if newest := next(self._unsaved.newest_first(), None):
            remedy = Remedy("Reopen it", partial(self._files.open_path, newest.path))
            self._bench.tell(f"{words}, under {WHERE_KEPT}.", remedy)

    def _last_is_version_1(self) -> bool:
        """If so it was left by 0.1.0, which kept no other copy, and must not be saved over."""
        with suppress(OSError, ValueError), self._last.open("rb") as file:
            return b'"version": 1,' in file.read(100)
        return False

    def _autosave(self) -> None:
        """On a worker. A playhead that is running is not a change."""
        session, saved = self._session_to_resume(), self._saved
        if session and saved and self._bench.playback.playing:
            saved = replace(saved, trial=session.trial)
        if session and session != saved:
            self._saved = session
            write = partial(self._write, session, closed_cleanly=False, geometry=self._geometry())
            self._worker.request(object(), lambda _: [write()], interrupt=False)

    def _session_to_resume(self) -> Session | None:
        session = LessonController.of(self._window).own_work.session
        if replace(session, trial=0) == self._stand_in:
            return None
        self._stand_in = None
        return session

    def _announce(self) -> bool:
        """Record that a window is open, and say whether the last one was killed."""
        was_closed = self._store.settings.closed_cleanly
        self._store.update(closed_cleanly=False)
        self._lock = QLockFile(str(self._store.folder / "window.lock"))
        self._lock.setStaleLockTime(0)  # It is stale only once its process is gone.
        another_is_open = (
            not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError
        )
        return not was_closed and not another_is_open

    def _give_up(self) -> None:
        self._unsaved.take_in(self._last)
        self._files.play()

    def _geometry(self) -> str:
        return base64.b64encode(self._window.saveGeometry().data()).decode()

    def _write(self, session: Session | None, **settings: object) -> None:
        self._store.update(last_session=AUTOSAVED, **settings)
        if session and not self._unsaved.save(session, AUTOSAVED):
            self._saved = None

    def _close(self) -> None:
        self._worker.close()
        self._write(self._session_to_resume(), closed_cleanly=True, geometry=self._geometry())
        remove_sidecars(self._store.folder / AUTOSAVED)
        self._lock.unlock()
