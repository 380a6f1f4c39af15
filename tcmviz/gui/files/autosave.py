"""Bringing the window and its experiment back at the next launch, even after a kill."""

import base64
import os
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QLockFile, QObject, Qt, QTimer

from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.saved.sidecars import remove_sidecars
from tcmviz.formats.saved.tables import tables_in
from tcmviz.formats.session import Session
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.workbench.notices import Remedy
from tcmviz.workbench.settings import AUTOSAVED, SettingsStore

RECOVERED = "recovered-experiment.json"
_AUTOSAVE_MILLISECONDS = 3_000


def ready_session() -> Session | None:
    """The last experiment, if the window can start on it with nothing to check or explain first."""
    store = SettingsStore()
    if store.settings.closed_cleanly:
        with suppress(Refusal):
            session = load_session(store.last_session_path)
            return None if tables_in(session) else session
    return None


class Autosave(QObject):
    """Only a window that has one autosaves. Those made for scripts and figures have none."""

    def __init__(self, window: Window, *, stand_in: bool = False) -> None:
        """A `stand_in` on screen is not saved over the last experiment until the user changes it."""
        super().__init__(window)
        self._window, self._bench, self._files = window, window.bench, FileController.of(window)
        self._store, self._worker = self._files.store, window.bench.worker("autosave")
        self._last = self._store.last_session_path
        self._recovered = self._store.folder / RECOVERED
        self._saved: Session | None = None
        self._stand_in = replace(self._bench.session, trial=0) if stand_in else None
        self._told = ""
        self._was_killed = self._announce()
        with suppress(ValueError):
            window.restoreGeometry(base64.b64decode(self._store.settings.geometry))
        # Presentation mode is not restored, so neither is its full screen.
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        if self._was_killed:
            self._offer_recovery()
        self.timer = QTimer(self, interval=_AUTOSAVE_MILLISECONDS)
        self.timer.timeout.connect(self.autosave)
        self.timer.start()
        window.bridge.ticked.connect(self._tell_problem)
        window.closing.connect(self._close)

    def resume(self, significance: float | None = None) -> None:
        """Go back to the last experiment. If there is none to go back to, the one on screen plays."""

        def last_session(_: Progress) -> Session:
            try:
                session = load_session(self._last)
            except Refusal as refusal:
                raise Refusal(f"The last experiment cannot be restored. {refusal}") from None
            return replace(session, significance=significance or session.significance)

        if self._was_killed or not os.path.lexists(self._last):
            self._files.play()
        else:
            self._files.open_session(last_session, None, on_failure=self._give_up)

    def autosave(self) -> None:
        """On a worker. A playhead that is running is not a change."""
        session, saved = self._session_worth_keeping(), self._saved
        if session and saved and self._bench.playback.playing:
            saved = replace(saved, trial=session.trial)
        if session and session != saved:
            self._saved = session
            write = partial(self._write, session, closed_cleanly=False, geometry=self._geometry())
            self._worker.request(object(), lambda _: [write()], interrupt=False)

    def _session_worth_keeping(self) -> Session | None:
        session = self._files.own_session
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

    def _offer_recovery(self) -> None:
        """It is offered, not opened, as it may be what brought the program down."""
        self._set_aside()
        if os.path.lexists(self._recovered):
            remedy = Remedy("Reopen it", partial(self._files.open_path, self._recovered))
            self._bench.tell(
                "tcmviz was not closed properly last time, but your experiment was kept.", remedy
            )

    def _give_up(self) -> None:
        self._set_aside()
        self._files.play()

    def _set_aside(self) -> None:
        """Keep the last experiment among the recent files, out of the way of the next autosave."""
        with suppress(OSError, ValueError):
            self._last.replace(self._recovered)
            self._store.add_recent(self._recovered)

    def _tell_problem(self) -> None:
        if self._store.problem != self._told and self._bench.notice is None:
            self._told = self._store.problem
            self._bench.tell(self._told)

    def _geometry(self) -> str:
        return base64.b64encode(self._window.saveGeometry().data()).decode()

    def _write(self, session: Session | None, **settings: object) -> None:
        path = self._store.folder / AUTOSAVED
        self._store.update(last_session=AUTOSAVED, **settings)
        if session is None:
            return
        try:
            save_session(session, path)
            remove_sidecars(path, unless_named_in=(path, self._recovered))
        except Refusal as refusal:
            self._store.problem = self._store.problem or f"The experiment is not being autosaved. {refusal}"

    def _close(self) -> None:
        self.timer.stop()
        self._worker.close()
        self._write(self._session_worth_keeping(), closed_cleanly=True, geometry=self._geometry())
        self._lock.unlock()
